// Which layouts describe which bytes of a packet.
#pragma once

#include <string>
#include <vector>

#include "conformance/spec/packet.h"

namespace ibconform::golden {

struct Region {
  const spec::Layout* layout;
  unsigned byte;     // From the start of the packet.
  std::string kind;  // What it adds to the traces' coverage, such as "SubnAdm(NodeRecord)".
};

// Headers first. An attribute that no layout describes has a kind and no layout.
std::vector<Region> RegionsOf(const spec::Packet& packet);

// Every header, attribute and trap that the layouts describe.
std::vector<std::string> AllKinds();

}  // namespace ibconform::golden
