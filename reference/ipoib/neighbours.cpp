#include "reference/ipoib/neighbours.h"

#include <algorithm>

namespace ib::ipoib {
namespace {

// Locally administered, and unicast.
Mac LocalMac(uint64_t number) { return Mac{0x0200'0000'0000 | (number & 0xFF'FFFF'FFFF)}; }

}  // namespace

// A hash, so that a neighbour which is forgotten and learnt again keeps its address.
Mac Neighbours::MakeUpMac(const Endpoint& endpoint) {
  constexpr uint64_t kGoldenRatio = 0x9E37'79B9'7F4A'7C15;
  return LocalMac((Raw(endpoint.gid.guid) * kGoldenRatio + Raw(endpoint.qpn)) * kGoldenRatio >> 24);
}

Mac Neighbours::Learn(const LinkAddress& address) {
  const Mac mac = MacOf(address.endpoint);
  if (Neighbour* neighbour = Use(mac)) neighbour->address = address;
  return mac;
}

std::optional<LinkAddress> Neighbours::LookUp(Mac mac) const {
  if (mac == own_mac_) return own_;
  const auto entry = by_mac_.find(mac);
  return entry == by_mac_.end() ? std::nullopt : std::optional(entry->second.address);
}

Mac Neighbours::MacOf(const Endpoint& endpoint) {
  if (endpoint == own_.endpoint) return own_mac_;
  if (const auto known = macs_.find(endpoint); known != macs_.end()) return known->second;
  if (by_mac_.size() == kCapacity) EvictOne();
  Mac mac = MakeUpMac(endpoint);
  while (LookUp(mac)) mac = LocalMac(Raw(mac) + 1);
  macs_.emplace(endpoint, mac);
  by_mac_.emplace(mac, Neighbour{.address = {.endpoint = endpoint}, .last_use = ++uses_});
  return mac;
}

Mac Neighbours::MacOfSender(Lid lid, Qpn qpn) const {
  for (auto entry = macs_.lower_bound({.qpn = qpn});
       entry != macs_.end() && entry->first.qpn == qpn; ++entry) {
    const Neighbour& neighbour = by_mac_.at(entry->second);
    if (neighbour.lid == lid) return entry->second;
  }
  return Mac{0x0600'0000'0000 | uint64_t{Raw(lid)} << 24 | Raw(qpn)};
}

Neighbour* Neighbours::Use(Mac mac) {
  const auto entry = by_mac_.find(mac);
  if (entry == by_mac_.end()) return nullptr;
  entry->second.last_use = ++uses_;
  return &entry->second;
}

void Neighbours::EvictOne() {
  const auto oldest = std::ranges::min_element(
      by_mac_, {}, [](const auto& entry) { return entry.second.last_use; });
  macs_.erase(oldest->second.address.endpoint);
  by_mac_.erase(oldest);
}

}  // namespace ib::ipoib
