// What a driver that shows an Ethernet interface must rewrite, besides ARP.
#include "conformance/spec/requirements/ipoib.h"
#include "conformance/spec/requirements/ipoib_driver.h"
#include "conformance/suites/ipoib_rig/discovery.h"
#include "conformance/suites/ipoib_rig/link.h"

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
    Given("the interface answers ARP", link.Ask(peer, Family::kIpv4));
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
  for (const IpAddress& group : {BroadcastAddress(), Ip("239.201.3.4"), Ip("ff05::a:b:c")}) {
    if (IsGroup(group)) link.stack().Join(group);
    link.peer().Join(group);
    Given("the group's packets come up", link.IsReached(link.peer(), group));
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
  Expect("the message goes out with an address of 20 bytes", how.empty(), how);

  peer.Send(peer.To(link.Qp()), Encapsulated(NdPacket(kind, other, own, peer.address().bytes())));
  Expect("the peer's comes up with an address of 6",
         link.AwaitUp(NdPacket(kind, other, own, link.ethernet().MacOf(other).value())));
}

DERIVED_TESTS(ipoib_translations) {
  for (const IpoibMode mode : kModes) {
    DeriveTest("ipoib_ethernet", "header_in_" + NameOf(mode) + "_mode",
               Verifies(req::kIpoibEthernet), IpoibNeeds(),
               [=](Scenario& test) { HasEthernetHeaders(test, mode); });
  }
  for (const NdKind& kind : kNdKinds) {
    DeriveTest("ipoib_nd", kind.name, Verifies(req::kIpoibNd), IpoibNeeds(),
               [&kind](Scenario& test) { TranslatesBothWays(test, kind); });
  }
}

// --- DHCP ---

constexpr uint16_t kServerPort = 67;
constexpr uint16_t kClientPort = 68;
constexpr uint8_t kClientIdentifier = 61;
constexpr size_t kDhcpOptionsOffset = 240;
constexpr Field kDhcpOperation{"op", 0, 8};
constexpr Field kDhcpHardware{"htype", 8, 8};
constexpr Field kDhcpHardwareLength{"hlen", 16, 8};
constexpr Field kDhcpBroadcast{"B", 80, 1};
constexpr Field kDhcpClientAddress{"chaddr", 224, 128};

Bytes OptionIn(ByteView dhcp, uint8_t code) {
  for (size_t at = kDhcpOptionsOffset; at + 2 <= dhcp.size() && dhcp[at] != 0xFF;) {
    const size_t size = dhcp[at] == 0 ? 1 : 2 + dhcp[at + 1];
    if (dhcp[at] == code && at + size <= dhcp.size()) return Copy(dhcp.subspan(at, size));
    at += size;
  }
  return {};
}

// The DHCP message in a UDP packet for this port whose lengths and checksums are right.
std::optional<Bytes> DhcpIn(ByteView packet, uint16_t port) {
  const std::optional<IpView> ip = ParseIp(packet);
  if (!ip || ip->protocol != kUdp || ip->payload.size() < 8 + kDhcpOptionsOffset)
    return std::nullopt;
  const bool right = BigAt(ip->payload, 2, 2) == port &&
                     BigAt(ip->payload, 4, 2) == ip->payload.size() && ip->ChecksumIsRight();
  return right ? std::optional(Copy(ip->payload.subspan(8))) : std::nullopt;
}

// Has the host send a DHCPDISCOVER, with no room to spare, and returns what the peer hears.
Bytes Discover(Link& link, bool with_identifier) {
  const Bytes& mac = link.ethernet().mac();
  const Bytes identifier =
      with_identifier ? Joined({Bytes{kClientIdentifier, 7, 1}, mac}) : Bytes();
  const Bytes dhcp = Joined({Bytes{1, 1, 6, 0}, Big(0xD15C'0BE2, 4), Bytes(20), mac, Bytes(202),
                             Big(0x6382'5363, 4), Bytes{53, 1, 1}, identifier, Bytes{0xFF}});
  link.stack().Send(UdpPacket({Ip("0.0.0.0"), BroadcastAddress()}, dhcp, kClientPort, kServerPort));
  const Message* heard = link.Await(link.peer(), [](const Message& message) {
    return DhcpIn(message.body(), kServerPort).has_value();
  });
  if (!Expect("a valid request is broadcast", heard)) StopAfterFailure();
  return *DhcpIn(heard->body(), kServerPort);
}

CONFORMANCE_TEST(ipoib_dhcp, request_has_no_hardware_address, Verifies(req::kIpoibDhcp),
                 IpoibNeeds()) {
  Link link(test, {.needs_ethernet = true});
  const Bytes request = Discover(link, /*with_identifier=*/false);
  ExpectEqual("htype is 32", Read(request, kDhcpHardware), ipoib_arp::kInfiniBand);
  ExpectEqual("hlen is 0", Read(request, kDhcpHardwareLength), 0);
  ExpectThat("chaddr is zero", Copy(Slice(ByteView(request), kDhcpClientAddress)), Each(0));
}

void GetsAnOffer(Scenario& test, bool with_identifier) {
  Link link(test, {.needs_ethernet = true});
  Bytes message = Discover(link, with_identifier);
  Expect("the request asks for a broadcast", Read(message, kDhcpBroadcast));
  Expect("it has a client identifier", !OptionIn(message, kClientIdentifier).empty());
  ExpectThat("it keeps its type", OptionIn(message, 53), ElementsAre(53, 1, 1));

  Write(message, kDhcpOperation, 2);
  Peer& server = link.peer();
  server.Send(server.ToGroup(BroadcastAddress()),
              Encapsulated(UdpPacket({server.ip(Family::kIpv4), BroadcastAddress()}, message,
                                     kServerPort, kClientPort)));
  std::optional<Bytes> reply;
  const auto has_come = [&] {
    const std::vector<Bytes>& all = link.stack().received();
    return !all.empty() && (reply = DhcpIn(all.back(), kClientPort));
  };
  if (!Expect("a valid reply comes up", link.subnet.WaitFor(has_come))) return;
  ExpectEqual("its htype is Ethernet's", Read(*reply, kDhcpHardware), 1);
  ExpectEqual("its hlen is 6", Read(*reply, kDhcpHardwareLength), 6);
  ExpectThat("its chaddr is the host's", Copy(Slice(ByteView(*reply), kDhcpClientAddress).first(6)),
             Eq(link.ethernet().mac()));
}

CONFORMANCE_TEST(ipoib_dhcp, client_without_an_identifier, Verifies(req::kIpoibDhcpTranslated),
                 IpoibNeeds()) {
  GetsAnOffer(test, /*with_identifier=*/false);
}

CONFORMANCE_TEST(ipoib_dhcp, client_with_an_identifier, Verifies(req::kIpoibDhcpTranslated),
                 IpoibNeeds()) {
  GetsAnOffer(test, /*with_identifier=*/true);
}

}  // namespace
}  // namespace ibconform::suites::ipoib
