// The settings that change what an SM does, and when.
#include "conformance/harness/tuning.h"
#include "conformance/rigs/multicast/groups.h"
#include "conformance/rigs/sa/features.h"
#include "conformance/spec/requirements/options.h"
#include "conformance/spec/requirements/sm_states.h"
#include "conformance/suites/convergence/site.h"
#include "conformance/suites/convergence/smp_kinds.h"
#include "conformance/suites/events/subscriber.h"
#include "conformance/suites/sa/services.h"
#include "conformance/suites/sm/shapes.h"
#include "conformance/suites/support/plans.h"

namespace ibconform::suites {
namespace {

Verifies ConductRule() { return Verifies(req::kConductSettingsApply); }
Check Obeys(const char* what) { return {req::kConductSettingsApply, what}; }
SmSettings Only(const Setting& flag) { return SmSettings().With(flag, 1); }

std::vector<Frame> SentOfKind(const Subnet& subnet, const SmpKind& kind, Instant since = {}) {
  return subnet.wire().Sent([&](const Frame& frame) { return kind.Fits(frame.packet); }, since);
}

CONFORMANCE_TEST(sm_conduct, reassign_lids, ConductRule(), SiteNeeds()) {
  fabric::Topology topology = TwoSwitches(3);
  PresetLids(topology);
  Subnet& subnet = test.Start({topology, Only(setting::kReassignLids)});
  ExpectConverged(req::kConductSettingsApply, subnet.host(0));
  Port& host = subnet.port("host1");
  Expect(Obeys("a port gets a new LID"), host.lid() != PlanOf(topology, "host1").lid);

  const Lid given = host.lid();
  subnet.control().LinkDown(subnet.port("host2"));
  ExpectConverged(req::kConductSettingsApply, subnet.host(0));
  ExpectEqual(Obeys("it keeps that in later sweeps"), host.lid(), given);
}

CONFORMANCE_TEST(sm_conduct, no_reregister, ConductRule(), SiteNeeds()) {
  Subnet& subnet = test.Start({.settings = Only(setting::kNoReregister)});
  subnet.control().Reboot(subnet.port("host1").node());
  ExpectConverged(req::kConductSettingsApply, subnet.host(0));
  for (const Frame& frame : SentOfKind(subnet, smp_kind::kSetPortInfo)) {
    ExpectField(Obeys("no port is told to reregister"),
                frame.packet.mad().Part(smp::kData, port_info::kLayout),
                port_info::kClientReregister, 0);
  }
}

CONFORMANCE_TEST(sm_conduct, no_multicast_routing, ConductRule(), SiteNeeds()) {
  Subnet& subnet = test.Start({.settings = Only(setting::kNoMulticastRouting)});
  for (const size_t i : {0, 1}) subnet.host(i).sa().Set(Creation(TestMgid(), subnet.host(i).gid()));
  subnet.control().Reboot(subnet.port("switch1").node());
  ExpectConverged(req::kConductSettingsApply, subnet.host(0));
  Expect(Obeys("no multicast table is set"), SentOfKind(subnet, smp_kind::kSetTrees).empty());
}

void ExpectTopLeftAlone(Subnet& subnet) {
  CreateGroup(subnet.host(0));
  JoinGroup(subnet.host(1));
  subnet.AwaitQuiet();
  ExpectField(Obeys("MulticastFDBTop is left alone"), subnet.port("switch1").node().switch_info(),
              switch_info::kMulticastFdbTop, 0);
}

CONFORMANCE_TEST(sm_conduct, no_multicast_top, ConductRule(), SiteNeeds()) {
  ExpectTopLeftAlone(test.Start({.settings = Only(setting::kNoMulticastTop)}));
}

CONFORMANCE_TEST(sm_conduct, no_multicast_top_without_the_capability, ConductRule(), SiteNeeds()) {
  ExpectTopLeftAlone(test.Start({.prepare = [](Fabric& fabric) {
    fabric.SetCapability(fabric.FindEndPort("switch1"), capability::kMulticastFdbTop, false);
  }}));
}

CONFORMANCE_TEST(sm_conduct, ignore_other_sms, ConductRule(), SeveralSms()) {
  Subnet& subnet = test.Start({.start_sm = false});
  const OtherSm other(subnet.host(1), 15, SmState::kMaster);
  subnet.StartSm(subnet.sm_port(), Sociable(Only(setting::kIgnoreOtherSms)));
  ExpectConverged(req::kConductSettingsApply, subnet.host(0));
  Expect(Obeys("the SM does not hand over"), other.handovers.empty());
}

CONFORMANCE_TEST(sm_conduct, start_not_active, ConductRule(), SeveralSms()) {
  Subnet& subnet = test.Start({.start_sm = false});
  subnet.StartSm(subnet.sm_port(), Sociable(Only(setting::kStartNotActive)));
  subnet.Watch(3s);
  ExpectEqual(Obeys("the SM configures nothing"), SetsSentBy(subnet, subnet.sm_port()), 0);
  subnet.StopSm(subnet.sm_port());
}

CONFORMANCE_TEST(sm_conduct, no_sweep_on_trap, ConductRule(), SiteNeeds()) {
  Subnet& subnet =
      test.Start({.settings = Only(setting::kNoSweepOnTrap).With(setting::kSweepSeconds, 4)});
  subnet.AwaitQuiet();
  Port& host = subnet.port("host1");
  subnet.control().Reboot(host.node());
  subnet.Watch(1s);
  Expect(Obeys("a trap starts no sweep"), host.state() == PortState::kInit);
  Expect(Obeys("it is repressed all the same"),
         !subnet.control().HasUnrepressedTraps(subnet.port("switch1")));
  ExpectConverged(req::kConductSettingsApply, subnet.host(0));
}

CONFORMANCE_TEST(sm_conduct, full_sweeps, ConductRule(), SiteNeeds()) {
  Subnet& subnet = test.Start({.settings = WithShortTimeouts(Only(setting::kFullSweeps))});
  subnet.AwaitQuiet();
  subnet.port("host1").Set(port_info::kGidPrefix, kSitePrefix);
  ExpectConverged(req::kConductSettingsApply, subnet.host(0));
}

size_t SubscriptionsOf(Host& asker, const Gid& subscriber) {
  return TableOf(asker.trusted_sa(),
                 Record(inform_record::kLayout).Set(inform_record::kSubscriberGid, subscriber))
      .size();
}

CONFORMANCE_TEST(sm_conduct, drop_subscriptions_of_a_lost_port, ConductRule(), SiteNeeds()) {
  Subnet& subnet = test.Start({.settings = Only(setting::kDropSubscriptions)});
  const Subscriber stays(subnet.host(0), Subscription(Trap::kLocalChanges));
  const Subscriber goes(subnet.host(1), Subscription(Trap::kLocalChanges));
  goes.Subscribe(Subscription(Trap::kGroupCreated));
  subnet.control().LinkDown(subnet.port("host1"));
  ExpectConverged(req::kConductSettingsApply, subnet.host(0));
  subnet.control().LinkUp(subnet.port("host1"));
  ExpectConverged(req::kConductSettingsApply, subnet.host(0));
  ExpectEqual(Obeys("the lost port's subscriptions are gone"),
              SubscriptionsOf(subnet.host(0), subnet.host(1).gid()), 0);
  ExpectEqual(Obeys("another port's stays"), SubscriptionsOf(subnet.host(0), subnet.host(0).gid()),
              1);
}

CONFORMANCE_TEST(sm_conduct, drop_subscriptions_in_standby, ConductRule(), SeveralSms()) {
  Subnet& subnet = test.Start({.settings = Sociable(Only(setting::kDropSubscriptions))});
  Host& client = subnet.host(1);
  const Subscriber subscriber(client, Subscription(Trap::kLocalChanges));
  Register(client, Service(client.gid()));
  OtherSm master(subnet.host(0), 15, SmState::kStandby);
  GivenHandedOver(master);
  GivenHandedBack(master);
  ExpectConverged(req::kConductSettingsApply, client);
  ExpectEqual(Obeys("the subscriptions are gone"), SubscriptionsOf(client, client.gid()), 0);
  Expect(Obeys("the services are gone"),
         TableOf(client.sa(), Record(service_record::kLayout)).empty());
}

// The first request that a silent node gets, and its repeats.
void ExpectRepeats(Scenario& test, Duration timeout, unsigned retries) {
  Subnet& subnet = test.Start(
      {.settings =
           SmSettings().With(setting::kTimeoutMs, timeout / 1ms).With(setting::kRetries, retries)});
  Port& silent = subnet.port("host1");
  subnet.AwaitQuiet();
  const Instant start = subnet.now();
  subnet.control().Silence(silent.node());
  subnet.control().Reboot(silent.node());
  const std::deque<Frame>& arrived = subnet.wire().arrived();
  Given({req::kConductSettingsApply, "the SM asks the node"}, subnet.WaitFor([&] {
    return arrived.back().port == &silent && arrived.back().at > start;
  }));
  const Record first = arrived.back().packet.mad();
  subnet.Watch((retries + 2) * timeout);

  std::vector<Instant> times;
  for (const Frame& frame : arrived) {
    if (frame.port == &silent && frame.packet.mad().SameIn(first, mad::kTid))
      times.push_back(frame.at);
  }
  if (times.size() == 1 && retries > 0) NotApplicable("this SM repeats a request with a new TID");
  ExpectEqual(Obeys("a request is repeated as often as configured"), times.size() - 1, retries);
  for (size_t i = 1; i < times.size(); ++i) {
    ExpectThat(Obeys("each repeat waits for the timeout"),
               (times[i] - times[i - 1]) * 100 / timeout, AllOf(Ge(90), Le(200)));
  }
}

CONFORMANCE_TEST(sm_conduct, short_timeout_many_retries, ConductRule(), SmOnFabric()) {
  ExpectRepeats(test, 300ms, 6);
}

CONFORMANCE_TEST(sm_conduct, long_timeout_one_retry, ConductRule(), SmOnFabric()) {
  ExpectRepeats(test, 1200ms, 1);
}

// Logging has code for each attribute, which runs only when somebody is already in trouble.
CONFORMANCE_TEST(sm_conduct, verbose, ConductRule(), SiteNeeds()) {
  Site site(test, SmPlace::kHost, Only(setting::kVerbose));
  Host& host = site.host("host1");
  const Subscriber subscriber(host, SubscriptionToAll());
  host.sa().Delete(Register(host, Service(host.gid())));
  if (Advertises(host, sa_feature::kMulticast)) LeaveGroup(host);
  for (const Layout* layout :
       {&class_port_info::kLayout, &service_record::kLayout, &guid_record::kLayout,
        &inform_record::kLayout, &sm_record::kLayout, &mc_member::kLayout,
        &vl_arbitration_record::kLayout, &sl_to_vl_record::kLayout}) {
    Expect(Obeys("each query is answered"), host.trusted_sa().GetTable(Record(*layout)).answered());
  }
  subscriber.Cancel(SubscriptionToAll());
  site.fabric().LinkDown(site.port("host3"));
  site.ExpectInOrder(req::kConductSettingsApply);
}

}  // namespace
}  // namespace ibconform::suites
