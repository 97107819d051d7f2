// Becoming part of a link.
#include <fmt/format.h>

#include "conformance/rigs/ipoib/link.h"
#include "conformance/rigs/multicast/groups.h"
#include "conformance/spec/requirements/ipoib.h"
#include "conformance/spec/requirements/ipoib_driver.h"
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

void ExpectOffLink(Link& link) { Expect("the interface has no carrier", !link.AwaitCarrier(2s)); }

CONFORMANCE_TEST(ipoib_join, broadcast_group, Verifies(req::kIpoibJoinsBroadcast), IpoibNeeds()) {
  Link link(test, {.comes_up = false});
  link.ExpectOnLink();
}

CONFORMANCE_TEST(ipoib_join, link_local_scope_first, Verifies(req::kIpoibLocalScope),
                 IpoibNeeds()) {
  Link link(test, {.comes_up = false});
  Given({req::kIpoibJoinsBroadcast, "the interface joins a group"},
        link.subnet.Poll([&] { return !JoinsOf(link).empty(); }));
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
  link.ExpectOnLink(req::kIpoibRejoins);
}

CONFORMANCE_TEST(ipoib_join, lost_join_is_repeated, Verifies(req::kIpoibRejoins), IpoibNeeds()) {
  const auto lost = std::make_shared<unsigned>();
  const auto lose_joins = [lost](Subnet& subnet) {
    subnet.control().Intercept(fabric::Stage::kLeavingSource, [lost](const Port&, Packet& packet) {
      const bool drop = IsJoin(packet) && *lost < 2;
      *lost += drop;
      return fabric::Disposition{.drop = drop};
    });
  };
  Link link(test, {.comes_up = false, .before_start = lose_joins});
  link.ExpectOnLink(req::kIpoibRejoins);
  Given("two joins are lost", *lost == 2);
}

// The SA stays out of reach for longer than one request is repeated.
CONFORMANCE_TEST(ipoib_join, other_group_after_an_outage, Verifies(req::kIpoibRejoins),
                 IpoibNeeds(Ability::kVirtualTime)) {
  Link link(test);
  const size_t outage = link.subnet.control().Intercept(
      fabric::Stage::kLeavingSource,
      [](const Port&, Packet& packet) { return fabric::Disposition{.drop = IsJoin(packet)}; });
  link.stack().Join(Ip("239.1.2.3"));
  link.subnet.Watch(40s);
  Given("no join gets through", link.JoinStateIn(Ip("239.1.2.3")) == 0);
  link.subnet.control().StopIntercepting(outage);
  Expect("it joins once the SA answers", link.AwaitMember(Ip("239.1.2.3"), 3 * kRecoveryTime));
}

CONFORMANCE_TEST(ipoib_join, mtu_of_2044, Verifies(req::kIpoibMtu), IpoibNeeds()) {
  Link link(test);
  ExpectEqual("the MTU is 2044", link.interface().mtu(), 2044);
}

CONFORMANCE_TEST(ipoib_join, mtu_of_a_smaller_group, Verifies(req::kIpoibMtu), IpoibNeeds()) {
  Link link(test, {.mtu = Mtu::k1024, .comes_up = false});
  if (!link.AwaitCarrier(kTimeout)) NotApplicable("the interface has no MTU below 2044");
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
  link.ExpectOnLink();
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
  link.ExpectOnLink(req::kIpoibFullKey);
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
  Given({req::kIpoibDatagrams, "a later packet comes up"},
        link.IsReached(link.peer(), link.ip(Family::kIpv4)));
  ExpectEqual("no packet of another partition comes up", link.TimesUp(stranger), 0);
}

}  // namespace
}  // namespace ibconform::suites::ipoib
