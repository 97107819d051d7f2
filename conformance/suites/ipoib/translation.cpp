// What a driver that shows an Ethernet interface must rewrite in headers, ARP and neighbour
// discovery.
#include <algorithm>
#include <ranges>

#include "conformance/rigs/ipoib/discovery.h"
#include "conformance/rigs/ipoib/link.h"
#include "conformance/spec/requirements/ipoib.h"
#include "conformance/spec/requirements/ipoib_driver.h"

namespace ibconform::suites::ipoib {
namespace {

// The frame in which this packet has come up.
Bytes FrameWith(Link& link, const Bytes& packet) {
  if (!Expect("the packet comes up", link.AwaitUp(packet))) StopAfterFailure();
  return *std::ranges::find_if(link.ethernet().frames(), [&](const Bytes& frame) {
    return !std::ranges::search(frame, packet).empty();
  });
}

void HasEthernetHeaders(Scenario& test, IpoibMode mode) {
  Link link(test, {.interface = {.mode = mode}, .needs_ethernet = true, .peers = 2});
  std::vector<Bytes> sources;
  for (const size_t index : {0, 1}) {
    Peer& peer = link.peer(index);
    Given({req::kIpoibArp, "the interface answers ARP"}, link.Ask(peer, Family::kIpv4));
    sources.push_back(link.ethernet().MacOf(peer.ip(Family::kIpv4)).value());
    Expect("a peer's address is a unicast one", (sources.back()[0] & 1) == 0);
    Connection* connection = mode == IpoibMode::kConnected ? link.Call(peer) : nullptr;
    for (const Family family : kFamilies) {
      const Bytes packet = link.PacketFrom(peer, family);
      connection ? connection->Send(Encapsulated(packet))
                 : peer.Send(peer.To(link.Qp()), Encapsulated(packet));
      const std::string how = Mismatch(
          FrameWith(link, packet),
          Joined({link.ethernet().mac(), sources.back(), Big(EtherTypeOf(packet), 2), packet}));
      Expect("the frame is from the address that ARP gave, to the host's", how.empty(), how);
    }
  }
  ExpectThat("peers have different addresses", sources[0], Ne(sources[1]));
}

CONFORMANCE_TEST(ipoib_ethernet, header_of_a_group_packet, Verifies(req::kIpoibEthernet),
                 IpoibNeeds()) {
  Link link(test, {.needs_ethernet = true});
  for (const IpAddress& group : {BroadcastAddress(), SomeGroup(), Ip("ff05::a:b:c")}) {
    if (IsGroup(group)) link.stack().Join(group);
    link.peer().Join(group);
    Given({req::kIpoibListens, "the group's packets come up"}, link.IsReached(link.peer(), group));
    const Bytes packet = link.NewPacket({link.peer().ip(FamilyOf(group)), group});
    link.peer().Send(link.peer().ToGroup(group), Encapsulated(packet));
    const Bytes frame = FrameWith(link, packet);
    const std::string how = Mismatch(ByteView(frame).first(6), *link.ethernet().MacOf(group));
    Expect("the frame is for the group's Ethernet address", how.empty(), how);
  }
}

struct NdKind {
  const char* name;
  NdType type;
  size_t fields;
  uint8_t option;
};

constexpr std::array kNdKinds{
    NdKind{"router_solicitation", NdType::kRouterSolicitation, 4, ipoib_option::kSource},
    NdKind{"router_advertisement", NdType::kRouterAdvertisement, 12, ipoib_option::kSource},
    NdKind{"redirect", NdType::kRedirect, 36, ipoib_option::kTarget},
};

// Other options stand before and after the address, and must stay as they are.
Bytes NdPacket(const NdKind& kind, const IpAddress& from, const IpAddress& to, ByteView address) {
  const Bytes mtu_option = Joined({Bytes{5, 1}, Big(2044, 6)});
  return NdMessage{from,
                   to,
                   kind.type,
                   Noise(kind.fields, 1),
                   {mtu_option, AddressOption(kind.option, address), mtu_option}}
      .Packet();
}

void TranslatesBothWays(Scenario& test, const NdKind& kind) {
  Link link(test, {.needs_ethernet = true});
  Peer& peer = link.peer();
  link.Introduce(peer, Family::kIpv6);
  const IpAddress& own = link.ip(Family::kIpv6);
  const IpAddress& other = peer.ip(Family::kIpv6);

  const size_t first = peer.heard.size();
  link.stack().Send(NdPacket(kind, own, other, link.ethernet().mac()));
  const Message* sent = link.Await(peer, [](const Message&) { return true; }, first);
  const std::string how =
      sent ? Mismatch(sent->body(), NdPacket(kind, own, other, link.Address().bytes()))
           : "nothing was sent";
  Expect({req::kIpoibNd, "the message goes out with an address of 20 bytes"}, how.empty(), how);

  peer.Send(peer.To(link.Qp()), Encapsulated(NdPacket(kind, other, own, peer.address().bytes())));
  Expect({req::kIpoibEthernet, "the peer's comes up with an address of 6"},
         link.AwaitUp(NdPacket(kind, other, own, link.ethernet().MacOf(other).value())));
}

DERIVED_TESTS(ipoib_translations) {
  for (const IpoibMode mode : kModes) {
    DeriveTest("ipoib_ethernet", "header_in_" + NameOf(mode) + "_mode",
               Verifies(req::kIpoibEthernet), IpoibNeeds(),
               [=](Scenario& test) { HasEthernetHeaders(test, mode); });
  }
  for (const NdKind& kind : kNdKinds) {
    DeriveTest("ipoib_nd", kind.name, Verifies(req::kIpoibNd, req::kIpoibEthernet), IpoibNeeds(),
               [&kind](Scenario& test) { TranslatesBothWays(test, kind); });
  }
}

// The frame of the ARP packet with this operation that has last come up.
Bytes LastArpFrame(Link& link, uint16_t operation) {
  const auto frames = std::views::reverse(link.ethernet().frames());
  const auto found = std::ranges::find_if(frames, [&](const Bytes& frame) {
    return frame.size() >= 42 && BigAt(frame, 12, 2) == ether_type::kArp &&
           BigAt(frame, 20, 2) == operation;
  });
  if (!Expect("the packet comes up", found != frames.end())) StopAfterFailure();
  return Copy(ByteView(*found).first(42));
}

CONFORMANCE_TEST(ipoib_ethernet, arp_reply, Verifies(req::kIpoibEthernet), IpoibNeeds()) {
  Link link(test, {.needs_ethernet = true});
  Given({req::kIpoibDatagrams, "packets reach the peer"}, link.Reach(link.peer()));
  const IpAddress& other = link.peer().ip(Family::kIpv4);
  const Bytes theirs = link.ethernet().MacOf(other).value();
  const Bytes& ours = link.ethernet().mac();
  const std::string how =
      Mismatch(LastArpFrame(link, ipoib_arp::kReply),
               Joined({ours, theirs, Big(ether_type::kArp, 2), Bytes{0, 1, 8, 0, 6, 4, 0, 2},
                       theirs, other, ours, link.ip(Family::kIpv4)}));
  Expect("the reply is as an Ethernet host would have sent it", how.empty(), how);
}

CONFORMANCE_TEST(ipoib_nd, damage_is_not_mended, Verifies(req::kIpoibKeepsDamage), IpoibNeeds()) {
  Link link(test, {.needs_ethernet = true});
  Peer& peer = link.peer();
  Bytes damaged =
      NdPacket(kNdKinds[1], peer.ip(Family::kIpv6), link.ip(Family::kIpv6), peer.address().bytes());
  damaged.back() ^= 1;
  peer.Send(peer.To(link.Qp()), Encapsulated(damaged));
  Given({req::kIpoibDatagrams, "a later packet comes up"},
        link.IsReached(peer, link.ip(Family::kIpv6)));
  const auto is_sound = [](const Bytes& packet) { return NdMessage::Parse(packet).has_value(); };
  Expect("a damaged message does not come up as a sound one",
         std::ranges::none_of(link.stack().received(), is_sound));
}

}  // namespace
}  // namespace ibconform::suites::ipoib
