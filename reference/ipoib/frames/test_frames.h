// For tests: frames from text.
#pragma once

#include <string>
#include <string_view>

#include "reference/ipoib/frames/ip.h"

namespace ib::ipoib {

// Spaces do not count.
inline Bytes Hex(std::string_view text) {
  std::string digits(text);
  std::erase(digits, ' ');
  Bytes bytes;
  for (size_t i = 0; i < digits.size(); i += 2)
    bytes.push_back(static_cast<uint8_t>(std::stoul(digits.substr(i, 2), nullptr, 16)));
  return bytes;
}

// A frame from 192.0.2.1 with an IPv4 packet of this size. No two neighbouring bytes are the same.
inline Bytes Ipv4Frame(Mac to, size_t size, Ipv4Header header = {}) {
  header.source = Ipv4Address{0xC000'0201};
  if (header.destination == Ipv4Address{}) header.destination = Ipv4Address{0xC000'0202};
  Bytes frame = wire::Encode(EthernetHeader{to, Mac{0x0200'0000'0001}, EtherType::kIpv4});
  Append(frame, wire::Encode(header));
  while (frame.size() < kIpStart + size) frame.push_back(static_cast<uint8_t>(frame.size()));
  SealIpHeader(frame, frame.size());
  return frame;
}

}  // namespace ib::ipoib
