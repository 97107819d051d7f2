// What an SM is answerable for.
#pragma once

#include <vector>

#include "conformance/model/vocabulary.h"

namespace ibconform::model {

// The part of a fabric that cables join to the master SM.
struct ManagedSubnet {
  explicit ManagedSubnet(const Port& sm);

  const Port& master;
  std::vector<const Port*> end_ports;
  std::vector<const Port*> linked_ports;  // Both ends of each link that is up.
  std::vector<const Node*> switches;
};

std::vector<const Port*> HostsIn(const ManagedSubnet& managed);

inline unsigned LidCount(const Port& port) { return 1U << port.lmc(); }

}  // namespace ibconform::model
