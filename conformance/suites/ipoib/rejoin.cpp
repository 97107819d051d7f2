// Staying part of a link while the port, the SM or the interface itself comes and goes.
#include <fmt/format.h>

#include "conformance/rigs/ipoib/link.h"
#include "conformance/spec/requirements/ipoib.h"
#include "conformance/spec/requirements/ipoib_driver.h"
#include "conformance/spec/requirements/mad_routes.h"
#include "conformance/suites/support/plans.h"

namespace ibconform::suites::ipoib {
namespace {

// The tester's own memberships may have been lost too. A new group comes between, so that those
// that are created again get other MLIDs.
void ExpectBack(Link& link, const IpAddress& group) {
  link.subnet.AwaitUp();
  link.peer().JoinLink();
  link.peer().Join(Ip("239.9.9.9"));
  link.ExpectOnLink(req::kIpoibRejoins);
  Expect({req::kIpoibRejoins, "it joins its other groups again"}, link.AwaitMember(group));
  link.peer().Join(group);
  Expect({req::kIpoibRejoins, "their packets come up"}, link.IsReached(link.peer(), group));
  Expect({req::kIpoibRejoins, "IPv6 packets reach the peer"},
         link.Reach(link.peer(), Family::kIpv6, kRecoveryTime));
}

IpAddress SettleIn(Link& link) {
  IpAddress group = Ip("239.1.2.3");
  link.stack().Join(group);
  Given({req::kIpoibListens, "the interface joins a group"}, link.AwaitMember(group));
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
  if (moves_peer) link.peer().host.port().Set(port_info::kLid, 0x321);
  link.ReplaceSm();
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

CONFORMANCE_TEST(ipoib_rejoin, new_sm_with_another_prefix,
                 Verifies(req::kIpoibRejoins, req::kIpoibPortGid),
                 IpoibNeeds(Ability::kSmLifeCycle)) {
  Link link(test);
  const IpAddress group = SettleIn(link);
  link.subnet.control().LinkDown(link.port);
  link.ReplaceSm(SmSettings().With(setting::kSubnetPrefix, 0xFEC0'0000'0000'1234));
  link.subnet.control().LinkUp(link.port);
  ExpectBack(link, group);
  ExpectField({req::kIpoibPortGid, "the GID is the port's"}, link.Address(), ipoib_address::kGid,
              link.port.gid());
}

// The groups that the interface creates again must be like the new broadcast group.
CONFORMANCE_TEST(ipoib_rejoin, new_sm_with_another_broadcast_group, Verifies(req::kIpoibRejoins),
                 IpoibNeeds(Ability::kSmLifeCycle)) {
  Link link(test);
  const IpAddress group = SettleIn(link);
  // OpenSM takes a partition's SL only with QoS on.
  link.ReplaceSm(
      SmSettings()
          .With(setting::kQos, 1)
          .With(setting::kQos, 1)
          .With(setting::kPartitions, "Default=0x7fff, ipoib, Q_Key=0x80007777, sl=5: ALL=full;"));
  ExpectBack(link, group);
  const auto has_new_sl = [&] {
    const Message* message = link.Reach(link.peer());
    return message && message->envelope.sl == 5;
  };
  Expect("its packets take the new SM's path", link.subnet.Poll(has_new_sl, kRecoveryTime));
}

CONFORMANCE_TEST(ipoib_rejoin, nothing_passes_while_down, Verifies(req::kIpoibSilentWhenDown),
                 IpoibNeeds()) {
  Link link(test, {.needs_ethernet = true});
  link.Introduce(link.peer());
  link.interface().SetUp(false);
  Expect("the interface has no carrier",
         link.subnet.WaitFor([&] { return !link.interface().carrier(); }));
  Expect("no packet goes out", !link.Reach(link.peer(), Family::kIpv4, 500ms));
  Expect("no packet comes up", !link.IsReached(link.peer(), link.ip(Family::kIpv4), 500ms));
}

CONFORMANCE_TEST(ipoib_join, unsubscribes_when_down, Verifies(req::kIpoibLeavesWhenDown),
                 IpoibNeeds()) {
  Link link(test);
  if (!link.subnet.Poll([&] { return link.IsSubscribed(); }, 500ms))
    NotApplicable("the interface subscribes to nothing");
  link.interface().SetUp(false);
  Expect("it cancels its subscriptions", link.subnet.Poll([&] { return !link.IsSubscribed(); }));
}

// The old SM's port stays, but no SA answers there any more.
CONFORMANCE_TEST(ipoib_rejoin, new_sm_on_another_port, Verifies(req::kIpoibRejoins),
                 IpoibNeeds(Ability::kSmLifeCycle)) {
  Link link(test, {.topology = TwoSwitches(3)});
  const IpAddress group = SettleIn(link);
  link.subnet.StopSm(link.subnet.sm_port());
  link.subnet.StartSm(link.subnet.port("host2"),
                      SmSettings().With(setting::kPartitions, LinkPlan().partitions));
  ExpectBack(link, group);
}

CONFORMANCE_TEST(ipoib_rejoin, new_sm_with_another_sl_and_lid,
                 Verifies(req::kIpoibAsksOnTheSmsSl, req::kIpoibRejoins),
                 IpoibNeeds(Ability::kSmLifeCycle)) {
  constexpr uint8_t kSmsSl = 2;
  constexpr Lid kNewLid{0x321};
  Link link(test);
  link.Introduce(link.peer());
  link.subnet.StopSm(link.subnet.sm_port());
  const SmpClient port = link.peer().host.smp(link.port.lid());
  const Record info = Given("the port gives its PortInfo", port.Get(port_info::kLayout)).record();
  // The answer comes from a LID that the tester does not expect.
  port.Set(info.With(port_info::kLid, kNewLid)
               .With(port_info::kPortState, PortState::kNoChange)
               .With(port_info::kPhysicalState, PhysicalState::kNoChange));
  Given("the port takes another LID", link.port.lid() == kNewLid);
  link.subnet.StartSm(
      link.subnet.sm_port(),
      SmSettings().With(setting::kPartitions, LinkPlan().partitions).With(setting::kSmSl, kSmsSl));
  link.AwaitRejoined();
  link.ExpectOnLink(req::kIpoibRejoins);

  const Instant settled = link.subnet.now();
  link.stack().Join(SomeGroup());
  Given({req::kIpoibListens, "the interface joins a group"}, link.AwaitMember(SomeGroup()));
  Given("it has asked the SA for that", !link.SaRequests(settled).empty());
  for (const Frame& request : link.SaRequests(settled))
    ExpectEqual({req::kIpoibAsksOnTheSmsSl, "it asks on the new SM's SL"},
                request.packet.envelope().sl, kSmsSl);
}

// What the old SA has granted, the new one does not know.
CONFORMANCE_TEST(ipoib_rejoin, late_answer_of_the_old_sm, Verifies(req::kIpoibRejoins),
                 IpoibNeeds(Ability::kSmLifeCycle)) {
  Link link(test);
  link.Introduce(link.peer());
  const IpAddress group = Ip("239.1.2.3");
  bool is_held = false;
  link.subnet.control().Intercept(fabric::Stage::kLeavingSource, [&](const Port& from,
                                                                     Packet& packet) {
    const bool grants = !is_held && link.port.Owns(packet.destination()) &&
                        Frame{{}, &from, packet}.Is(Method::kGetResp, mc_member::kLayout) &&
                        packet.mad().Part(sa::kData, mc_member::kLayout).GetGid(mc_member::kMgid) ==
                            link.Mgid(group);
    is_held |= grants;
    return fabric::Disposition{.delay = grants ? 500ms : 0s};
  });
  link.stack().Join(group);
  Given({req::kIpoibListens, "the interface joins a group"},
        link.subnet.WaitFor([&] { return is_held; }));
  link.ReplaceSm();
  ExpectBack(link, group);
}

// A newcomer takes the peer's LID while that is away. The SM tells the interface nothing of it.
void FollowsPeer(Scenario& test, IpoibMode mode) {
  fabric::Topology topology = TwoSwitches(3);
  topology.AddHost("newcomer");
  Link link(test, {.interface = {.mode = mode}, .topology = topology});
  link.Introduce(link.peer());
  Fabric& fabric = link.subnet.control();
  Port& moved = link.peer().host.port();
  const Lid old = moved.lid();
  fabric.LinkDown(moved);
  link.subnet.AwaitQuiet();
  link.subnet.port("newcomer").Set(port_info::kLid, old);
  fabric.Connect(link.subnet.port("newcomer"), link.subnet.port("switch0").node().port(8));
  link.subnet.AwaitUp();
  fabric.LinkUp(moved);
  link.AwaitRejoined();
  Given("the peer has another LID", moved.lid() != old);
  for (Connection& connection : link.peer().connector.connections) connection.open = false;

  if (!Expect("it answers ARP", link.Ask(link.peer(), Family::kIpv4))) return;
  Expect("its packets reach the peer", link.Reach(link.peer(), Family::kIpv4, kRecoveryTime));
}

DERIVED_TESTS(ipoib_moving_peers) {
  for (const IpoibMode mode : kModes) {
    DeriveTest("ipoib_rejoin", "peer_moves_alone_in_" + NameOf(mode) + "_mode",
               Verifies(req::kIpoibFollowsPeers), IpoibNeeds(),
               [=](Scenario& test) { FollowsPeer(test, mode); });
  }
}

CONFORMANCE_TEST(ipoib_rejoin, partition_goes_and_returns,
                 Verifies(req::kIpoibRejoins, req::kIpoibCarrier),
                 IpoibNeeds(Ability::kSmLifeCycle)) {
  const std::string red =
      fmt::format("{} Red={:#x}: ALL=full;", LinkPlan().partitions, Limited(kRed).value());
  Link link(test, {.interface = {.pkey = kRed}, .partitions = red});
  const IpAddress group = SettleIn(link);
  link.ReplaceSm(SmSettings().With(setting::kPartitions, LinkPlan().partitions));
  Expect({req::kIpoibCarrier, "the carrier goes with the key"},
         link.subnet.WaitFor([&] { return !link.interface().carrier(); }, kRecoveryTime));
  link.subnet.AwaitUp();
  link.ReplaceSm();
  ExpectBack(link, group);
}

}  // namespace
}  // namespace ibconform::suites::ipoib
