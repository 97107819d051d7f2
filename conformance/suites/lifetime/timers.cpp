// An SM with its default timers, left to itself for a long time.
#include "conformance/harness/tuning.h"
#include "conformance/rigs/multicast/groups.h"
#include "conformance/rigs/sa/features.h"
#include "conformance/spec/requirements/lifetime.h"
#include "conformance/spec/requirements/sm_states.h"
#include "conformance/suites/events/notices.h"
#include "conformance/suites/events/subscriber.h"
#include "conformance/suites/lifetime/long_run.h"
#include "conformance/suites/sa/services.h"

namespace ibconform::suites {
namespace {

// No SM's default is known to be slower.
constexpr Duration kSlowestSweep = 5min;
// More than 2^32 microseconds, and than 256 sweeps of ten seconds.
constexpr Duration kLongIdle = 72min;

Check Endures(const char* what) { return {req::kIdleSubnetEndures, what}; }

void LoseAllTraps(Subnet& subnet) {
  subnet.control().Intercept(fabric::Stage::kLeavingSource, [](const Port& port, Packet& packet) {
    return fabric::Disposition{.drop = Frame{{}, &port, packet}.Is(Method::kTrap)};
  });
}

// Unlike a wait of the harness, this takes minutes for granted.
bool ComesAbout(Subnet& subnet, Duration within, const std::function<bool()>& condition) {
  for (const Instant end = subnet.now() + within; subnet.now() < end;) {
    if (subnet.WaitFor(condition, 1s)) return true;
  }
  return false;
}

CONFORMANCE_TEST(sm_idle, for_over_an_hour, Verifies(req::kIdleSubnetEndures), LongRun()) {
  Subnet& subnet = test.subnet();
  Host& host = subnet.host(0);
  const Subscriber subscriber(host, SubscriptionToAll());
  Register(host, Service(host.gid()));
  Records queries{Record(service_record::kLayout)};
  if (Advertises(host, sa_feature::kMulticast)) {
    CreateGroup(host);
    queries.push_back(OfGroup());
  }
  subnet.Watch(kSlowestSweep);
  const Instant start = subnet.now();
  const size_t heard = host.inbox().size();
  subnet.Watch(kLongIdle);

  ExpectEqual(Endures("nothing is set"), SetsSentBy(subnet, subnet.sm_port(), start), 0);
  ExpectEqual(Endures("nothing is reported"), host.inbox().size(), heard);
  for (const Record& query : queries)
    ExpectEqual(Endures("what a client has registered stays"), TableOf(host.sa(), query).size(), 1);
  subscriber.ExpectReport(Endures("a subscription still works"),
                          Raise(subnet, NoticeFrom(subnet.port("host1"))));
  LoseAllTraps(subnet);
  Port& rebooted = subnet.port("host1");
  subnet.control().Reboot(rebooted.node());
  Expect(Endures("a periodic sweep still finds a change"),
         ComesAbout(subnet, kSlowestSweep, [&] { return rebooted.state() == PortState::kActive; }));
}

// A standby may take a master whose count stands still for hung.
CONFORMANCE_TEST(sm_idle, act_count_rises, Verifies(req::kIdleSubnetEndures), LongRun()) {
  Subnet& subnet = test.subnet();
  const auto count = [&] {
    const std::optional<Record> info = SmInfoOf(subnet.host(0), subnet.sm_port());
    Given({req::kSmInfoIsTrue, "the SM gives its SMInfo"}, info.has_value());
    return info->Get<uint32_t>(sm_info::kActCount);
  };
  for (int i = 0; i < 3; ++i) {
    const uint32_t before = count();
    subnet.Watch(kSlowestSweep);
    ExpectThat(Endures("ActCount has risen"), static_cast<int32_t>(count() - before), Gt(0));
  }
}

// No trap tells that an agent answers again.
void ExpectFoundLater(Scenario& test, const char* name) {
  Subnet& subnet = test.subnet();
  Node& node = subnet.port(name).node();
  subnet.control().Silence(node);
  subnet.control().Reboot(node);
  subnet.Watch(10min);
  subnet.control().Silence(node, false);
  Expect(Endures("a periodic sweep finds the node"), ComesAbout(subnet, kSlowestSweep, [&] {
           return subnet.port("host1").state() == PortState::kActive;
         }));
}

CONFORMANCE_TEST(sm_idle, host_wakes_late, Verifies(req::kIdleSubnetEndures), LongRun()) {
  ExpectFoundLater(test, "host1");
}

CONFORMANCE_TEST(sm_idle, switch_wakes_late, Verifies(req::kIdleSubnetEndures), LongRun()) {
  ExpectFoundLater(test, "switch1");
}

SmSettings WithDefaultTimers() {
  return SmSettings().With(setting::kSmKey, kSharedSmKey).With(setting::kPriority, kTestedPriority);
}

// The master's ActCount passes 2^32 meanwhile.
CONFORMANCE_TEST(sm_idle, standby_for_over_an_hour,
                 Verifies(req::kStandbyTakesOver, req::kStandbyLeavesSubnetAlone), LongRun()) {
  Subnet& subnet = test.Start({.settings = WithDefaultTimers()});
  OtherSm master(subnet.host(0), 15, SmState::kStandby);
  master.polls = 0xFFFF'FFF0;
  GivenHandedOver(master);
  const Instant start = subnet.now();
  subnet.Watch(kLongIdle);
  ExpectEqual({req::kStandbyLeavesSubnetAlone, "it configures nothing"},
              SetsSentBy(subnet, subnet.sm_port(), start), 0);
  subnet.control().LinkDown(master.host().port());
  const auto has_taken_over = [&] {
    return subnet.sm_port().Owns(Lid(subnet.port("host1").Get(port_info::kMasterSmLid)));
  };
  Expect({req::kStandbyTakesOver, "the standby takes over"},
         ComesAbout(subnet, 15min, has_taken_over));
}

void ExpectTakeoverTime(Scenario& test, Duration interval, unsigned retries) {
  Subnet& subnet = test.Start({.settings = WithDefaultTimers()
                                               .With(setting::kPollMs, interval / 1ms)
                                               .With(setting::kPollRetries, retries)});
  OtherSm master(subnet.host(0), 15, SmState::kStandby);
  GivenHandedOver(master);
  const unsigned before = master.polls;
  subnet.Watch(10 * interval);
  ExpectThat({req::kPollsKeepTime, "the standby polls at its interval"}, master.polls - before,
             AllOf(Ge(9U), Le(11U)));

  subnet.control().LinkDown(master.host().port());
  const auto has_taken_over = [&] {
    return subnet.sm_port().Owns(Lid(subnet.port("host1").Get(port_info::kMasterSmLid)));
  };
  Expect({req::kPollsKeepTime, "it bears as many lost polls as it was told to"},
         !ComesAbout(subnet, (retries - 1) * interval, has_taken_over));
  Expect({req::kPollsKeepTime, "and then takes over"},
         ComesAbout(subnet, 4 * interval + 15s, has_taken_over));
}

CONFORMANCE_TEST(sm_idle, takeover_after_few_slow_polls, Verifies(req::kPollsKeepTime), LongRun()) {
  ExpectTakeoverTime(test, 70s, 2);
}

CONFORMANCE_TEST(sm_idle, takeover_after_many_quick_polls, Verifies(req::kPollsKeepTime),
                 LongRun()) {
  ExpectTakeoverTime(test, 3s, 20);
}

// Counters stop at their maximum, so a manager that does not clear them goes blind.
CONFORMANCE_TEST(sm_idle, counters_are_cleared_in_time, Verifies(req::kCountersAreKeptReadable),
                 LongRun()) {
  using fabric::Counter;
  Subnet& subnet = test.Start({.settings = RarelySweeping().With(setting::kCounterSeconds, 60)});
  const std::array ports{&subnet.port("host1"), subnet.port("host1").peer()};
  for (const auto& [counter, most] :
       {std::pair(Counter::kSymbolErrors, 0xFFFFU), std::pair(Counter::kLinkErrorRecoveries, 0xFFU),
        std::pair(Counter::kLinkDowned, 0xFFU), std::pair(Counter::kRcvErrors, 0xFFFFU),
        std::pair(Counter::kRcvRemotePhysicalErrors, 0xFFFFU),
        std::pair(Counter::kRcvSwitchRelayErrors, 0xFFFFU),
        std::pair(Counter::kXmitDiscards, 0xFFFFU),
        std::pair(Counter::kXmitConstraintErrors, 0xFFU),
        std::pair(Counter::kRcvConstraintErrors, 0xFFU),
        std::pair(Counter::kLocalLinkIntegrityErrors, 0xFU),
        std::pair(Counter::kExcessiveBufferOverruns, 0xFU),
        std::pair(Counter::kVl15Dropped, 0xFFFFU)}) {
    for (Port* port : ports) port->SetCounter(counter, most - 1);
    subnet.Watch(150s);
    for (const Port* port : ports)
      ExpectEqual({req::kCountersAreKeptReadable, "a counter that is nearly full is cleared"},
                  port->counter(counter), 0);
  }
}

}  // namespace
}  // namespace ibconform::suites
