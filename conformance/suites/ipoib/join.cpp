// Becoming part of a link, and staying part of it.
#include <fmt/format.h>

#include "conformance/spec/requirements/ipoib.h"
#include "conformance/spec/requirements/ipoib_driver.h"
#include "conformance/suites/ipoib_rig/link.h"
#include "conformance/suites/support/groups.h"
#include "conformance/suites/support/plans.h"

namespace ibconform::suites::ipoib {
namespace {

constexpr uint8_t kRateOf1xSdr = 2;

bool IsJoin(const Packet& packet) {
  return Frame{{}, nullptr, packet}.Is(Method::kSet, mc_member::kLayout);
}

std::vector<Frame> JoinsOf(Link& link) {
  return link.subnet.wire().Sent(
      [&](const Frame& frame) { return frame.port == &link.port && IsJoin(frame.packet); });
}

void ExpectOnLink(Link& link) {
  Expect("the interface is a full member of the broadcast group",
         link.AwaitMember(BroadcastAddress()));
  if (!Expect("it has a carrier", link.AwaitCarrier())) StopAfterFailure();
  Expect("its packets reach the peer", link.Reach(link.peer(), Family::kIpv4, kRecoveryTime));
  Expect("it answers ARP", link.Ask(link.peer(), Family::kIpv4));
}

void ExpectOffLink(Link& link) { Expect("the interface has no carrier", !link.AwaitCarrier(2s)); }

CONFORMANCE_TEST(ipoib_join, broadcast_group, Verifies(req::kIpoibJoinsBroadcast), IpoibNeeds()) {
  Link link(test, {.comes_up = false});
  ExpectOnLink(link);
}

CONFORMANCE_TEST(ipoib_join, link_local_scope_first, Verifies(req::kIpoibLocalScope),
                 IpoibNeeds()) {
  Link link(test, {.comes_up = false});
  Given("the interface joins a group", link.subnet.Poll([&] { return !JoinsOf(link).empty(); }));
  const Record join = JoinsOf(link)[0].packet.mad().Part(sa::kData, mc_member::kLayout);
  ExpectEqual("the scope is link-local", join.GetGid(mc_member::kMgid).prefix >> 48 & 0xF, 2);
}

// The interface may create the group, or wait for it.
CONFORMANCE_TEST(ipoib_join, group_created_later, Verifies(req::kIpoibRejoins, req::kIpoibCarrier),
                 IpoibNeeds()) {
  Link link(test, {.has_group = false, .comes_up = false});
  const bool carrier = link.AwaitCarrier(2s);
  Expect({req::kIpoibCarrier, "there is no carrier without the group"},
         !carrier || link.JoinStateIn(BroadcastAddress()) != 0);
  if (carrier) return;
  link.peer().JoinLink();
  ExpectOnLink(link);
}

CONFORMANCE_TEST(ipoib_join, lost_join_is_repeated, Verifies(req::kIpoibRejoins), IpoibNeeds()) {
  const auto lose_joins = [](Subnet& subnet) {
    subnet.control().Intercept(fabric::Stage::kLeavingSource,
                               [left = 2](const Port&, Packet& packet) mutable {
                                 return fabric::Fate{.drop = IsJoin(packet) && left-- > 0};
                               });
  };
  Link link(test, {.comes_up = false, .before_start = lose_joins});
  ExpectOnLink(link);
}

CONFORMANCE_TEST(ipoib_join, mtu_of_2044, Verifies(req::kIpoibMtu), IpoibNeeds()) {
  Link link(test);
  ExpectEqual("the MTU is 2044", link.interface().mtu(), 2044);
}

CONFORMANCE_TEST(ipoib_join, mtu_of_a_smaller_group, Verifies(req::kIpoibMtu), IpoibNeeds()) {
  Link link(test, {.mtu = Mtu::k1024, .comes_up = false});
  if (!link.AwaitCarrier(kPatience)) NotApplicable("the interface has no MTU below 2044");
  link.subnet.WaitFor([&] { return link.interface().mtu() == 1020; });
  ExpectEqual("the MTU is the group's less 4", link.interface().mtu(), 1020);
  link.Introduce(link.peer());
  link.ExpectCarried("a packet of that size is carried", link.peer(),
                     link.PacketTo(link.peer().ip(Family::kIpv4), 1020));
}

fabric::Topology WithSlowPort() {
  fabric::Topology topology = TwoSwitches(2);
  for (fabric::LinkPlan& cable : topology.links) {
    if (topology.nodes[cable.a.node].description == "host0") cable.rate = {Width::k1x, Speed::kSdr};
  }
  return topology;
}

CONFORMANCE_TEST(ipoib_join, slow_port_in_a_fast_group, Verifies(req::kIpoibCarrier),
                 IpoibNeeds()) {
  Link link(test, {.comes_up = false, .topology = WithSlowPort()});
  ExpectOffLink(link);
}

// IPv6 needs further groups, which must be created at the link's rate.
CONFORMANCE_TEST(ipoib_join, slow_port_in_a_slow_group, Verifies(req::kIpoibJoinsBroadcast),
                 IpoibNeeds()) {
  Link link(test, {.rate = kRateOf1xSdr, .comes_up = false, .topology = WithSlowPort()});
  ExpectOnLink(link);
  Expect("it joins its solicited-node group",
         link.AwaitMember(SolicitedNodeGroup(link.ip(Family::kIpv6))));
}

// `membership` is that of the port under test in the partition Red, or empty for none.
LinkPlan InRed(IpoibMode mode, const std::string& membership) {
  LinkPlan plan{.interface = {.mode = mode, .pkey = kRed}, .topology = TwoSwitches(2)};
  const auto guid = [&](const char* host) { return PlanOf(plan.topology, host).guid.value(); };
  plan.partitions +=
      fmt::format("\nBlue={:#x} : ALL=full ;\nRed={:#x} : SELF=full, {:#x}=full{} ;",
                  Limited(kBlue).value(), Limited(kRed).value(), guid("host1"),
                  membership.empty() ? "" : fmt::format(", {:#x}={}", guid("host0"), membership));
  return plan;
}

DERIVED_TESTS(ipoib_partitions) {
  for (const IpoibMode mode : kModes) {
    DeriveTest("ipoib_partition", "key_on_" + NameOf(mode) + "_packets",
               Verifies(req::kIpoibPartition), IpoibNeeds(), [mode](Scenario& test) {
                 Link link(test, InRed(mode, "full"));
                 link.Introduce(link.peer());
                 link.Introduce(link.peer(), Family::kIpv6);
                 for (const Message& message : link.peer().heard)
                   ExpectEqual("the P_Key is the partition's", message.envelope.pkey, kRed);
               });
  }
}

CONFORMANCE_TEST(ipoib_partition, limited_member, Verifies(req::kIpoibFullKey), IpoibNeeds()) {
  LinkPlan plan = InRed(IpoibMode::kDatagram, "limited");
  plan.interface.pkey = Limited(kRed);
  plan.comes_up = false;
  Link link(test, plan);
  ExpectOnLink(link);
}

CONFORMANCE_TEST(ipoib_partition, no_member, Verifies(req::kIpoibPartition), IpoibNeeds()) {
  LinkPlan plan = InRed(IpoibMode::kDatagram, "");
  plan.comes_up = false;
  Link link(test, plan);
  ExpectOffLink(link);
}

CONFORMANCE_TEST(ipoib_partition, other_partition_is_not_heard, Verifies(req::kIpoibPartition),
                 IpoibNeeds()) {
  Link link(test, InRed(IpoibMode::kDatagram, "full"));
  const Bytes stranger = link.PacketFrom(link.peer());
  for (const PKey key : {kBlue, kDefaultPKey}) {
    Envelope envelope = link.peer().To(link.Qp());
    envelope.pkey = key;
    link.peer().Send(envelope, Encapsulated(stranger));
  }
  Given("a later packet comes up", link.IsReached(link.peer(), link.ip(Family::kIpv4)));
  ExpectEqual("no packet of another partition comes up", link.TimesUp(stranger), 0);
}

// The tester's own memberships may have been lost too. A new group comes between, so that those
// that are created again get other MLIDs.
void ExpectBack(Link& link, const IpAddress& group) {
  link.subnet.AwaitUp();
  link.peer().JoinLink();
  link.peer().Join(Ip("239.9.9.9"));
  ExpectOnLink(link);
  Expect("it joins its other groups again", link.AwaitMember(group));
  link.peer().Join(group);
  Expect("their packets come up", link.IsReached(link.peer(), group));
  Expect("IPv6 packets reach the peer", link.Reach(link.peer(), Family::kIpv6, kRecoveryTime));
}

IpAddress SettleIn(Link& link) {
  IpAddress group = Ip("239.1.2.3");
  link.stack().Join(group);
  Given("the interface joins a group", link.AwaitMember(group));
  link.Introduce(link.peer());
  return group;
}

void FlapTheLink(Scenario& test, IpoibMode mode) {
  Link link(test, InMode(mode));
  const IpAddress group = SettleIn(link);
  link.subnet.control().LinkDown(link.port);
  Expect({req::kIpoibCarrier, "the carrier goes with the link"},
         link.subnet.WaitFor([&] { return !link.interface().carrier(); }));
  Given("the SA forgets the port",
        link.subnet.Poll([&] { return link.JoinStateIn(BroadcastAddress()) == 0; }));
  link.subnet.control().LinkUp(link.port);
  ExpectBack(link, group);
}

void ReplaceTheSm(Scenario& test, IpoibMode mode, bool moves_peer) {
  Link link(test, InMode(mode));
  const IpAddress group = SettleIn(link);
  link.subnet.StopSm(link.subnet.sm_port());
  if (moves_peer) link.peer().host.port().Set(port_info::kLid, 0x321);
  link.subnet.StartSm(link.subnet.sm_port(),
                      SmSettings().With(setting::kPartitions, LinkPlan().partitions));
  ExpectBack(link, group);
}

DERIVED_TESTS(ipoib_rejoining) {
  for (const IpoibMode mode : kModes) {
    const std::string in_mode = "_in_" + NameOf(mode) + "_mode";
    DeriveTest("ipoib_rejoin", "link_flap" + in_mode,
               Verifies(req::kIpoibRejoins, req::kIpoibCarrier), IpoibNeeds(),
               [=](Scenario& test) { FlapTheLink(test, mode); });
    DeriveTest("ipoib_rejoin", "new_sm" + in_mode, Verifies(req::kIpoibRejoins),
               IpoibNeeds(Ability::kSmLifeCycle),
               [=](Scenario& test) { ReplaceTheSm(test, mode, /*moves_peer=*/false); });
    DeriveTest("ipoib_rejoin", "peer_with_a_new_lid" + in_mode, Verifies(req::kIpoibRejoins),
               IpoibNeeds(Ability::kSmLifeCycle),
               [=](Scenario& test) { ReplaceTheSm(test, mode, /*moves_peer=*/true); });
    DeriveTest("ipoib_rejoin", "down_and_up" + in_mode, Verifies(req::kIpoibRejoins), IpoibNeeds(),
               [=](Scenario& test) {
                 Link link(test, InMode(mode));
                 const IpAddress group = SettleIn(link);
                 link.interface().SetUp(false);
                 link.subnet.WaitFor([&] { return !link.interface().carrier(); });
                 link.subnet.Watch(kQuietTime);
                 link.interface().SetUp(true);
                 ExpectBack(link, group);
               });
  }
}

CONFORMANCE_TEST(ipoib_join, leaves_when_down, Verifies(req::kIpoibLeavesWhenDown), IpoibNeeds()) {
  Link link(test);
  const IpAddress group = SettleIn(link);
  link.interface().SetUp(false);
  for (const IpAddress& left : {group, BroadcastAddress()})
    Expect("it leaves each group", link.subnet.Poll([&] { return link.JoinStateIn(left) == 0; }));
}

}  // namespace
}  // namespace ibconform::suites::ipoib
