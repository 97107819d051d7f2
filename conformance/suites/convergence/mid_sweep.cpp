// Something happens at each step of a sweep, and is not forgotten when that sweep is over.
#include <fmt/format.h>

#include "conformance/model/multicast_trees.h"
#include "conformance/model/qos.h"
#include "conformance/rigs/multicast/groups.h"
#include "conformance/rigs/sa/features.h"
#include "conformance/spec/requirements/convergence.h"
#include "conformance/spec/requirements/subscriptions.h"
#include "conformance/suites/convergence/site.h"
#include "conformance/suites/convergence/smp_kinds.h"
#include "conformance/suites/support/subscriptions.h"

namespace ibconform::suites {
namespace {

// The sweep is for switch1, which has rebooted. All that happens meanwhile is on switch0, with the
// even hosts. An occurrence may prepare, and then lets the sweep run up to its step.
using RunToStep = std::function<void()>;
struct Occurrence {
  const char* name;
  void (*play)(Subnet&, const RunToStep&);
};

void ExpectCaughtUp(Subnet& subnet) {
  ExpectConverged(req::kNothingIsLostMidSweep, subnet.host(0));
}

// An SA may hold a request back while its SM sweeps, or drop it.
void AskUntilDone(Host& host, Method method, const Record& record) {
  const auto ask = [&] {
    return std::pair(host.sa().address(), host.sa().Request(method, record));
  };
  Given({req::kNothingIsLostMidSweep, "the SA answers"}, host.Insist(ask, kTimeout).has_value());
}

void ExpectTree(Subnet& subnet, const Record& group, const std::vector<const Port*>& members) {
  ExpectInTheEnd(req::kNothingIsLostMidSweep, subnet, [&](const ManagedSubnet&, Flaws& flaws) {
    model::AuditTree(group.Get<Lid>(mc_member::kMlid), members, flaws);
  });
}

void HostArrives(Subnet& subnet, const RunToStep& run_to_step) {
  subnet.control().LinkDown(subnet.port("host2"));
  ExpectCaughtUp(subnet);
  run_to_step();
  subnet.control().LinkUp(subnet.port("host2"));
  ExpectCaughtUp(subnet);
}

void HostLeaves(Subnet& subnet, const RunToStep& run_to_step) {
  run_to_step();
  subnet.control().LinkDown(subnet.port("host2"));
  ExpectCaughtUp(subnet);
}

void HostReboots(Subnet& subnet, const RunToStep& run_to_step) {
  run_to_step();
  subnet.control().Reboot(subnet.port("host2").node());
  ExpectCaughtUp(subnet);
}

void HostIsRenamed(Subnet& subnet, const RunToStep& run_to_step) {
  run_to_step();
  subnet.control().SetDescription(subnet.port("host2").node(), "renamed");
  ExpectCaughtUp(subnet);
}

void HostJoins(Subnet& subnet, const RunToStep& run_to_step) {
  const Record group = CreateGroup(subnet.host(0));
  run_to_step();
  AskUntilDone(subnet.host(2), Method::kSet, Membership(TestMgid(), subnet.host(2).gid()));
  ExpectTree(subnet, group, {&subnet.port("host0"), &subnet.port("host2")});
}

void HostLeavesGroup(Subnet& subnet, const RunToStep& run_to_step) {
  const Record group = CreateGroup(subnet.host(0));
  JoinGroup(subnet.host(2));
  run_to_step();
  AskUntilDone(subnet.host(2), Method::kDelete, Membership(TestMgid(), subnet.host(2).gid()));
  ExpectTree(subnet, group, {&subnet.port("host0")});
}

void HostTakesAlias(Subnet& subnet, const RunToStep& run_to_step) {
  constexpr uint64_t kAlias = 0x0200'1BC0'0000'0A01;
  Host& host = subnet.host(2);
  Require(host, sa_feature::kAliasGuids);
  run_to_step();
  AskUntilDone(host, Method::kSet,
               Record(guid_record::kLayout)
                   .Set(guid_record::kLid, host.lid())
                   .Set(guid_record::kBlock, 0)
                   .Set(Inside(guid_record::kTable, guid_info::kGuids[1]), kAlias));
  Expect({req::kNothingIsLostMidSweep, "the port gets its alias"},
         subnet.Poll([&] { return host.port().guid(1) == kAlias; }));
}

void BetterSmStarts(Subnet& subnet, const RunToStep& run_to_step) {
  run_to_step();
  const OtherSm other(subnet.host(2), 15, SmState::kStandby);
  Expect({req::kNothingIsLostMidSweep, "the SM hands over"},
         subnet.WaitFor([&] { return !other.handovers.empty(); }));
}

constexpr std::array<Occurrence, 8> kOccurrences{{{"host_arrives", HostArrives},
                                                  {"host_leaves", HostLeaves},
                                                  {"host_reboots", HostReboots},
                                                  {"host_is_renamed", HostIsRenamed},
                                                  {"join", HostJoins},
                                                  {"leave", HostLeavesGroup},
                                                  {"alias", HostTakesAlias},
                                                  {"better_sm", BetterSmStarts}}};

void PlayMidSweep(Scenario& test, const Occurrence& occurrence, const SmpKind& step) {
  Subnet& subnet = test.Start({TwoSwitches(3), Patient()});
  Node& rebooted = subnet.port("switch1").node();
  // With a member behind it, the switch needs a multicast table.
  if (Advertises(subnet.host(0), sa_feature::kMulticast)) {
    CreateGroup(subnet.host(0), TestMgid(2));
    JoinGroup(subnet.host(1), TestMgid(2));
  }
  std::optional<HeldSmp> held;
  occurrence.play(subnet, [&] {
    subnet.AwaitSilence(20ms);
    subnet.control().Reboot(rebooted);
    held.emplace(subnet, rebooted, step).Await();
  });
}

// No trap tells of either change, so the switch's PortStateChange is all that the SM has.
CONFORMANCE_TEST(sm_midsweep, change_as_the_flag_is_cleared, Verifies(req::kNothingIsLostMidSweep),
                 SiteNeeds()) {
  Subnet& subnet =
      test.Start({.topology = TwoSwitches(4),
                  .settings = Patient().With(setting::kSweepSeconds, 3),
                  .prepare = [](Fabric& fabric) { fabric.LinkDown(fabric.FindEndPort("host3")); }});
  subnet.control().Intercept(fabric::Stage::kLeavingSource, [](const Port& port, Packet& packet) {
    return fabric::Disposition{.drop = Frame{{}, &port, packet}.Is(Method::kTrap)};
  });
  const HeldSmp clearing(subnet, subnet.port("switch1").node(), smp_kind::kSetSwitchInfo);
  subnet.control().LinkDown(subnet.port("host1"));
  clearing.Await();
  subnet.control().LinkUp(subnet.port("host3"));
  ExpectCaughtUp(subnet);
}

// The sweep goes on to activate the new link, which then looks as the SM has left it.
CONFORMANCE_TEST(sm_midsweep, switch_reboots_before_arming, Verifies(req::kNothingIsLostMidSweep),
                 SiteNeeds()) {
  Subnet& subnet =
      test.Start({.topology = TwoSwitches(4),
                  .settings = Patient().With(setting::kQos, 1),
                  .prepare = [](Fabric& fabric) { fabric.LinkDown(fabric.FindEndPort("host3")); }});
  Node& rebooted = subnet.port("switch1").node();
  const HeldSmp arming(subnet, subnet.port("host3").node(), smp_kind::kArm);
  subnet.control().Intercept(
      fabric::Stage::kReachingDestination, [&](const Port& port, Packet& packet) {
        return fabric::Disposition{
            .delay = &port.node() == &rebooted && smp_kind::kArm.Fits(packet) ? 50ms : 0ms};
      });
  subnet.control().LinkUp(subnet.port("host3"));
  arming.Await();
  subnet.control().Reboot(rebooted);
  ExpectCaughtUp(subnet);
  ExpectInTheEnd(req::kNothingIsLostMidSweep, subnet, model::AuditQos);
}

// The Set that arms the host gives it its LID back too, so it then looks as the SM has left it.
CONFORMANCE_TEST(sm_midsweep, host_reboots_before_arming, Verifies(req::kNothingIsLostMidSweep),
                 SiteNeeds()) {
  Subnet& subnet = test.Start({TwoSwitches(2), Patient().With(setting::kQos, 1)});
  Port& host = subnet.port("host1");
  const Node& its_switch = host.peer()->node();
  const HeldSmp arming(subnet, host.node(), smp_kind::kArm);
  subnet.control().Intercept(
      fabric::Stage::kReachingDestination, [&](const Port& port, Packet& packet) {
        return fabric::Disposition{
            .delay = &port.node() == &its_switch && smp_kind::kArm.Fits(packet) ? 50ms : 0ms};
      });
  subnet.control().Reboot(host.node());
  arming.Await();
  subnet.control().Reboot(host.node());
  ExpectCaughtUp(subnet);
  ExpectInTheEnd(req::kNothingIsLostMidSweep, subnet, model::AuditQos);
}

// A new SM finds the host in order, and its one Set of PortInfo there gives the LID back.
CONFORMANCE_TEST(sm_midsweep, host_reboots_under_a_new_sm, Verifies(req::kNothingIsLostMidSweep),
                 SiteNeeds()) {
  const SmSettings settings = Patient().With(setting::kQos, 1);
  Subnet& subnet = test.Start({TwoSwitches(2), settings});
  Node& host = subnet.port("host1").node();
  const HeldSmp held(subnet, host, smp_kind::kSetPortInfo);
  subnet.StartSm(subnet.sm_port(), settings);
  held.Await();
  subnet.control().Reboot(host);
  ExpectCaughtUp(subnet);
  ExpectInTheEnd(req::kNothingIsLostMidSweep, subnet, model::AuditQos);
}

// The SM has seen the subscriber without its LID, and then has another loss to tell it of.
CONFORMANCE_TEST(sm_midsweep, rebooted_host_leaves, Verifies(req::kNothingIsLostMidSweep),
                 SiteNeeds()) {
  Subnet& subnet = test.Start({TwoSwitches(4), Patient()});
  Host& subscriber = subnet.host(0);
  Given({req::kSubscriptionConfirmed, "the host subscribes"},
        subscriber.sa().Set(SubscriptionToAll()));
  const HeldSmp held(subnet, subnet.port("host1").node(), smp_kind::kGetNodeInfo);
  subnet.control().Reboot(subscriber.port().node());
  held.Await();
  subnet.control().LinkDown(subscriber.port());
  subnet.control().LinkDown(subnet.port("host2"));
  // A sweep that goes on waits for each answer of the two, and this SM is patient.
  const size_t ports = ManagedSubnet(subnet.sm_port()).end_ports.size();
  subnet.Poll(
      [&] {
        const Reply nodes = subnet.host(3).sa().GetTable(Record(node_record::kLayout));
        return nodes.ok() && nodes.records().size() == ports;
      },
      120s);
  ExpectConverged(req::kNothingIsLostMidSweep, subnet.host(3));
}

DERIVED_TESTS(mid_sweep) {
  using namespace smp_kind;  // NOLINT(google-build-using-namespace)
  for (const SmpKind* step :
       {&kGetNodeInfo, &kGetPortInfo, &kSetSwitchInfo, &kSetRoutes, &kSetTrees, &kActivate}) {
    for (const Occurrence& occurrence : kOccurrences) {
      DeriveTest("sm_midsweep", fmt::format("{}_at_{}", occurrence.name, step->name),
                 Verifies(req::kNothingIsLostMidSweep), SiteNeeds(),
                 [&occurrence, step](Scenario& test) { PlayMidSweep(test, occurrence, *step); });
    }
  }
}

}  // namespace
}  // namespace ibconform::suites
