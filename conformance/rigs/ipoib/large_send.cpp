#include "conformance/rigs/ipoib/large_send.h"

#include <fmt/format.h>

namespace ibconform::suites::ipoib {
namespace {

constexpr uint8_t kFin = 0x01;
constexpr uint8_t kPush = 0x08;
constexpr uint8_t kAcknowledges = 0x10;
constexpr size_t kTcpHeaderSize = 20;
constexpr size_t kTcpFlagsOffset = 13;

Bytes TcpPacket(IpHeader ip, unsigned options, uint32_t sequence, uint8_t flags, ByteView data) {
  ip.protocol = kTcp;
  const Bytes offset_and_flags{static_cast<uint8_t>((5 + options) << 4), flags};
  return IpPacket(
      ip, Joined({Big(40000, 2), Big(9, 2), Big(sequence, 4), Big(0x1122'3344, 4), offset_and_flags,
                  Big(0x2000, 2), Big(0, 4), Bytes(4 * options, 1 /* No operation. */), data}));
}

}  // namespace

Bytes LargeSend::Packet() const {
  return TcpPacket(ip, tcp_options, sequence, kAcknowledges | kPush | (ends_stream ? kFin : 0),
                   payload);
}

std::string LargeSend::Mismatch(const std::vector<Bytes>& segments) const {
  if (segments.empty()) return "no segment was sent";
  const size_t headers = HeaderSize();
  Bytes carried;
  for (const Bytes& segment : segments) {
    if (segment.size() < headers) return "a segment is shorter than the headers";
    carried.insert(carried.end(), segment.begin() + static_cast<ptrdiff_t>(headers), segment.end());
  }
  if (const std::string how = ipoib::Mismatch(carried, payload); !how.empty())
    return "in the TCP payload, " + how;

  size_t done = 0;
  for (const Bytes& segment : segments) {
    const ByteView data = ByteView(segment).subspan(headers);
    if (data.size() > mss || (data.empty() && !payload.empty()))
      return fmt::format("a segment has {} bytes of payload, and the MSS is {}", data.size(), mss);
    // Devices differ in how they count IP ids, and in whether each segment is pushed.
    IpHeader header = ip;
    header.id = static_cast<uint16_t>(BigAt(segment, 4, 2));
    const uint8_t flags = segment[headers - 4 * tcp_options - kTcpHeaderSize + kTcpFlagsOffset];
    const bool last = done + data.size() == payload.size();
    const Bytes expected = TcpPacket(
        header, tcp_options, sequence + done,
        kAcknowledges | (last ? kPush : flags & kPush) | (last && ends_stream ? kFin : 0), data);
    if (const std::string how = ipoib::Mismatch(segment, expected); !how.empty())
      return fmt::format("in the segment from byte {}, {}", done, how);
    done += data.size();
  }
  return "";
}

}  // namespace ibconform::suites::ipoib
