// Link-layer addresses, and how ARP and neighbour discovery carry them.
#include "conformance/rigs/ipoib/discovery.h"
#include "conformance/rigs/ipoib/link.h"
#include "conformance/spec/requirements/ipoib.h"
#include "conformance/spec/requirements/ipoib_connected.h"
#include "conformance/suites/support/plans.h"

namespace ibconform::suites::ipoib {
namespace {

Record ArpIn(const Message& message) { return {ipoib_arp::kLayout, message.body()}; }

void ExpectArp(Link& link, const Message& message, uint16_t operation) {
  const Record expected = link.peer()
                              .ArpRequest(link.peer().ip(Family::kIpv4))
                              .Set(ipoib_arp::kOperation, operation)
                              .SetBytes(ipoib_arp::kSenderIp, link.ip(Family::kIpv4));
  ExpectThat({req::kIpoibArp, "the packet is whole"}, message.body().size(),
             Ge(ipoib_arp::kLayout.bytes));
  ExpectRecord({req::kIpoibArp, "the ARP packet is right"}, ArpIn(message), expected,
               {ipoib_arp::kSender, ipoib_arp::kTarget});
}

CONFORMANCE_TEST(ipoib_arp, request, Verifies(req::kIpoibArp), IpoibNeeds()) {
  Link link(test);
  link.stack().Send(link.PacketTo(link.peer().ip(Family::kIpv4)));
  const Message* request = link.Await(link.peer(), [&](const Message& message) {
    return message.type() == ether_type::kArp && message.Holds(link.peer().ip(Family::kIpv4));
  });
  if (!Expect("an ARP request is sent", request)) return;
  ExpectArp(link, *request, ipoib_arp::kRequest);
  Expect("it goes to the broadcast group",
         request->envelope.global &&
             request->envelope.global->destination == link.Mgid(BroadcastAddress()));
  ExpectRecord("its sender is that of a reply", ArpIn(*request).Part(ipoib_arp::kSender),
               link.Address());
}

CONFORMANCE_TEST(ipoib_arp, reply, Verifies(req::kIpoibArp, req::kIpoibQpn), IpoibNeeds()) {
  Link link(test);
  const Message* reply = link.Ask(link.peer(), Family::kIpv4);
  if (!Expect({req::kIpoibArp, "an ARP reply is sent"}, reply)) return;
  ExpectArp(link, *reply, ipoib_arp::kReply);
  ExpectRecord({req::kIpoibArp, "its target is the asker"}, ArpIn(*reply).Part(ipoib_arp::kTarget),
               link.peer().address());
  ExpectEqual({req::kIpoibQpn, "it goes to the asker's QP"}, reply->envelope.destination_qp,
              link.peer().qp);
}

// The source of a datagram need not be the QP that the address names.
CONFORMANCE_TEST(ipoib_arp, reply_goes_to_the_named_qp, Verifies(req::kIpoibQpn), IpoibNeeds()) {
  Link link(test, {.peers = 2});
  link.Address();
  Peer& asker = link.peer(1);
  Envelope envelope = asker.ToGroup(BroadcastAddress());
  envelope.source_qp = Qpn(0x77'7777);
  asker.Send(envelope,
             Encapsulated(asker.ArpRequest(link.ip(Family::kIpv4)).bytes(), ether_type::kArp));
  const Message* reply = link.Await(asker, [](const Message& message) {
    return message.type() == ether_type::kArp && !IsMulticast(message.envelope.destination);
  });
  if (!Expect("an ARP reply is sent", reply)) return;
  ExpectEqual("it goes to the QP in the address", reply->envelope.destination_qp, asker.qp);
}

CONFORMANCE_TEST(ipoib_address, has_the_ports_gid, Verifies(req::kIpoibPortGid), IpoibNeeds()) {
  Link link(test);
  ExpectField("the GID is the port's", link.Address(), ipoib_address::kGid, link.port.gid());
}

// The flags say what an interface supports. Linux opens no connection in this mode, but takes them.
CONFORMANCE_TEST(ipoib_address, no_flags_in_datagram_mode, Verifies(req::kIpoibAddressFlags),
                 IpoibNeeds()) {
  Link link(test);
  const uint8_t supported =
      link.Address().Get(ipoib_address::kRc) && link.Call(link.peer()) ? kRcFlag : 0;
  ExpectEqual("the flags are zero", link.Address().bytes()[0] & ~supported, 0);
}

CONFORMANCE_TEST(ipoib_address, flags_in_connected_mode,
                 Verifies(req::kIpoibModeFlags, req::kIpoibAddressFlags), IpoibNeeds()) {
  Link link(test, Connected());
  const Record address = link.Address();
  Expect({req::kIpoibModeFlags, "a connected mode is announced"},
         address.Get(ipoib_address::kRc) || address.Get(ipoib_address::kUc));
  ExpectField({req::kIpoibAddressFlags, "the other flags are zero"}, address,
              ipoib_address::kReserved1, 0);
}

void ExpectDatagramsOnly(Link& link, req::Rule rule) {
  for (const Family family : kFamilies) {
    for (int i = 0; i < 3; ++i) {
      const Message* message = link.Reach(link.peer(), family);
      if (!Expect({rule, "packets reach the peer"}, message)) return;
      Expect({rule, "they are datagrams for its QP"},
             message->is_datagram() && message->envelope.destination_qp == link.peer().qp);
    }
  }
  link.subnet.Watch(kQuietTime);
  ExpectEqual({req::kIpoibNoNeedlessReq, "no REQ is sent"},
              link.peer().connector.Heard(cm_req::kLayout).size(), 0);
}

CONFORMANCE_TEST(ipoib_address, all_flags_ignored_in_datagram_mode,
                 Verifies(req::kIpoibAddressFlags, req::kIpoibNoNeedlessReq), IpoibNeeds()) {
  Link link(test);
  link.peer().flags = 0xFF;
  ExpectDatagramsOnly(link, req::kIpoibAddressFlags);
}

CONFORMANCE_TEST(ipoib_address, reserved_flags_ignored_in_connected_mode,
                 Verifies(req::kIpoibAddressFlags, req::kIpoibNoNeedlessReq), IpoibNeeds()) {
  Link link(test, Connected());
  link.peer().flags = 0x3F;
  ExpectDatagramsOnly(link, req::kIpoibAddressFlags);
}

CONFORMANCE_TEST(ipoib_address, peer_without_connected_mode,
                 Verifies(req::kIpoibModeFlags, req::kIpoibNoNeedlessReq), IpoibNeeds()) {
  Link link(test, Connected());
  link.peer().flags = 0;
  ExpectDatagramsOnly(link, req::kIpoibModeFlags);
}

CONFORMANCE_TEST(ipoib_address, peer_with_uc_only,
                 Verifies(req::kIpoibModeFlags, req::kIpoibNoNeedlessReq), IpoibNeeds()) {
  Link link(test, Connected());
  link.peer().flags = kUcFlag;
  if (link.Address().Get(ipoib_address::kUc)) NotApplicable("the interface has UC too");
  ExpectDatagramsOnly(link, req::kIpoibModeFlags);
}

void ExpectApart(Link& link, Peer& first, Peer& second) {
  for (Peer* peer : {&first, &second, &first, &second}) {
    const Message* message = link.Reach(*peer);
    Expect("each gets its own packets", message && message->envelope.destination_qp == peer->qp);
  }
}

// An Ethernet address has no room for all of a GUID.
CONFORMANCE_TEST(ipoib_address, guids_that_differ_in_the_middle, Verifies(req::kIpoibQpn),
                 IpoibNeeds()) {
  LinkPlan plan{.peers = 2, .topology = TwoSwitches(3)};
  PlanOf(plan.topology, "host1").guid = Guid(0x0002'C902'0012'3456);
  PlanOf(plan.topology, "host2").guid = Guid(0x0002'C903'0112'3456);
  Link link(test, plan);
  link.peer(1).qp = link.peer(0).qp;
  ExpectApart(link, link.peer(0), link.peer(1));
}

CONFORMANCE_TEST(ipoib_address, two_interfaces_on_one_port, Verifies(req::kIpoibQpn),
                 IpoibNeeds()) {
  Link link(test);
  ExpectApart(link, link.peer(), link.AddNeighbourOfPeer());
}

void FollowsNewQp(Scenario& test, Family family) {
  Link link(test);
  link.Introduce(link.peer(), family);
  link.peer().qp = Qpn(0x12'3456);
  // A host need not believe an address that comes straight after another.
  const auto follows = [&] {
    link.Ask(link.peer(), family);
    const Message* message = link.Reach(link.peer(), family);
    return message && message->envelope.destination_qp == link.peer().qp;
  };
  Expect("packets go to the new QP", link.subnet.Poll(follows));
}

DERIVED_TESTS(ipoib_new_qps) {
  for (const Family family : kFamilies) {
    DeriveTest("ipoib_address", "peer_with_a_new_qp_in_" + NameOf(family), Verifies(req::kIpoibQpn),
               IpoibNeeds(), [=](Scenario& test) { FollowsNewQp(test, family); });
  }
}

void ExpectOwnOption(Link& link, const NdMessage& message, uint8_t type) {
  const std::string how =
      Mismatch(message.Option(type), AddressOption(type, link.Address().bytes()));
  Expect({req::kIpoibNd, "the option has two zeros and the interface's address"}, how.empty(), how);
}

CONFORMANCE_TEST(ipoib_nd, solicitation, Verifies(req::kIpoibNd), IpoibNeeds()) {
  Link link(test);
  const IpAddress& target = link.peer().ip(Family::kIpv6);
  link.stack().Send(link.PacketTo(target));
  const Message* heard = link.Await(link.peer(), [&](const Message& message) {
    return message.Resolves() && message.Holds(target);
  });
  if (!Expect("a valid solicitation reaches the solicited-node group", heard)) return;
  ExpectOwnOption(link, NdMessage::Parse(heard->body()).value(), ipoib_option::kSource);
}

CONFORMANCE_TEST(ipoib_nd, advertisement, Verifies(req::kIpoibNd, req::kIpoibQpn), IpoibNeeds()) {
  Link link(test);
  const Message* heard = link.Ask(link.peer(), Family::kIpv6);
  if (!Expect({req::kIpoibNd, "a valid advertisement is sent"}, heard)) return;
  ExpectOwnOption(link, NdMessage::Parse(heard->body()).value(), ipoib_option::kTarget);
  ExpectEqual({req::kIpoibQpn, "it goes to the asker's QP"}, heard->envelope.destination_qp,
              link.peer().qp);
}

void MakesLinkLocalAddress(Scenario& test, Guid guid) {
  constexpr uint64_t kUBit = uint64_t{2} << 56;
  LinkPlan plan{.topology = TwoSwitches(2)};
  PlanOf(plan.topology, "host0").guid = guid;
  Link link(test, plan);
  if (link.interface().ethernet()) NotApplicable("the host does not see the GUID");
  Given("the host has a link-local address",
        link.subnet.WaitFor([&] { return link.stack().LinkLocalAddress().has_value(); }));
  const uint64_t identifier = BigAt(*link.stack().LinkLocalAddress(), 8, 8);
  if (!ExpectEqual({req::kIpoibLinkLocal, "the identifier is made from the GUID"},
                   identifier | kUBit, guid | kUBit))
    return;
  Expect({req::kIpoibUBit, "its u bit is set"}, identifier & kUBit);
}

CONFORMANCE_TEST(ipoib_nd, link_local_from_an_unmodified_guid,
                 Verifies(req::kIpoibLinkLocal, req::kIpoibUBit), IpoibNeeds()) {
  MakesLinkLocalAddress(test, Guid(0x0002'C903'0012'3457));
}

CONFORMANCE_TEST(ipoib_nd, link_local_from_a_modified_guid,
                 Verifies(req::kIpoibLinkLocal, req::kIpoibUBit), IpoibNeeds()) {
  MakesLinkLocalAddress(test, Guid(0x0202'C903'0012'3457));
}

}  // namespace
}  // namespace ibconform::suites::ipoib
