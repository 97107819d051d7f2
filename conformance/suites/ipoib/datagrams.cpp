// Unicast IP packets as datagrams, both ways.
#include "conformance/rigs/ipoib/discovery.h"
#include "conformance/rigs/ipoib/link.h"
#include "conformance/spec/requirements/ipoib.h"
#include "conformance/spec/requirements/ipoib_driver.h"

namespace ibconform::suites::ipoib {
namespace {

// Every remainder of the padding, at both ends of the range.
constexpr std::array<size_t, 9> kDatagramSizes{60, 61, 62, 63, 252, 2041, 2042, 2043, 2044};

void SendsEachSize(Scenario& test, Family family) {
  Link link(test);
  Expect({req::kIpoibDatagrams, "packets reach the peer"}, link.Reach(link.peer(), family));
  for (const size_t size : kDatagramSizes) {
    link.ExpectCarried({req::kIpoibHeader, "the datagram is the header and the packet"},
                       link.peer(), link.PacketTo(link.peer().ip(family), size));
  }
}

void ReceivesEachSize(Scenario& test, Family family) {
  Link link(test);
  for (const size_t size : kDatagramSizes) {
    const Bytes packet = link.PacketFrom(link.peer(), family, size);
    link.peer().Send(link.peer().To(link.Qp()), Encapsulated(packet));
    Expect("the packet comes up as it was sent", link.AwaitUp(packet), std::to_string(size));
  }
}

DERIVED_TESTS(ipoib_datagrams) {
  for (const Family family : kFamilies) {
    DeriveTest("ipoib_datagram", "sends_" + NameOf(family),
               Verifies(req::kIpoibHeader, req::kIpoibDatagrams), IpoibNeeds(),
               [=](Scenario& test) { SendsEachSize(test, family); });
    DeriveTest("ipoib_datagram", "receives_" + NameOf(family), Verifies(req::kIpoibDatagrams),
               IpoibNeeds(), [=](Scenario& test) { ReceivesEachSize(test, family); });
  }
}

CONFORMANCE_TEST(ipoib_datagram, goes_to_the_peers_qp, Verifies(req::kIpoibQpn), IpoibNeeds()) {
  Link link(test, {.peers = 2});
  for (const Family family : kFamilies) {
    for (const size_t index : {0, 1}) {
      const Message* message = link.Reach(link.peer(index), family);
      if (!Expect("the packet reaches the peer's port", message)) continue;
      ExpectEqual("it is for the peer's QP", message->envelope.destination_qp, link.peer(index).qp);
      ExpectEqual("it is for the peer's LID", message->envelope.destination,
                  link.peer(index).host.lid());
    }
  }
}

CONFORMANCE_TEST(ipoib_datagram, has_the_links_q_key, Verifies(req::kIpoibQKey), IpoibNeeds()) {
  Link link(test);
  for (const Family family : kFamilies) link.Introduce(link.peer(), family);
  for (const Message& message : link.peer().heard) {
    ExpectEqual("the Q_Key is the broadcast group's", message.envelope.qkey,
                link.broadcast().Get(mc_member::kQKey));
  }
}

CONFORMANCE_TEST(ipoib_datagram, with_a_grh, Verifies(req::kIpoibGrh), IpoibNeeds()) {
  Link link(test);
  Envelope envelope = link.peer().To(link.Qp());
  envelope.global = {.source = link.peer().host.gid(), .destination = link.port.gid()};
  for (const size_t size : {100, 2044}) {
    const Bytes packet = link.PacketFrom(link.peer(), Family::kIpv4, size);
    link.peer().Send(envelope, Encapsulated(packet));
    Expect("the packet comes up", link.AwaitUp(packet));
  }
}

// A receive buffer still holds the GRH of its last packet, which does not count for the next.
CONFORMANCE_TEST(ipoib_datagram, many_with_and_without_a_grh, Verifies(req::kIpoibGrh),
                 IpoibNeeds()) {
  Link link(test);
  for (unsigned i = 0; i < 700; ++i) {
    const bool broadcast = i % 3 == 0;
    const IpAddress to = broadcast ? BroadcastAddress() : link.ip(Family::kIpv4);
    const Bytes packet = link.NewPacket({link.peer().ip(Family::kIpv4), to});
    link.peer().Send(broadcast ? link.peer().ToGroup(to) : link.peer().To(link.Qp()),
                     Encapsulated(packet));
    if (i % 10 == 9 && !Expect("each packet comes up", link.AwaitUp(packet))) return;
  }
}

CONFORMANCE_TEST(ipoib_datagram, reserved_bits_ignored, Verifies(req::kIpoibIgnoresReserved),
                 IpoibNeeds()) {
  Link link(test);
  for (const Family family : kFamilies) {
    const Bytes packet = link.PacketFrom(link.peer(), family);
    Bytes datagram = Encapsulated(packet);
    Write(datagram, ipoib_header::kReserved1, 0xFFFF);
    link.peer().Send(link.peer().To(link.Qp()), datagram);
    Expect("the packet comes up", link.AwaitUp(packet));
  }
}

// An interface need not carry RARP. Only the type and the operation tell it from ARP.
CONFORMANCE_TEST(ipoib_datagram, rarp_has_its_own_type, Verifies(req::kIpoibRarpType),
                 IpoibNeeds()) {
  constexpr uint16_t kReverseRequest = 3;
  Link link(test, {.needs_ethernet = true});
  link.Introduce(link.peer());
  const size_t first = link.peer().heard.size();
  const Bytes& mac = link.ethernet().mac();
  const Bytes no_address(4);
  const Bytes ethernet_and_ipv4{0, 1, 8, 0, 6, 4};
  link.ethernet().Offer(
      {.fragments = {Joined({Bytes(6, 0xFF), mac, Big(ether_type::kRarp, 2), ethernet_and_ipv4,
                             Big(kReverseRequest, 2), mac, no_address, mac, no_address})}});
  const auto is_request = [](const Message& message) {
    const Record arp(ipoib_arp::kLayout, message.body());
    return arp.Get(ipoib_arp::kProtocol) == ether_type::kIpv4 &&
           arp.Get(ipoib_arp::kOperation) == kReverseRequest;
  };
  const Message* request = link.Await(link.peer(), is_request, first);
  if (!request) NotApplicable("the driver does not carry RARP");
  ExpectEqual("the type is that of RARP", request->type(), ether_type::kRarp);
}

// Every beginning of these, and each with a length that lies.
std::vector<Bytes> MalformedDatagrams(Link& link) {
  Peer& peer = link.peer();
  const Record arp = peer.ArpRequest(link.ip(Family::kIpv4));
  NdMessage solicitation = NdMessage::Solicitation(peer.ip(Family::kIpv6), link.ip(Family::kIpv6),
                                                   peer.address().bytes());
  const Bytes dhcp = UdpPacket({peer.ip(Family::kIpv4), BroadcastAddress()}, Bytes(40, 2), 67, 68);
  std::vector<Bytes> all{Encapsulated(dhcp, 0x1234), Encapsulated(dhcp, ether_type::kIpv6),
                         Encapsulated(dhcp)};
  for (const Bytes& whole : {Encapsulated(arp.bytes(), ether_type::kArp),
                             Encapsulated(solicitation.Packet()), Encapsulated(dhcp)}) {
    for (size_t size = 0; size < whole.size(); ++size)
      all.push_back(Copy(ByteView(whole).first(size)));
  }
  for (const uint8_t length : {0, 1, 4, 255}) {
    all.push_back(
        Encapsulated(arp.With(ipoib_arp::kHardwareLength, length).bytes(), ether_type::kArp));
    Write(solicitation.options[0], ipoib_option::kLength, length);
    all.push_back(Encapsulated(solicitation.Packet()));
  }
  return all;
}

CONFORMANCE_TEST(ipoib_datagram, malformed_ones_do_no_harm,
                 Verifies(req::kIpoibSurvives, req::kIpoibDatagrams), IpoibNeeds()) {
  Link link(test);
  const Envelope envelope = link.peer().To(link.Qp());
  for (const Bytes& datagram : MalformedDatagrams(link)) {
    link.peer().Send(envelope, datagram);
    link.subnet.Watch(1ms);
  }
  Expect({req::kIpoibSurvives, "the interface keeps its carrier"}, link.interface().carrier());
  for (const Family family : kFamilies) {
    Expect({req::kIpoibDatagrams, "packets still come up"},
           link.IsReached(link.peer(), link.ip(family)));
    Expect({req::kIpoibDatagrams, "packets still reach the peer"}, link.Reach(link.peer(), family));
  }
}

}  // namespace
}  // namespace ibconform::suites::ipoib
