// The other interfaces on the link, each under an Ethernet address that we have made up for it.
#pragma once

#include <map>

#include "reference/ipoib/frames/translation.h"
#include "reference/ipoib/host.h"
#include "reference/ipoib/services.h"

namespace ib::ipoib {

struct Neighbour {
  LinkAddress address;
  Lid lid{};  // That it was last heard from, or found at.
  std::optional<wire::PathRecord> path{};
  bool path_is_stale = false;  // It is used while the SA is asked again.
  std::optional<SaRequest> path_query{};
  PendingFrames waiting{};  // For the path, or for a connection.
  uint64_t last_use = 0;
};

class Neighbours : public AddressBook {
 public:
  // A new one past this takes the place of the one that has gone unused for longest.
  static constexpr size_t kCapacity = 1024;

  explicit Neighbours(const LinkAddress& own) : own_(own), own_mac_(MakeUpMac(own.endpoint)) {}

  LinkAddress own_address() const override { return own_; }
  Mac own_mac() const override { return own_mac_; }
  Mac Learn(const LinkAddress& address) override;
  std::optional<LinkAddress> LookUp(Mac mac) const override;

  // The SM sets the GID's prefix. Our Ethernet address does not depend on that.
  void SetOwnGid(const Gid& gid) { own_.endpoint.gid = gid; }

  // As Learn, but says nothing of the neighbour's modes.
  Mac MacOf(const Endpoint& endpoint);
  // The source of a datagram that had no GRH. If it is no neighbour, nothing can be sent to the
  // address that it gets.
  Mac MacOfSender(Lid lid, Qpn qpn) const;

  // Null if it is unknown.
  Neighbour* Use(Mac mac);
  std::map<Mac, Neighbour>& all() { return by_mac_; }

 private:
  static Mac MakeUpMac(const Endpoint& endpoint);
  void EvictOne();

  LinkAddress own_;
  Mac own_mac_;
  std::map<Mac, Neighbour> by_mac_;
  std::map<Endpoint, Mac> macs_;
  uint64_t uses_ = 0;
};

}  // namespace ib::ipoib
