#include "conformance/rigs/ipoib/discovery.h"

#include "conformance/spec/layouts/ipoib.h"

namespace ibconform::suites::ipoib {
namespace {

constexpr uint8_t kOnLink = 255;
constexpr uint32_t kSolicitedAndOverriding = 0x6000'0000;
// By type, from the router solicitation on.
constexpr std::array<size_t, 5> kSizesOfFields{4, 12, 20, 20, 36};

}  // namespace

Bytes AddressOption(uint8_t option_type, ByteView link_address) {
  const size_t units = (2 + link_address.size() + 7) / 8;
  return Joined({Big(option_type, 1), Big(units, 1), Bytes(8 * units - 2 - link_address.size()),
                 link_address});
}

NdMessage NdMessage::Solicitation(const IpAddress& source, const IpAddress& target,
                                  ByteView link_address) {
  return {source,
          SolicitedNodeGroup(target),
          NdType::kSolicitation,
          Joined({Big(0, 4), target}),
          {AddressOption(spec::ipoib_option::kSource, link_address)}};
}

NdMessage NdMessage::Answer(ByteView link_address) const {
  return {target(),
          source,
          NdType::kAdvertisement,
          Joined({Big(kSolicitedAndOverriding, 4), target()}),
          {AddressOption(spec::ipoib_option::kTarget, link_address)}};
}

std::optional<NdMessage> NdMessage::Parse(ByteView packet) {
  const std::optional<IpView> ip = ParseIp(packet);
  if (!ip || ip->protocol != kIcmpv6 || ip->is_fragment || ip->payload.empty()) return std::nullopt;
  const size_t kind = ip->payload[0] - static_cast<size_t>(NdType::kRouterSolicitation);
  if (kind >= kSizesOfFields.size() || ip->payload.size() < 4 + kSizesOfFields[kind])
    return std::nullopt;
  if (packet[7] != kOnLink || !ip->ChecksumIsRight()) return std::nullopt;

  NdMessage message{ip->source, ip->destination, static_cast<NdType>(ip->payload[0]),
                    Copy(ip->payload.subspan(4, kSizesOfFields[kind]))};
  for (ByteView rest = ip->payload.subspan(4 + kSizesOfFields[kind]); !rest.empty();) {
    const size_t size = rest.size() < 2 ? 0 : 8 * rest[1];
    if (size == 0 || size > rest.size()) return std::nullopt;
    message.options.push_back(Copy(rest.first(size)));
    rest = rest.subspan(size);
  }
  return message;
}

Bytes NdMessage::Packet() const {
  Bytes body = Joined({Bytes{static_cast<uint8_t>(type), 0, 0, 0}, fields});
  for (const Bytes& option : options) body = Joined({body, option});
  return IpPacket(
      {.source = source, .destination = destination, .protocol = kIcmpv6, .hop_limit = kOnLink},
      body);
}

Bytes NdMessage::Option(uint8_t option_type) const {
  for (const Bytes& option : options) {
    if (option[0] == option_type) return option;
  }
  return {};
}

}  // namespace ibconform::suites::ipoib
