// Multicast groups and their members.
#pragma once

#include "reference/wire/codec.h"
#include "reference/wire/rate.h"

namespace ib::wire {

// The bits of JoinState.
inline constexpr uint8_t kFullMember = 1;
inline constexpr uint8_t kNonMember = 2;  // Receives, but does not keep the group alive.
inline constexpr uint8_t kSendOnlyNonMember = 4;
inline constexpr uint8_t kSendOnlyFullMember = 8;

// An MGID starts with 0xFF, four flag bits, a 4-bit scope and a 16-bit signature. In an IP group
// the P_Key follows (RFC 4391, section 4).
inline constexpr uint8_t kLinkLocalScope = 2;
constexpr bool IsMulticast(const Gid& gid) { return gid.prefix >> 56 == 0xFF; }
constexpr uint8_t FlagsOf(const Gid& mgid) { return mgid.prefix >> 52 & 0xF; }
constexpr uint8_t ScopeOf(const Gid& mgid) { return mgid.prefix >> 48 & 0xF; }
constexpr uint16_t SignatureOf(const Gid& mgid) { return mgid.prefix >> 32 & 0xFFFF; }
constexpr PKey PKeyOf(const Gid& mgid) { return static_cast<PKey>(mgid.prefix >> 16 & 0xFFFF); }

constexpr bool IsIpGroup(const Gid& mgid) {
  return SignatureOf(mgid) == 0x401B || SignatureOf(mgid) == 0x601B;
}

constexpr Gid WithScope(const Gid& mgid, uint8_t scope) {
  return {(mgid.prefix & ~(uint64_t{0xF} << 48)) | uint64_t{scope} << 48, mgid.guid};
}

constexpr Gid WithPKey(const Gid& mgid, PKey key) {
  return {(mgid.prefix & ~(uint64_t{0xFFFF} << 16)) | uint64_t{Raw(key)} << 16, mgid.guid};
}

constexpr Gid IpBroadcastGroup(PKey key, uint8_t scope) {
  return WithScope(WithPKey({0xFF10'401B'0000'0000, Guid{0xFFFF'FFFF}}, key), scope);
}

// IBA vol. 1, 15.2.5.17.
struct McMemberRecord {
  static constexpr uint16_t kAttribute = 0x0038;
  static constexpr size_t kSize = 52;

  Gid mgid{};
  Gid port_gid{};
  QKey qkey{};
  Lid mlid{};
  Selector mtu_selector = Selector::kExactly;
  Mtu mtu{};
  uint8_t traffic_class = 0;
  PKey pkey{};
  Selector rate_selector = Selector::kExactly;
  Rate rate{};
  Selector packet_life_time_selector = Selector::kExactly;
  uint8_t packet_life_time = 0;
  uint8_t sl = 0;
  uint32_t flow_label = 0;
  uint8_t hop_limit = 0;
  uint8_t scope = 0;
  uint8_t join_state = 0;
  bool proxy_join = false;

  void Transfer(Codec& codec);
};

}  // namespace ib::wire
