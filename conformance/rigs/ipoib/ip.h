// IP packets, built and read by the tester alone.
#pragma once

#include <optional>
#include <string>

#include "conformance/harness/ipoib.h"

namespace ibconform::suites::ipoib {

using harness::IpAddress;
using harness::MacAddress;

inline constexpr uint8_t kIcmp = 1;
inline constexpr uint8_t kTcp = 6;
inline constexpr uint8_t kUdp = 17;
inline constexpr uint8_t kIpv6Fragment = 44;
inline constexpr uint8_t kIcmpv6 = 58;
inline constexpr uint8_t kIpv6Options = 60;
inline constexpr size_t kEthernetHeaderSize = 14;

enum class Family : uint8_t { kIpv4, kIpv6 };
inline constexpr std::array kFamilies{Family::kIpv4, Family::kIpv6};
inline std::string NameOf(Family family) { return family == Family::kIpv4 ? "ipv4" : "ipv6"; }

Bytes Joined(std::initializer_list<ByteView> parts);
inline Bytes Copy(ByteView bytes) { return {bytes.begin(), bytes.end()}; }
// Numbers of `size` bytes, in network order.
Bytes Big(uint64_t value, size_t size);
uint64_t BigAt(ByteView bytes, size_t offset, size_t size);
// Bytes in which no stretch looks like another, or like one of another seed.
Bytes Noise(size_t size, uint64_t seed);

// From text such as "10.0.0.1" or "ff02::1".
IpAddress Ip(const std::string& text);
inline Family FamilyOf(const IpAddress& address) {
  return address.size() == 4 ? Family::kIpv4 : Family::kIpv6;
}
bool IsGroup(const IpAddress& address);
IpAddress SolicitedNodeGroup(const IpAddress& address);

struct IpHeader {
  IpAddress source;
  IpAddress destination;
  uint8_t protocol = kUdp;
  uint16_t id = 0x4D2A;
  bool dont_fragment = false;
  uint8_t hop_limit = 64;
  // So many units of options that do nothing: 4 bytes each in IPv4, 8 in IPv6.
  unsigned options = 0;
};

// Fills in the lengths, and the checksums of IP and of the protocol above.
Bytes IpPacket(const IpHeader& header, Bytes payload);
Bytes UdpPacket(const IpHeader& header, ByteView data, uint16_t from = 9, uint16_t to = 9);
// Writes these bytes into the header, and makes its checksum right again.
void EditIpv4Header(Bytes& packet, size_t offset, ByteView bytes);
uint16_t EtherTypeOf(ByteView packet);

// Points into the packet.
struct IpView {
  IpAddress source;
  IpAddress destination;
  uint8_t protocol = 0;
  ByteView payload;
  bool is_fragment = false;
  bool more_fragments = false;
  size_t fragment_offset = 0;

  bool ChecksumIsRight() const;  // That of the protocol above.
};

// Nothing if the version, a length or the header's checksum is wrong.
std::optional<IpView> ParseIp(ByteView packet);
// The payload that these fragments make up. Nothing if they leave a gap, overlap or do not end.
std::optional<Bytes> Reassemble(const std::vector<Bytes>& fragments);

// How the bytes differ, such as "14 stray bytes at offset 4: 02 00 ...". Empty if they do not.
std::string Mismatch(ByteView actual, ByteView expected);

}  // namespace ibconform::suites::ipoib
