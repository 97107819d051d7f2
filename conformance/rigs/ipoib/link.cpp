#include "conformance/rigs/ipoib/link.h"

#include <fmt/format.h>

#include <algorithm>

#include "conformance/rigs/ipoib/discovery.h"
#include "conformance/rigs/multicast/groups.h"

namespace ibconform::suites::ipoib {
namespace {

constexpr Duration kTimeBetweenTries = 250ms;
constexpr uint8_t kUsualScope = 2;  // Link-local.

// No value is the one that an implementation would have if it did not ask.
Record BroadcastGroup(const LinkPlan& plan) {
  const uint64_t scope = plan.interface.scope != 0 ? plan.interface.scope : kUsualScope;
  const uint64_t key = Full(plan.interface.pkey);
  return Record(mc_member::kLayout)
      .Set(mc_member::kMgid,
           Gid{0xFF10'401B'0000'0000 | scope << 48 | key << 16, Guid(0xFFFF'FFFF)})
      .Set(mc_member::kQKey, 0x8001'5EC7)
      .Set(mc_member::kPKey, Full(plan.interface.pkey))
      .Set(mc_member::kMtu, plan.mtu)
      .Set(mc_member::kRate, plan.rate)
      .Set(mc_member::kSl, 3)
      .Set(mc_member::kTrafficClass, 0x24)
      .Set(mc_member::kFlowLabel, 0x5A5A5)
      .Set(mc_member::kHopLimit, 7);
}

// An interface that lacks IPv6 is judged for that only by the tests of IPv6.
Check ReachesPeer(Family family) {
  const char* const name = "packets reach the peer";
  return family == Family::kIpv4 ? Check(req::kIpoibDatagrams, name) : Check(name);
}

Subnet& StartSubnet(Scenario& test, const LinkPlan& plan) {
  if (plan.needs_ethernet) test.Require(Ability::kEthernetFrames);
  return test.Start(
      {.topology = plan.topology.nodes.empty() ? TwoSwitches(plan.peers + 1) : plan.topology,
       .settings = SmSettings().With(setting::kPartitions, plan.partitions)});
}

}  // namespace

std::string NameOf(IpoibMode mode) {
  return mode == IpoibMode::kDatagram ? "datagram" : "connected";
}

Link::Link(Scenario& test, LinkPlan plan)
    : subnet(StartSubnet(test, plan)),
      port(subnet.port("host0")),
      plan_(std::move(plan)),
      broadcast_(BroadcastGroup(plan_)) {
  const bool connected = plan_.interface.mode == IpoibMode::kConnected;
  for (unsigned i = 1; i <= plan_.peers; ++i) {
    Peer& added = peers_.emplace_back(subnet.host(i), port, broadcast_, 1 + i);
    if (connected && plan_.peers_connect) added.flags = kRcFlag;
    if (plan_.has_group) added.JoinLink();
  }
  plan_.interface.ipv4 = Ip("192.0.2.1");
  if (plan_.mtu >= Mtu::k2048) plan_.interface.ipv6 = Ip("2001:db8::c0:1");  // It needs 1280.
  if (plan_.before_start) plan_.before_start(subnet);

  interface_ = &subnet.stack(port).OpenIpoib(port, plan_.interface);
  if (!interface_) NotApplicable("the target has no such IPoIB interface");
  if (EthernetSide* driver = interface_->ethernet())
    ethernet_ =
        std::make_unique<EthernetHost>(subnet.control().scheduler(), *driver, plan_.interface);
  if (plan_.comes_up)
    Given({req::kIpoibJoinsBroadcast, "the interface has a carrier"}, AwaitCarrier());
  if (connected && interface_->mode() != IpoibMode::kConnected)
    NotApplicable("the interface has no connected mode");
}

Peer& Link::AddNeighbourOfPeer() {
  Peer& added = peers_.emplace_back(peer().host, port, broadcast_, 2 + peers_.size());
  added.JoinLink();
  return added;
}

const IpAddress& Link::ip(Family family) const {
  return family == Family::kIpv4 ? plan_.interface.ipv4 : plan_.interface.ipv6;
}

Bytes Link::NewPacket(const IpHeader& header, size_t size) {
  IpHeader numbered = header;
  numbered.id += ++packets_made_;
  return UdpPacket(numbered, Noise(size - UdpPacket(header, {}).size(), packets_made_));
}

Bytes Link::PacketTo(const IpAddress& destination, size_t size) {
  return NewPacket({ip(FamilyOf(destination)), destination}, size);
}

Bytes Link::PacketFrom(const Peer& peer, Family family, size_t size) {
  return NewPacket({peer.ip(family), ip(family)}, size);
}

std::vector<Frame> Link::SaRequests(Instant since) const {
  const auto is_request = [&](const Frame& frame) {
    return frame.port == &port && frame.packet.is_mad() &&
           frame.packet.mad().Get<MadClass>(mad::kClass) == MadClass::kSubnAdm;
  };
  return subnet.wire().Sent(is_request, since);
}

void Link::ReplaceSm(const SmSettings& settings) {
  const bool has_partitions = settings.values().contains(std::string(setting::kPartitions.name));
  subnet.StopSm(subnet.sm_port());
  subnet.StartSm(subnet.sm_port(),
                 has_partitions ? settings : settings.With(setting::kPartitions, plan_.partitions));
}

void Link::AwaitRejoined() {
  subnet.AwaitUp();
  for (Peer& each : peers_) each.JoinLink();
  Given({req::kIpoibRejoins, "the interface is back on its link"},
        AwaitMember(BroadcastAddress()) && AwaitCarrier());
}

bool Link::AwaitCarrier(Duration timeout) {
  return subnet.WaitFor([&] { return interface_->carrier(); }, timeout);
}

uint64_t Link::JoinStateIn(const IpAddress& group) {
  const Record query = Record(mc_member::kLayout).Set(mc_member::kMgid, Mgid(group));
  for (const Record& member : peer().host.trusted_sa().GetTable(query).records()) {
    if (member.GetGid(mc_member::kPortGid) == port.gid()) return member.Get(mc_member::kJoinState);
  }
  return 0;
}

bool Link::IsSubscribed() {
  const Record query =
      Record(inform_record::kLayout).Set(inform_record::kSubscriberGid, port.gid());
  return !peer().host.trusted_sa().GetTable(query).records().empty();
}

bool Link::AwaitMember(const IpAddress& group, Duration timeout) {
  return subnet.Poll([&] { return (JoinStateIn(group) & kFullMember) != 0; }, timeout);
}

const Message* Link::Await(Peer& peer, const std::function<bool(const Message&)>& fits,
                           size_t first, Duration timeout) {
  const auto found = [&] {
    while (first < peer.heard.size() && !fits(peer.heard[first])) ++first;
    return first < peer.heard.size();
  };
  return subnet.WaitFor(found, timeout) ? &peer.heard[first] : nullptr;
}

const Message* Link::AwaitAt(Peer& peer, ByteView packet, Duration timeout) {
  return Await(
      peer, [&](const Message& message) { return message.Holds(TailOf(packet)); }, 0, timeout);
}

size_t Link::TimesUp(ByteView packet) {
  return std::ranges::count(stack().received(), Copy(packet));
}

bool Link::AwaitUp(ByteView packet, Duration timeout) {
  size_t next = 0;
  const auto found = [&] {
    const std::vector<Bytes>& all = stack().received();
    while (next < all.size() && !std::ranges::equal(all[next], packet)) ++next;
    return next < all.size();
  };
  return subnet.WaitFor(found, timeout);
}

bool Link::Repeat(const std::function<void()>& attempt, const std::function<bool()>& done,
                  Duration timeout) {
  for (const Instant start = subnet.now(); subnet.now() - start < timeout;) {
    attempt();
    if (subnet.WaitFor(done, kTimeBetweenTries)) return true;
  }
  return false;
}

const Message* Link::Reach(Peer& peer, const IpAddress& destination, Duration timeout) {
  const Bytes packet = PacketTo(destination);
  size_t next = peer.heard.size();
  const auto heard = [&] {
    while (next < peer.heard.size() && !peer.heard[next].Holds(TailOf(packet))) ++next;
    return next < peer.heard.size();
  };
  return Repeat([&] { stack().Send(packet); }, heard, timeout) ? &peer.heard[next] : nullptr;
}

const Message* Link::Reach(Peer& peer, Family family, Duration timeout) {
  return Reach(peer, peer.ip(family), timeout);
}

bool Link::IsReached(Peer& peer, const IpAddress& destination, Duration timeout) {
  const Family family = FamilyOf(destination);
  const Bytes packet = NewPacket({peer.ip(family), destination});
  const Envelope envelope = destination == ip(family) ? peer.To(Qp()) : peer.ToGroup(destination);
  return Repeat([&] { peer.Send(envelope, Encapsulated(packet)); },
                [&] { return TimesUp(packet) > 0; }, timeout);
}

const Message* Link::Ask(Peer& peer, Family family) {
  const bool ipv4 = family == Family::kIpv4;
  const IpAddress group = ipv4 ? BroadcastAddress() : SolicitedNodeGroup(ip(family));
  if (!ipv4) peer.Join(group);
  const Bytes question = ipv4 ? Encapsulated(peer.ArpRequest(ip(family)).bytes(), ether_type::kArp)
                              : Encapsulated(NdMessage::Solicitation(peer.ip(family), ip(family),
                                                                     peer.address().bytes())
                                                 .Packet());
  const auto answers = [&](const Message& message) {
    if (!ipv4) {
      const std::optional<NdMessage> discovery = NdMessage::Parse(message.body());
      return discovery && discovery->type == NdType::kAdvertisement;
    }
    return message.type() == ether_type::kArp &&
           Record(ipoib_arp::kLayout, message.body()).Get(ipoib_arp::kOperation) ==
               ipoib_arp::kReply;
  };
  size_t next = peer.heard.size();
  const auto answered = [&] {
    while (next < peer.heard.size() && !answers(peer.heard[next])) ++next;
    return next < peer.heard.size();
  };
  if (!Repeat([&] { peer.Send(peer.ToGroup(group), question); }, answered, kTimeout))
    return nullptr;
  if (ipv4) address_ = Record(ipoib_arp::kLayout, peer.heard[next].body()).Part(ipoib_arp::kSender);
  return &peer.heard[next];
}

Record Link::Address() {
  if (!address_) Given({req::kIpoibArp, "the interface answers ARP"}, Ask(peer(), Family::kIpv4));
  return *address_;
}

void Link::Introduce(Peer& peer, Family family) {
  Address();
  Given(ReachesPeer(family), Reach(peer, family));
  if (plan_.interface.mode == IpoibMode::kConnected && (peer.flags & kRcFlag))
    AwaitConnection(peer, family);
}

Connection& Link::AwaitConnection(Peer& peer, Family family) {
  for (const Instant start = subnet.now(); subnet.now() - start < kTimeout;) {
    const Message* message = Reach(peer, family);
    Given(ReachesPeer(family), message);
    for (Connection& connection : peer.connector.connections) {
      if (connection.open && connection.own_qp == message->envelope.destination_qp)
        return connection;
    }
    subnet.Watch(kQuietTime);
  }
  NotApplicable("the interface sends datagrams to a peer that has connected mode");
}

void Link::StayUnconnected() {
  peer().connector.policy = Connector::Policy::kReject;
  Address();
  subnet.Watch(kQuietTime);
}

bool Link::AwaitAnswer(Peer& peer, const Connection& connection) {
  const auto is_answered = [&] {
    return connection.open || !peer.connector.Heard(cm_rej::kLayout, &connection).empty();
  };
  if (subnet.WaitFor(is_answered)) return connection.open;
  const std::vector<Record> delays = peer.connector.Heard(cm_mra::kLayout, &connection);
  if (!delays.empty())
    subnet.WaitFor(is_answered, TimeoutOf(delays.back().Get<unsigned>(cm_mra::kServiceTimeout)));
  return connection.open;
}

Connection* Link::Call(Peer& peer) {
  for (const uint8_t block : {ipoib_service::kOfed, ipoib_service::kIetf}) {
    Connection& connection = peer.connector.Call(Qp(), block);
    if (AwaitAnswer(peer, connection)) return &connection;
  }
  return nullptr;
}

const Message& Link::ExpectCarried(const Check& check, Peer& peer, ByteView packet) {
  stack().Send(packet);
  const Message* message = AwaitAt(peer, packet);
  const std::string how =
      message ? Mismatch(message->bytes, Encapsulated(packet))
              : fmt::format("a packet of {} bytes did not arrive whole", packet.size());
  Expect(check, how.empty(), how);
  if (!message) StopAfterFailure();
  return *message;
}

void Link::ExpectOnLink(req::Rule rule) {
  Expect({rule, "the interface is a full member of the broadcast group"},
         AwaitMember(BroadcastAddress()));
  if (!Expect({rule, "it has a carrier"}, AwaitCarrier())) StopAfterFailure();
  Expect({rule, "its packets reach the peer"}, Reach(peer(), Family::kIpv4, kRecoveryTime));
  Expect({rule, "it answers ARP"}, Ask(peer(), Family::kIpv4));
}

void Link::ExpectAllReleased(const Check& check) {
  subnet.WaitFor([&] { return ethernet_->held() == 0; }, 3 * kRecoveryTime);
  subnet.Watch(kQuietTime);
  const std::string how = ethernet_->WrongReleases();
  Expect(check, how.empty(), how);
}

}  // namespace ibconform::suites::ipoib
