// Finds the layers of a frame, and makes its lengths and checksums right after a change.
#pragma once

#include <optional>

#include "reference/ipoib/frames/frame.h"
#include "reference/ipoib/frames/headers.h"

namespace ib::ipoib {

// All offsets count from the start of the Ethernet frame.
inline constexpr size_t kIpStart = EthernetHeader::kSize;
inline constexpr size_t kLargestFrame = kIpStart + Ipv6Header::kSize + UINT16_MAX;

struct IpPacket {
  IpAddress source;
  IpAddress destination;
  Protocol protocol{};
  size_t transport_start = 0;  // After IPv4's options, or IPv6's option headers.
  size_t end = 0;              // As the header says. The frame may be shorter, or padded.
  bool is_fragment = false;    // Of IPv4. An IPv6 fragment has a protocol of its own.

  bool is_v4() const { return std::holds_alternative<Ipv4Address>(source); }
};

constexpr bool IsIp(EtherType type) { return type == EtherType::kIpv4 || type == EtherType::kIpv6; }

// Nothing if the frame is not IP, or ends inside its IP headers.
std::optional<IpPacket> ParseIp(const Frame& frame);
// Where TCP's options end. Nothing if the frame is not TCP, or ends before that.
std::optional<size_t> TcpPayloadStart(const Frame& frame);

// Sets the IP length, and IPv4's header checksum, for a frame of this size.
void SealIpHeader(std::span<uint8_t> head, size_t frame_size);

// Both are zero if the bytes include a checksum that is right.
uint16_t ChecksumOf(ByteView bytes);
// Of the pseudo-header, and of the frame from the transport header on.
uint16_t TransportChecksum(const Frame& frame, const IpPacket& ip);

}  // namespace ib::ipoib
