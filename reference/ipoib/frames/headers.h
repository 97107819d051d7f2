// The headers that an IPoIB driver reads or writes, without their options.
#pragma once

#include "reference/ipoib/frames/addresses.h"

namespace ib::ipoib {

enum class EtherType : uint16_t { kIpv4 = 0x0800, kArp = 0x0806, kRarp = 0x8035, kIpv6 = 0x86DD };

enum class Protocol : uint8_t {
  kHopByHopOptions = 0,
  kIcmp = 1,
  kTcp = 6,
  kUdp = 17,
  kIcmpv6 = 58,
  kDestinationOptions = 60,
};

struct EthernetHeader {
  static constexpr size_t kSize = 14;

  Mac destination{};
  Mac source{};
  EtherType type{};

  void Transfer(wire::Codec& codec);
};

// Takes the Ethernet header's place on the wire (RFC 4391, 6).
struct IpoibHeader {
  static constexpr size_t kSize = 4;

  EtherType type{};

  void Transfer(wire::Codec& codec);
};

struct Ipv4Header {
  static constexpr size_t kSize = 20;

  uint8_t version = 4;
  uint8_t words = kSize / 4;  // Options included.
  uint8_t service = 0;
  uint16_t total_length = 0;
  uint16_t id = 0;
  bool dont_fragment = false;
  bool more_fragments = false;
  uint16_t fragment_offset = 0;  // In units of 8 bytes.
  uint8_t time_to_live = 64;
  Protocol protocol{};
  uint16_t checksum = 0;
  Ipv4Address source{};
  Ipv4Address destination{};

  void Transfer(wire::Codec& codec);
};

struct Ipv6Header {
  static constexpr size_t kSize = 40;

  uint8_t version = 6;
  uint32_t class_and_flow = 0;
  uint16_t payload_length = 0;
  Protocol next_header{};
  uint8_t hop_limit = 64;
  Ipv6Address source{};
  Ipv6Address destination{};

  void Transfer(wire::Codec& codec);
};

struct Ipv6Extension {
  static constexpr size_t kSize = 2;

  Protocol next_header{};
  uint8_t further_units = 0;  // Of 8 bytes, after the first.

  void Transfer(wire::Codec& codec);
};

struct TcpHeader {
  static constexpr size_t kSize = 20;
  static constexpr uint16_t kFin = 0x01;
  static constexpr uint16_t kPush = 0x08;
  static constexpr uint16_t kWindowReduced = 0x80;

  uint32_t ports = 0;
  uint32_t sequence = 0;
  uint32_t acknowledged = 0;
  uint8_t words = 0;  // Options included.
  uint16_t flags = 0;
  uint16_t window = 0;
  uint16_t checksum = 0;
  uint16_t urgent = 0;

  void Transfer(wire::Codec& codec);
};

struct UdpHeader {
  static constexpr size_t kSize = 8;

  uint16_t source_port = 0;
  uint16_t destination_port = 0;
  uint16_t length = 0;
  uint16_t checksum = 0;

  void Transfer(wire::Codec& codec);
};

// Of ICMP and of ICMPv6.
struct IcmpHeader {
  static constexpr size_t kSize = 8;

  uint8_t type = 0;
  uint8_t code = 0;
  uint16_t checksum = 0;
  uint32_t detail = 0;

  void Transfer(wire::Codec& codec);
};

// Changes the header that starts at `offset`.
template <class Header>
void Edit(std::span<uint8_t> bytes, size_t offset, auto change) {
  auto header = wire::Decode<Header>(bytes.subspan(offset));
  change(header);
  wire::EncodeInto(bytes.subspan(offset), header);
}

inline void Append(Bytes& bytes, ByteView more) {
  bytes.insert(bytes.end(), more.begin(), more.end());
}

}  // namespace ib::ipoib
