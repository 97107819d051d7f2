// A walk of a subnet by directed routes, which owes nothing to its SM or SA. It only reads.
#pragma once

#include "conformance/fabric/fabric.h"
#include "hwtests/umad_link.h"

namespace ibconform::hardware {

struct Survey {
  struct Reading {
    fabric::PortRef port;
    spec::Record attribute;
    uint32_t modifier;
  };
  enum class Depth : uint8_t { kPorts, kPortsAndTables };

  // Node 0 is the local one. Throws std::runtime_error if that does not answer.
  static Survey Take(UmadLink& link, Depth depth);

  // Gives a fabric that was built from `topology` the state that was found.
  void Paint(fabric::Fabric& snapshot) const;
  // Whether both found the same nodes, links, LIDs and port states.
  bool SameShape(const Survey& other) const;

  fabric::Topology topology;
  std::vector<Reading> readings;
  std::vector<std::string> gaps;  // What did not answer.
};

// Nothing if the node does not answer, or answers with an error. An M_Key of 0 is the lab's.
std::optional<spec::Record> GetAttribute(UmadLink& link, const std::vector<uint8_t>& route,
                                         const spec::Layout& layout, uint32_t modifier = 0,
                                         uint64_t m_key = 0);

}  // namespace ibconform::hardware
