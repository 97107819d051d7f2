// One port sends the same trap again and again.
#include <fmt/format.h>

#include "conformance/harness/tuning.h"
#include "conformance/spec/requirements/lifetime.h"
#include "conformance/suites/events/notices.h"
#include "conformance/suites/events/subscriber.h"
#include "conformance/suites/lifetime/long_run.h"
#include "conformance/suites/sm/shapes.h"

namespace ibconform::suites {
namespace {

// An SM that has grown deaf to a trap has had time to hear it again.
constexpr Duration kTimeToForgive = 5min;

void Storm(Subnet& subnet, const Record& notice, unsigned count) {
  for (unsigned i = 0; i < count; ++i) {
    Raise(subnet, notice);
    subnet.Watch(100ms);
  }
}

Record ErrorsAt(const Port& port, Trap trap = Trap::kLinkIntegrity) {
  const Record details =
      Record(trap129::kLayout).Set(trap129::kLid, port.lid()).Set(trap129::kPort, port.number());
  return NoticeFrom(port.end_port(), trap).With(notice::kDetails, details);
}

Check Weathers(const char* what) { return {req::kStormsAreWeathered, what}; }

// No periodic sweep stands in for a trap that is ignored.
void ExpectStormWeathered(Scenario& test, const char* issuer, Trap trap) {
  Subnet& subnet = test.Start({.settings = RarelySweeping()});
  const bool is_error = trap >= Trap::kLinkIntegrity && trap <= Trap::kFlowControlWatchdog;
  const Port& port = subnet.port(issuer);
  const Port& edge = port.node().is_switch() ? *subnet.port("host1").peer() : port;
  Storm(subnet, is_error ? ErrorsAt(edge, trap) : NoticeFrom(port, trap), 15);

  // Another source is heard at once.
  subnet.control().Reboot(subnet.port("host2").node());
  if (!ExpectConverged(req::kStormsAreWeathered, subnet.host(0))) return;

  subnet.Watch(kTimeToForgive);
  subnet.control().LinkDown(subnet.port("host1"));
  ExpectConverged(req::kStormsAreWeathered, subnet.host(0));
}

DERIVED_TESTS(storms) {
  for (const auto& [issuer, trap] :
       {std::pair("switch1", Trap::kLinkStateChanged), std::pair("switch1", Trap::kLinkIntegrity),
        std::pair("switch1", Trap::kBufferOverrun),
        std::pair("switch1", Trap::kFlowControlWatchdog),
        std::pair("switch1", Trap::kSwitchBadPKey), std::pair("host1", Trap::kLinkIntegrity),
        std::pair("host1", Trap::kLocalChanges), std::pair("host1", Trap::kBadMKey),
        std::pair("host1", Trap::kBadPKey)}) {
    DeriveTest(
        "sm_storm", fmt::format("of_trap_{}_from_{}", static_cast<unsigned>(trap), issuer),
        Verifies(req::kStormsAreWeathered), LongRun(),
        [name = issuer, which = trap](Scenario& test) { ExpectStormWeathered(test, name, which); });
  }
}

// The switch's traps may all be ignored, but its PortStateChange is not.
CONFORMANCE_TEST(sm_storm, hides_no_change, Verifies(req::kStormsAreWeathered), LongRun()) {
  Subnet& subnet = test.subnet();
  const Record notice = NoticeFrom(subnet.port("switch1"), Trap::kLinkStateChanged);
  Storm(subnet, notice, 15);
  subnet.control().Reboot(subnet.port("host1").node());
  for (int i = 0; i < 30 && subnet.port("host1").state() != PortState::kActive; ++i) {
    Raise(subnet, notice);
    subnet.Watch(1s);
  }
  Expect(Weathers("a change is found while the storm lasts"),
         subnet.port("host1").state() == PortState::kActive);
}

size_t DistinctReports(const Host& host, const Record& notice) {
  std::set<uint64_t> tids;
  for (const Arrival& report : ReportsOf(host, notice)) tids.insert(report.mad.Get(mad::kTid));
  return tids.size();
}

CONFORMANCE_TEST(sm_storm, reports_resume, Verifies(req::kStormsAreWeathered), LongRun()) {
  Subnet& subnet = test.subnet();
  const Subscriber subscriber(subnet.host(0), SubscriptionToAll());
  const Record notice = NoticeFrom(subnet.port("host1"));
  Storm(subnet, notice, 15);
  subscriber.ExpectReport(Weathers("another trap of that port is reported meanwhile"),
                          Raise(subnet, NoticeFrom(subnet.port("host1"), Trap::kLocalChanges)));
  subnet.Watch(kTimeToForgive);
  const size_t before = DistinctReports(subnet.host(0), notice);
  Raise(subnet, notice);
  Expect(Weathers("the trap is reported again afterwards"),
         subnet.Poll([&] { return DistinctReports(subnet.host(0), notice) > before; }));
}

CONFORMANCE_TEST(sm_storm, slow_repeats_are_none, Verifies(req::kStormsAreWeathered), LongRun()) {
  constexpr size_t kRepeats = 15;
  Subnet& subnet = test.Start({.settings = RarelySweeping()});
  const Subscriber subscriber(subnet.host(0), SubscriptionToAll());
  const Record notice = NoticeFrom(subnet.port("host1"));
  for (size_t i = 0; i < kRepeats; ++i) {
    Raise(subnet, notice);
    subnet.Watch(1min);
  }
  ExpectEqual(Weathers("a trap that comes once a minute is reported each time"),
              DistinctReports(subnet.host(0), notice), kRepeats);
}

// An SM may route around a link with errors. The traps are not awaited, since their way may be cut.
void ExpectRoutesOutlastErrors(Subnet& subnet, const Port& port) {
  for (int i = 0; i < 15; ++i) {
    subnet.control().RaiseTrap(port.end_port(), ErrorsAt(port));
    subnet.Watch(100ms);
  }
  Flaws flaws;
  model::AuditRoutes(ManagedSubnet(subnet.sm_port()), flaws);
  Expect(Weathers("each port can still be reached"), flaws.empty(),
         flaws.empty() ? "" : flaws.front().detail);
}

CONFORMANCE_TEST(sm_storm, on_the_only_trunk, Verifies(req::kStormsAreWeathered), LongRun()) {
  ExpectRoutesOutlastErrors(test.subnet(), test.subnet().port("switch1").node().port(1));
}

CONFORMANCE_TEST(sm_storm, on_one_of_two_uplinks, Verifies(req::kStormsAreWeathered), LongRun()) {
  Subnet& subnet = test.Start({Redundant()});
  ExpectRoutesOutlastErrors(subnet, SwitchPort(subnet, "leaf2", 1));
  subnet.Watch(kTimeToForgive);
  subnet.control().LinkDown(SwitchPort(subnet, "leaf2", 2));
  ExpectConverged(req::kStormsAreWeathered, subnet.host(0));
}

// The errors are on the link between switch1 and host1.
Port& StormOfErrors(Subnet& subnet, unsigned count) {
  Port& edge = *subnet.port("host1").peer();
  Storm(subnet, ErrorsAt(edge), count);
  return edge;
}

SmSettings Intolerant() { return SmSettings().With(setting::kDisableNoisyPorts, 1); }

CONFORMANCE_TEST(sm_storm, disables_no_port_unasked, Verifies(req::kStormsAreWeathered),
                 LongRun()) {
  Expect(Weathers("the link stays up"),
         StormOfErrors(test.subnet(), 300).state() == PortState::kActive);
}

CONFORMANCE_TEST(sm_storm, disables_its_port_if_asked, Verifies(req::kNoisyPortsAreDisabled),
                 LongRun()) {
  Subnet& subnet = test.Start({.settings = Intolerant().With(setting::kMKey, kSiteMKey)});
  Expect({req::kNoisyPortsAreDisabled, "a short storm is borne"},
         StormOfErrors(subnet, 100).state() == PortState::kActive);
  // The end nearer to the SM, or it could never be enabled again.
  ExpectField({req::kNoisyPortsAreDisabled, "after a long one the switch's port is Disabled"},
              StormOfErrors(subnet, 200).info(), port_info::kPhysicalState,
              PhysicalState::kDisabled);
  Expect({req::kNoisyPortsAreDisabled, "the switch's other link stays up"},
         subnet.port("switch1").node().port(1).state() == PortState::kActive);
}

}  // namespace
}  // namespace ibconform::suites
