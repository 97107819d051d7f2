// IP multicast and broadcast.
#include "conformance/rigs/ipoib/link.h"
#include "conformance/rigs/multicast/groups.h"
#include "conformance/spec/requirements/ipoib_connected.h"
#include "conformance/spec/requirements/ipoib_driver.h"
#include "conformance/spec/requirements/ipoib_multicast.h"

namespace ibconform::suites::ipoib {
namespace {

// The wide ones have bits that an Ethernet address drops, and a scope that the MGID does not take.
constexpr std::array<std::pair<const char*, const char*>, 4> kGroups{{
    {"ipv4_local", "224.0.0.251"},
    {"ipv4_wide", "239.201.3.4"},
    {"ipv6_local", "ff02::fb"},
    {"ipv6_wide", "ff35:1:2:a3b4:c5d6:e7f8:192a:3b4c"},
}};

void ExpectForGroup(Link& link, const Message& message, const IpAddress& group) {
  const Envelope expected = link.peer().ToGroup(group);
  const Envelope& actual = message.envelope;
  req::Rule rule = req::kIpoibGroupRoute;
  Expect({rule, "the GRH names the MGID"},
         actual.global && actual.global->destination == link.Mgid(group));
  ExpectEqual({rule, "the DLID is the MLID"}, actual.destination, expected.destination);
  ExpectEqual({rule, "the QP is that of multicast"}, actual.destination_qp, kMulticastQp);
  ExpectEqual({rule, "the SL is the broadcast group's"}, actual.sl, expected.sl);
  ExpectEqual({req::kIpoibQKey, "the Q_Key is the link's"}, actual.qkey, expected.qkey);
}

void Listens(Scenario& test, const IpAddress& group) {
  Link link(test);
  link.stack().Join(group);
  if (!Expect({req::kIpoibMapping, "the interface is a full member of the MGID"},
              link.AwaitMember(group)))
    return;
  link.peer().Join(group);
  Expect({req::kIpoibListens, "the group's packets come up"}, link.IsReached(link.peer(), group));
}

void SendsToGroup(Scenario& test, const IpAddress& group) {
  Link link(test);
  link.peer().Join(group);
  const Message* message = link.Reach(link.peer(), group);
  if (!Expect({req::kIpoibMapping, "the packet reaches the members of the MGID"}, message)) return;
  ExpectForGroup(link, *message, group);
  Expect({req::kIpoibSenderJoins, "the sender has joined"}, link.JoinStateIn(group) != 0);
}

void Broadcasts(Scenario& test, const IpAddress& address) {
  Link link(test);
  const Message* message = link.Reach(link.peer(), address);
  if (Expect({req::kIpoibBroadcasts, "the packet reaches the broadcast group"}, message))
    ExpectForGroup(link, *message, BroadcastAddress());
}

DERIVED_TESTS(ipoib_groups) {
  for (const auto& [name, text] : kGroups) {
    DeriveTest("ipoib_multicast", std::string("listens_to_") + name,
               Verifies(req::kIpoibMapping, req::kIpoibListens), IpoibNeeds(),
               [group = Ip(text)](Scenario& test) { Listens(test, group); });
    DeriveTest("ipoib_multicast", std::string("sends_to_") + name,
               Verifies(req::kIpoibMapping, req::kIpoibGroupRoute, req::kIpoibQKey,
                        req::kIpoibSenderJoins),
               IpoibNeeds(), [group = Ip(text)](Scenario& test) { SendsToGroup(test, group); });
  }
}

// The RFC does not make an interface find such a link, or take its scope as a setting.
CONFORMANCE_TEST(ipoib_multicast, link_of_a_wider_scope, Verifies(req::kIpoibOneScope),
                 IpoibNeeds()) {
  constexpr uint8_t kOrganisationLocal = 8;
  Link link(test, {.interface = {.scope = kOrganisationLocal}, .comes_up = false});
  if (!link.AwaitMember(BroadcastAddress()))
    NotApplicable("the interface does not join a broadcast group of a wider scope");
  Given({req::kIpoibJoinsBroadcast, "the interface has a carrier"}, link.AwaitCarrier());
  for (const char* text : {"224.0.0.251", "ff05::1:3"}) {
    link.stack().Join(Ip(text));
    Expect("it listens to an MGID of that scope", link.AwaitMember(Ip(text)), text);
  }
  for (const char* text : {"239.201.3.4", "ff02::fb"}) {
    link.peer().Join(Ip(text));
    Expect("it sends to an MGID of that scope", link.Reach(link.peer(), Ip(text)), text);
  }
}

CONFORMANCE_TEST(ipoib_multicast, limited_broadcast,
                 Verifies(req::kIpoibBroadcasts, req::kIpoibGroupRoute, req::kIpoibQKey),
                 IpoibNeeds()) {
  Broadcasts(test, BroadcastAddress());
}

CONFORMANCE_TEST(ipoib_multicast, directed_broadcast,
                 Verifies(req::kIpoibBroadcasts, req::kIpoibGroupRoute, req::kIpoibQKey),
                 IpoibNeeds()) {
  Broadcasts(test, Ip("192.0.2.255"));
}

CONFORMANCE_TEST(ipoib_multicast, groups_with_one_ethernet_address, Verifies(req::kIpoibMapping),
                 IpoibNeeds()) {
  Link link(test);
  const std::array groups{Ip("225.1.2.3"), Ip("239.129.2.3")};
  for (const IpAddress& group : groups) link.peer().Join(group);
  for (const IpAddress& group : groups) {
    const Message* message = link.Reach(link.peer(), group);
    Expect("each packet has its own group's MGID",
           message && message->envelope.global &&
               message->envelope.global->destination == link.Mgid(group));
  }
}

CONFORMANCE_TEST(ipoib_multicast, new_group_is_like_the_broadcast_group,
                 Verifies(req::kIpoibInherits, req::kIpoibInheritsRest), IpoibNeeds()) {
  Link link(test);
  link.stack().Join(SomeGroup());
  Given({req::kIpoibListens, "the interface creates the group"}, link.AwaitMember(SomeGroup()));
  const Record created = link.peer().Join(SomeGroup());
  const Record broadcast = link.peer().Join(BroadcastAddress());
  ExpectFields(
      {req::kIpoibInherits, "its keys, SL, MTU and HopLimit are the same"}, created, broadcast,
      {mc_member::kPKey, mc_member::kQKey, mc_member::kSl, mc_member::kMtu, mc_member::kHopLimit});
  ExpectFields({req::kIpoibInheritsRest, "its class, label and rate are the same"}, created,
               broadcast, {mc_member::kTrafficClass, mc_member::kFlowLabel, mc_member::kRate});
}

CONFORMANCE_TEST(ipoib_multicast, leaves, Verifies(req::kIpoibLeaves), IpoibNeeds()) {
  Link link(test);
  const IpAddress kept = Ip("239.1.1.1");
  for (const IpAddress& group : {SomeGroup(), kept}) {
    link.stack().Join(group);
    Given({req::kIpoibListens, "the interface joins"}, link.AwaitMember(group));
  }
  link.stack().Leave(SomeGroup());
  Expect("it is a full member no more",
         link.subnet.Poll([&] { return (link.JoinStateIn(SomeGroup()) & kFullMember) == 0; }));
  Expect("it stays in its other group", link.JoinStateIn(kept) & kFullMember);
}

CONFORMANCE_TEST(ipoib_multicast, own_packets_do_not_come_back, Verifies(req::kIpoibNoEcho),
                 IpoibNeeds()) {
  Link link(test);
  link.stack().Join(SomeGroup());
  Given({req::kIpoibListens, "the interface joins"}, link.AwaitMember(SomeGroup()));
  link.peer().Join(SomeGroup());
  for (const IpAddress& group : {SomeGroup(), BroadcastAddress()}) {
    const Message* sent = link.Reach(link.peer(), group);
    Given({req::kIpoibSenderJoins, "packets reach the group"}, sent);
    Given({req::kIpoibDatagrams, "a later packet comes up"}, link.IsReached(link.peer(), group));
    ExpectEqual("the host's own packet does not come up", link.TimesUp(sent->body()), 0);
  }
}

CONFORMANCE_TEST(ipoib_multicast, peer_with_the_same_qpn_is_heard, Verifies(req::kIpoibListens),
                 IpoibNeeds()) {
  Link link(test);
  link.peer().qp = link.Qp();
  Expect("its broadcasts come up", link.IsReached(link.peer(), BroadcastAddress()));
}

CONFORMANCE_TEST(ipoib_multicast, by_datagram_in_connected_mode, Verifies(req::kIpoibMulticastByUd),
                 IpoibNeeds()) {
  Link link(test, Connected());
  link.Introduce(link.peer());
  link.stack().Join(SomeGroup());
  link.peer().Join(SomeGroup());
  for (const IpAddress& group : {SomeGroup(), BroadcastAddress()}) {
    const Message* message = link.Reach(link.peer(), group);
    Expect("a datagram from the UD QP reaches the group",
           message && message->is_datagram() && message->envelope.source_qp == link.Qp());
    Expect("the group's datagrams come up", link.IsReached(link.peer(), group));
  }
}

}  // namespace
}  // namespace ibconform::suites::ipoib
