// The attributes of an SMA, read from and written to a node's state (IBA vol. 1, 14.2.5).
#pragma once

#include <span>

#include "conformance/fabric/node.h"

namespace ibconform::fabric {

inline constexpr size_t kSmpDataSize = 64;
using SmpData = std::span<uint8_t, kSmpDataSize>;

// What an SMP asks for, and the port that it came in by.
struct Access {
  Port& arrival;
  uint16_t attribute;
  uint32_t modifier;

  Node& node() const { return arrival.node(); }
};

// `data` must be all zeros.
spec::Status GetAttribute(const Access& access, SmpData data);
// Of any attribute but PortInfo, whose Set reaches beyond the node.
spec::Status SetAttribute(const Access& access, ByteView data);

// The port that the modifier of PortInfo names, if the node has it.
Port* PortOfPortInfo(const Access& access);

}  // namespace ibconform::fabric
