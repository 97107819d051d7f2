#include "conformance/rigs/ipoib/ip.h"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <random>
#include <stdexcept>

#include "conformance/spec/layouts/ipoib.h"

namespace ibconform::suites::ipoib {
namespace {

constexpr size_t kIpv4HeaderSize = 20;
constexpr size_t kIpv6HeaderSize = 40;
constexpr uint8_t kNoOperation = 1;

uint16_t InternetChecksum(ByteView bytes) {
  uint64_t sum = 0;
  for (size_t i = 0; i < bytes.size(); ++i) sum += i % 2 == 0 ? bytes[i] << 8 : bytes[i];
  while (sum > 0xFFFF) sum = (sum & 0xFFFF) + (sum >> 16);
  return static_cast<uint16_t>(~sum);
}

uint16_t PayloadChecksum(const IpAddress& source, const IpAddress& destination, uint8_t protocol,
                         ByteView payload) {
  if (protocol == kIcmp) return InternetChecksum(payload);
  return InternetChecksum(
      Joined({source, destination, Big(protocol, 2), Big(payload.size(), 4), payload}));
}

size_t ChecksumOffset(uint8_t protocol) {
  if (protocol == kTcp) return 16;
  return protocol == kUdp ? 6 : 2;
}

void Put16(Bytes& bytes, size_t offset, uint16_t value) {
  std::ranges::copy(Big(value, 2), &bytes.at(offset));
}

Bytes Ipv4Header(const IpHeader& header, size_t payload) {
  const size_t size = kIpv4HeaderSize + 4 * header.options;
  Bytes bytes = Joined({Big(0x40 | size / 4, 1), Big(0, 1), Big(size + payload, 2),
                        Big(header.id, 2), Big(header.dont_fragment ? 0x4000 : 0, 2),
                        Bytes{header.hop_limit, header.protocol, 0, 0}, header.source,
                        header.destination, Bytes(4 * header.options, kNoOperation)});
  Put16(bytes, 10, InternetChecksum(bytes));
  return bytes;
}

Bytes Ipv6Header(const IpHeader& header, size_t payload) {
  Bytes options(8 * header.options);  // Zeros are padding.
  if (header.options > 0) Put16(options, 0, header.protocol << 8 | (header.options - 1));
  return Joined({Big(0x6000'0000, 4), Big(options.size() + payload, 2),
                 Bytes{options.empty() ? header.protocol : kIpv6Options, header.hop_limit},
                 header.source, header.destination, options});
}

std::optional<IpView> ParseIpv4(ByteView packet) {
  const size_t header = 4 * (packet[0] & 0x0F);
  const size_t total = BigAt(packet, 2, 2);
  if (header < kIpv4HeaderSize || total < header || total > packet.size()) return std::nullopt;
  if (InternetChecksum(packet.first(header)) != 0) return std::nullopt;
  const uint64_t fragment = BigAt(packet, 6, 2);
  return IpView{.source = Copy(packet.subspan(12, 4)),
                .destination = Copy(packet.subspan(16, 4)),
                .protocol = packet[9],
                .payload = packet.first(total).subspan(header),
                .is_fragment = (fragment & 0x3FFF) != 0,
                .more_fragments = (fragment & 0x2000) != 0,
                .fragment_offset = 8 * (fragment & 0x1FFF)};
}

std::optional<IpView> ParseIpv6(ByteView packet) {
  if (packet.size() < kIpv6HeaderSize + BigAt(packet, 4, 2)) return std::nullopt;
  IpView view{.source = Copy(packet.subspan(8, 16)),
              .destination = Copy(packet.subspan(24, 16)),
              .protocol = packet[6],
              .payload = packet.subspan(kIpv6HeaderSize, BigAt(packet, 4, 2))};
  if (view.protocol != kIpv6Fragment) return view;
  if (view.payload.size() < 8) return std::nullopt;
  view.protocol = view.payload[0];
  view.is_fragment = true;
  view.more_fragments = view.payload[3] & 1;
  view.fragment_offset = BigAt(view.payload, 2, 2) & 0xFFF8;
  view.payload = view.payload.subspan(8);
  return view;
}

std::string Hex(ByteView bytes) {
  constexpr size_t kMostShown = 80;
  return fmt::format("{:02x}{}", fmt::join(bytes.first(std::min(bytes.size(), kMostShown)), " "),
                     bytes.size() > kMostShown ? " ..." : "");
}

std::string StrayBytes(ByteView stray, size_t offset) {
  const uint64_t type = stray.size() < kEthernetHeaderSize ? 0 : BigAt(stray, 12, 2);
  if (type != spec::ether_type::kIpv4 && type != spec::ether_type::kIpv6)
    return fmt::format("{} stray bytes at offset {}: {}", stray.size(), offset, Hex(stray));
  const size_t more = stray.size() - kEthernetHeaderSize;
  return fmt::format("14 stray bytes at offset {}, an Ethernet header: {}{}", offset,
                     Hex(stray.first(kEthernetHeaderSize)),
                     more == 0 ? "" : fmt::format("; {} more follow", more));
}

// How many bytes of `longer` come before what `shorter` starts with.
std::optional<size_t> Surplus(ByteView longer, ByteView shorter) {
  if (shorter.empty()) return longer.size();
  const auto found =
      std::ranges::search(longer, shorter.first(std::min<size_t>(shorter.size(), 8)));
  if (found.empty()) return std::nullopt;
  return found.begin() - longer.begin();
}

}  // namespace

Bytes Joined(std::initializer_list<ByteView> parts) {
  Bytes all;
  for (const ByteView part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

Bytes Big(uint64_t value, size_t size) {
  Bytes bytes(size);
  for (size_t i = size; i-- > 0; value >>= 8) bytes[i] = static_cast<uint8_t>(value);
  return bytes;
}

uint64_t BigAt(ByteView bytes, size_t offset, size_t size) {
  uint64_t value = 0;
  for (const uint8_t byte : bytes.subspan(offset, size)) value = value << 8 | byte;
  return value;
}

Bytes Noise(size_t size, uint64_t seed) {
  std::minstd_rand random(seed * 7919 + 1);
  Bytes bytes(size);
  for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(random() >> 8);
  return bytes;
}

IpAddress Ip(const std::string& text) {
  const bool ipv6 = text.find(':') != std::string::npos;
  IpAddress address(ipv6 ? 16 : 4);
  if (inet_pton(ipv6 ? AF_INET6 : AF_INET, text.c_str(), address.data()) != 1)
    throw std::logic_error(text + " is no IP address");
  return address;
}

bool IsGroup(const IpAddress& address) {
  return FamilyOf(address) == Family::kIpv4 ? address[0] >> 4 == 0xE : address[0] == 0xFF;
}

IpAddress SolicitedNodeGroup(const IpAddress& address) {
  const IpAddress prefix = Ip("ff02::1:ff00:0");
  return Joined({ByteView(prefix).first(13), ByteView(address).last(3)});
}

Bytes IpPacket(const IpHeader& header, Bytes payload) {
  const size_t place = ChecksumOffset(header.protocol);
  Put16(payload, place, 0);
  const uint16_t sum = PayloadChecksum(header.source, header.destination, header.protocol, payload);
  Put16(payload, place, sum == 0 && header.protocol == kUdp ? 0xFFFF : sum);
  const bool ipv4 = FamilyOf(header.source) == Family::kIpv4;
  return Joined({(ipv4 ? Ipv4Header : Ipv6Header)(header, payload.size()), payload});
}

Bytes UdpPacket(const IpHeader& header, ByteView data, uint16_t from, uint16_t to) {
  return IpPacket(header,
                  Joined({Big(from, 2), Big(to, 2), Big(8 + data.size(), 2), Big(0, 2), data}));
}

void EditIpv4Header(Bytes& packet, size_t offset, ByteView bytes) {
  std::ranges::copy(bytes, &packet.at(offset));
  Put16(packet, 10, 0);
  Put16(packet, 10, InternetChecksum(ByteView(packet).first(4 * (packet[0] & 0x0F))));
}

uint16_t EtherTypeOf(ByteView packet) {
  return packet[0] >> 4 == 4 ? spec::ether_type::kIpv4 : spec::ether_type::kIpv6;
}

bool IpView::ChecksumIsRight() const {
  const bool has_none = protocol == kUdp && FamilyOf(source) == Family::kIpv4 &&
                        payload.size() >= 8 && BigAt(payload, 6, 2) == 0;
  return has_none || PayloadChecksum(source, destination, protocol, payload) == 0;
}

std::optional<IpView> ParseIp(ByteView packet) {
  if (packet.size() < kIpv4HeaderSize) return std::nullopt;
  if (packet[0] >> 4 == 4) return ParseIpv4(packet);
  return packet[0] >> 4 == 6 ? ParseIpv6(packet) : std::nullopt;
}

std::optional<Bytes> Reassemble(const std::vector<Bytes>& fragments) {
  std::multimap<size_t, IpView> by_offset;
  for (const Bytes& fragment : fragments) {
    const std::optional<IpView> view = ParseIp(fragment);
    if (!view) return std::nullopt;
    by_offset.emplace(view->fragment_offset, *view);
  }
  Bytes whole;
  bool more = true;
  for (const auto& [offset, view] : by_offset) {
    if (!more || offset != whole.size()) return std::nullopt;
    whole.insert(whole.end(), view.payload.begin(), view.payload.end());
    more = view.more_fragments;
  }
  return more ? std::nullopt : std::optional(whole);
}

std::string Mismatch(ByteView actual, ByteView expected) {
  const size_t same = std::ranges::mismatch(actual, expected).in1 - actual.begin();
  actual = actual.subspan(same);
  expected = expected.subspan(same);
  if (actual.empty() && expected.empty()) return "";
  if (const auto stray = Surplus(actual, expected)) return StrayBytes(actual.first(*stray), same);
  if (const auto missing = Surplus(expected, actual)) {
    return fmt::format("{} bytes are missing at offset {}: {}", *missing, same,
                       Hex(expected.first(*missing)));
  }
  return fmt::format("at offset {} stands {} in place of {}", same, Hex(actual), Hex(expected));
}

}  // namespace ibconform::suites::ipoib
