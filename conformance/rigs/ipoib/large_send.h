// A TCP packet that is to go out in segments, and the judge of those segments.
#pragma once

#include "conformance/rigs/ipoib/ip.h"

namespace ibconform::suites::ipoib {

struct LargeSend {
  IpHeader ip;
  unsigned tcp_options = 0;         // In units of 4 bytes.
  uint32_t sequence = 0xFFFF'F800;  // It wraps on the way.
  bool ends_stream = false;         // Whether it has FIN.
  Bytes payload{};
  uint16_t mss = 1400;

  Bytes Packet() const;
  size_t HeaderSize() const { return Packet().size() - payload.size(); }
  // How these IP packets fail to be its segments. Empty if they do not.
  std::string Mismatch(const std::vector<Bytes>& segments) const;
};

}  // namespace ibconform::suites::ipoib
