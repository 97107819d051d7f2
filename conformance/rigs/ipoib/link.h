// An IPoIB link: the interface under test on "host0", and scripted peers on the other hosts.
#pragma once

#include <deque>

#include "conformance/harness/conformance.h"
#include "conformance/harness/host_stack.h"
#include "conformance/rigs/ipoib/ethernet_host.h"
#include "conformance/rigs/ipoib/peer.h"
#include "conformance/spec/requirements/ipoib.h"
#include "conformance/spec/requirements/ipoib_connected.h"
#include "conformance/spec/requirements/ipoib_driver.h"
#include "conformance/spec/requirements/ipoib_multicast.h"

namespace ibconform::suites::ipoib {

inline constexpr uint8_t kRcFlag = 0x80;
inline constexpr uint8_t kUcFlag = 0x40;
inline constexpr std::array kModes{IpoibMode::kDatagram, IpoibMode::kConnected};
// An interface backs off between its tries to join or to connect.
inline constexpr Duration kRecoveryTime = 20s;

std::string NameOf(IpoibMode mode);
inline IpAddress BroadcastAddress() { return Ip("255.255.255.255"); }
inline IpAddress SomeGroup() { return Ip("239.201.3.4"); }

template <class... More>
Needs IpoibNeeds(More... more) {
  return Needs(Role::kIpoib, Ability::kFabricControl, Deadline(120s), more...);
}

struct LinkPlan {
  IpoibPlan interface{};  // Its addresses are filled in.
  bool needs_ethernet = false;
  unsigned peers = 1;
  bool peers_connect = true;  // Whether they have connected mode, if the interface has.
  Mtu mtu = Mtu::k2048;       // Of the broadcast group, as is the rate code.
  uint8_t rate = 3;
  bool has_group = true;
  bool comes_up = true;         // Whether to wait for the carrier.
  fabric::Topology topology{};  // By default, TwoSwitches.
  std::string partitions = "Default=0x7fff : ALL=full ;";
  std::function<void(Subnet&)> before_start{};
};

inline LinkPlan InMode(IpoibMode mode) { return {.interface = {.mode = mode}}; }
inline LinkPlan Connected() { return InMode(IpoibMode::kConnected); }

class Link {
 public:
  explicit Link(Scenario& test, LinkPlan plan = {});

  Peer& peer(size_t index = 0) { return peers_.at(index); }
  // A further interface on the port of the first peer.
  Peer& AddNeighbourOfPeer();
  IpStack& stack() { return ethernet_ ? *ethernet_ : *interface_->ip(); }
  EthernetHost& ethernet() { return *ethernet_; }
  IpoibEndpoint& interface() { return *interface_; }
  const IpAddress& ip(Family family) const;
  const Record& broadcast() const { return broadcast_; }
  Gid Mgid(const IpAddress& group) const { return MgidOf(group, broadcast_); }

  // UDP packets of this size in all, each unlike any other.
  Bytes NewPacket(const IpHeader& header, size_t size = 100);
  Bytes PacketTo(const IpAddress& destination, size_t size = 100);
  Bytes PacketFrom(const Peer& peer, Family family = Family::kIpv4, size_t size = 100);

  // What the interface has sent to the SA.
  std::vector<Frame> SaRequests(Instant since = {}) const;
  // Another SM starts on the same port. It knows of no group but those of its settings.
  void ReplaceSm(const SmSettings& settings = {});

  // --- Waiting ---

  bool AwaitCarrier(Duration timeout = kRecoveryTime);
  // As a precondition: the peers join the link anew, and the interface is back on it too.
  void AwaitRejoined();
  // The JoinState of the interface's port, as the SA has it.
  uint64_t JoinStateIn(const IpAddress& group);
  // Whether the SA has a subscription of that port.
  bool IsSubscribed();
  bool AwaitMember(const IpAddress& group, Duration timeout = kRecoveryTime);
  // The first message that fits, among all that the peer has heard from `first` on.
  const Message* Await(Peer& peer, const std::function<bool(const Message&)>& fits,
                       size_t first = 0, Duration timeout = kTimeout);
  // The message that holds the end of this packet, whatever else it holds.
  const Message* AwaitAt(Peer& peer, ByteView packet, Duration timeout = kTimeout);
  bool AwaitUp(ByteView packet, Duration timeout = kTimeout);
  size_t TimesUp(ByteView packet);

  // --- Exchanges. Any packet may be lost while something is resolved, so these try again. ---

  // The first of the interface's packets for this destination that the peer hears. Null if none.
  const Message* Reach(Peer& peer, const IpAddress& destination, Duration timeout = kTimeout);
  const Message* Reach(Peer& peer, Family family = Family::kIpv4, Duration timeout = kTimeout);
  // Whether the peer's datagrams for this destination come up.
  bool IsReached(Peer& peer, const IpAddress& destination, Duration timeout = kTimeout);
  // The answer to the peer's ARP request or solicitation. Null if there is none.
  const Message* Ask(Peer& peer, Family family);

  // --- Preconditions ---

  // The interface's link-layer address, as ARP gives it.
  Record Address();
  Qpn Qp() { return Address().Get<Qpn>(ipoib_address::kQpn); }
  // Each knows the other's address, and packets reach the peer in the way that they will go on to.
  void Introduce(Peer& peer, Family family = Family::kIpv4);
  // The connection by which the interface sends to the peer. The RFC does not make it open one.
  Connection& AwaitConnection(Peer& peer, Family family = Family::kIpv4);
  // An interface may refuse a REQ if it has a connection to the caller, or is opening one (RFC
  // 4755, 3.2 and 3.3). After this it has none to the first peer, which turns down its calls.
  void StayUnconnected();
  // One that the peer opens, under either service id. Null if the interface refuses.
  Connection* Call(Peer& peer);
  // Waits for the answer to the peer's REQ, and returns whether it was a REP.
  bool AwaitAnswer(Peer& peer, const Connection& connection);

  // Sends one packet, which must arrive as it is. Ends the test if none does.
  const Message& ExpectCarried(const Check& check, Peer& peer, ByteView packet);
  // It is in the broadcast group, and talks with the first peer. Ends the test if it has no
  // carrier.
  void ExpectOnLink(req::Rule rule = req::kIpoibJoinsBroadcast);
  void ExpectAllReleased(const Check& check);

  Subnet& subnet;
  Port& port;

 private:
  bool Repeat(const std::function<void()>& attempt, const std::function<bool()>& done,
              Duration timeout);

  LinkPlan plan_;
  Record broadcast_;
  std::deque<Peer> peers_;
  IpoibEndpoint* interface_ = nullptr;
  std::unique_ptr<EthernetHost> ethernet_;
  std::optional<Record> address_;
  uint64_t packets_made_ = 0;
};

// What tells a packet of NewPacket from all others.
inline ByteView TailOf(ByteView packet) { return packet.last(8); }

}  // namespace ibconform::suites::ipoib
