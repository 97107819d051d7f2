// The addresses on both sides of an IPoIB interface, and how IP groups map to each kind.
#pragma once

#include <optional>
#include <variant>

#include "reference/wire/codec.h"

namespace ib::ipoib {

enum class Mac : uint64_t {};  // 48 bits.
inline constexpr Mac kBroadcastMac{0xFFFF'FFFF'FFFF};
constexpr bool IsMulticast(Mac mac) { return (Raw(mac) >> 40 & 1) != 0; }

enum class Ipv4Address : uint32_t {};

struct Ipv6Address {
  uint64_t high = 0;
  uint64_t low = 0;

  friend constexpr auto operator<=>(const Ipv6Address&, const Ipv6Address&) = default;
};

using IpAddress = std::variant<Ipv4Address, Ipv6Address>;

// Names an IPoIB interface: its port, and its datagram QP.
struct Endpoint {
  // In the order of a link address, by which crossing connections are compared (RFC 4755, 3.3).
  Qpn qpn{};
  Gid gid{};

  friend constexpr auto operator<=>(const Endpoint&, const Endpoint&) = default;
};

// RFC 4391, 9.1.1, with the flags of RFC 4755, 3.1.
struct LinkAddress {
  static constexpr size_t kSize = 20;

  bool takes_rc = false;  // Reliable connections.
  Endpoint endpoint{};
  bool takes_uc = false;  // Unreliable ones.

  void Transfer(wire::Codec& codec);
};

bool IsMulticast(const IpAddress& address);
Mac MacOfGroup(const IpAddress& group);
// It has the scope and the P_Key of the link's broadcast group (RFC 4391, 4).
Gid MgidOfGroup(const IpAddress& group, const Gid& broadcast);
// The group of all routers, if they could carry this group's packets off the link.
std::optional<IpAddress> RoutersFor(const IpAddress& group);

}  // namespace ib::ipoib
