#include "reference/ipoib/frames/addresses.h"

#include "reference/wire/mc_member_record.h"

namespace ib::ipoib {

void LinkAddress::Transfer(wire::Codec& codec) {
  // The six bits after the flags are sent as zero, and never read [ipoib.address-flags].
  codec.Flag("RC", takes_rc);
  codec.Flag("UC", takes_uc);
  codec.Reserved(6);
  codec.Field("QPN", endpoint.qpn, 24);
  codec.Field("GID", endpoint.gid);
}

bool IsMulticast(const IpAddress& address) {
  if (const auto* v4 = std::get_if<Ipv4Address>(&address)) return Raw(*v4) >> 28 == 0xE;
  return std::get<Ipv6Address>(address).high >> 56 == 0xFF;
}

Mac MacOfGroup(const IpAddress& group) {
  if (const auto* v4 = std::get_if<Ipv4Address>(&group))
    return Mac{0x0100'5E00'0000U | (Raw(*v4) & 0x7F'FFFF)};
  return Mac{0x3333'0000'0000U | (std::get<Ipv6Address>(group).low & 0xFFFF'FFFF)};
}

// An MGID keeps 28 bits of an IPv4 group, and 80 of an IPv6 one [ipoib.multicast-mapping].
Gid MgidOfGroup(const IpAddress& group, const Gid& broadcast) {
  Gid mgid;
  if (const auto* v4 = std::get_if<Ipv4Address>(&group)) {
    mgid = {0xFF10'401B'0000'0000, Guid{Raw(*v4) & 0x0FFF'FFFF}};
  } else {
    const auto& v6 = std::get<Ipv6Address>(group);
    mgid = {0xFF10'601B'0000'0000 | (v6.high & 0xFFFF), Guid{v6.low}};
  }
  // The same IP group on another link is another group [ipoib.one-scope].
  return wire::WithScope(wire::WithPKey(mgid, wire::PKeyOf(broadcast)), wire::ScopeOf(broadcast));
}

std::optional<IpAddress> RoutersFor(const IpAddress& group) {
  if (const auto* v4 = std::get_if<Ipv4Address>(&group)) {
    if (Raw(*v4) >> 8 == 0xE0'0000) return std::nullopt;  // 224.0.0.0/24 stays on the link.
    return Ipv4Address{0xE000'0002};
  }
  const unsigned scope = std::get<Ipv6Address>(group).high >> 48 & 0xF;
  if (scope <= wire::kLinkLocalScope) return std::nullopt;
  return Ipv6Address{0xFF02'0000'0000'0000, 2};
}

}  // namespace ib::ipoib
