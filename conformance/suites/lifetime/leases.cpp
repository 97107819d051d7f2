// Leases of services and of M_Keys, at the lengths that are really used.
#include <fmt/format.h>

#include "conformance/spec/requirements/lifetime.h"
#include "conformance/spec/requirements/services.h"
#include "conformance/suites/lifetime/long_run.h"
#include "conformance/suites/sa/services.h"
#include "conformance/suites/support/tables.h"

namespace ibconform::suites {
namespace {

// An SA may count whole seconds, and look at its leases only now and then.
constexpr Duration kEarliest = 2s;
constexpr Duration kLatest = 60s;

Record Leased(Host& host, uint8_t number, uint64_t seconds) {
  return Register(host, Service(host.gid(), number).With(service_record::kLease, seconds));
}

bool IsListed(Host& host, const Record& service) {
  const Record query = Record(service_record::kLayout).WithFieldOf(service, service_record::kId);
  return !TableOf(host.sa(), query).empty();
}

void WatchUntil(Subnet& subnet, Instant end) {
  if (end > subnet.now()) subnet.Watch(end - subnet.now());
}

// The SA took the Set at some time between these two.
struct Lease {
  Lease(Host& owner, uint8_t number, std::chrono::seconds length)
      : host(owner),
        earliest(owner.subnet().now() + length - kEarliest),
        service(Leased(owner, number, length.count())),
        latest(owner.subnet().now() + length + kLatest) {}

  void ExpectToLast() const {
    WatchUntil(host.subnet(), earliest);
    Expect({req::kServiceLease, "the service stays until its lease ends"}, IsListed(host, service));
  }
  void ExpectToEnd() const {
    WatchUntil(host.subnet(), latest);
    Expect({req::kServiceLease, "it is gone soon afterwards"}, !IsListed(host, service));
  }

  Host& host;
  Instant earliest;
  Record service;
  Instant latest;
};

// Past what fits into 8 and 16 bits of seconds, and into 32 bits of microseconds.
DERIVED_TESTS(lease_lengths) {
  for (const std::chrono::seconds length : {30s, 300s, 4400s, 66'000s}) {
    DeriveTest("sa_lease", fmt::format("of_{}_seconds", length.count()),
               Verifies(req::kServiceLease), LongRun(), [length](Scenario& test) {
                 const Lease lease(test.Start({.settings = RarelySweeping()}).host(0), 1, length);
                 lease.ExpectToLast();
                 lease.ExpectToEnd();
               });
  }
}

// Each of these is a short time if it is cut to 32 bits of milliseconds, or taken as signed.
CONFORMANCE_TEST(sa_lease, of_years, Verifies(req::kServiceLease), LongRun()) {
  Host& host = test.Start({.settings = RarelySweeping()}).host(0);
  Records services;
  for (const uint64_t seconds : {4'294'968U, 0x8000'0001U, 0xFFFF'FFFEU, kEndlessLease})
    services.push_back(Leased(host, services.size() + 1, seconds));
  test.subnet().Watch(2h);
  for (const Record& service : services)
    Expect({req::kServiceLease, "the service stays until its lease ends"}, IsListed(host, service));
}

CONFORMANCE_TEST(sa_lease, several_at_once, Verifies(req::kServiceLease), LongRun()) {
  Host& host = test.host(0);
  const Lease longest(host, 1, 600s);
  const Lease shortest(host, 2, 100s);
  const Lease middle(host, 3, 300s);
  for (const Lease* lease : {&shortest, &middle, &longest}) {
    lease->ExpectToLast();
    lease->ExpectToEnd();
  }
  const Lease after_all_have_ended(host, 4, 100s);
  after_all_have_ended.ExpectToLast();
  after_all_have_ended.ExpectToEnd();
}

// Each registration may wake the SA's timer, which must not wear down the other leases.
CONFORMANCE_TEST(sa_lease, beside_busy_clients, Verifies(req::kServiceLease), LongRun()) {
  Host& host = test.host(0);
  const Lease lease(host, 1, 120s);
  for (const Instant start = test.subnet().now(); test.subnet().now() - start < 28s;) {
    Leased(test.host(1), 2, 1);
    test.subnet().Watch(700ms);
  }
  lease.ExpectToLast();
  lease.ExpectToEnd();
}

void ExpectLeaseReplaced(Scenario& test, uint64_t first, std::chrono::seconds second) {
  Host& host = test.host(0);
  Leased(host, 1, first);
  test.subnet().Watch(90s);
  const Lease lease(host, 1, second);
  lease.ExpectToLast();
  lease.ExpectToEnd();
}

CONFORMANCE_TEST(sa_lease, renewed, Verifies(req::kServiceLease), LongRun()) {
  ExpectLeaseReplaced(test, 120, 120s);
}

CONFORMANCE_TEST(sa_lease, shortened, Verifies(req::kServiceLease), LongRun()) {
  ExpectLeaseReplaced(test, 3600, 30s);
}

CONFORMANCE_TEST(sa_lease, given_to_an_endless_service, Verifies(req::kServiceLease), LongRun()) {
  ExpectLeaseReplaced(test, kEndlessLease, 30s);
}

CONFORMANCE_TEST(sa_lease, made_endless, Verifies(req::kServiceLease), LongRun()) {
  Host& host = test.host(0);
  Leased(host, 1, 60);
  const Record service = Leased(host, 1, kEndlessLease);
  test.subnet().Watch(10min);
  Expect({req::kServiceLease, "the service stays until its lease ends"}, IsListed(host, service));
}

constexpr std::chrono::seconds kMKeyLease = 60s;

SmSettings WithMKeyLease(const SmSettings& settings = {}) {
  return settings.With(setting::kMKey, kSiteMKey)
      .With(setting::kMKeyProtection, 2)
      .With(setting::kMKeyLease, kMKeyLease.count());
}

// A wrong key starts the port's lease. Unless the SM shows itself in time, the port opens.
void ExpectLeaseRenewed(Scenario& test, const char* victim, bool loses_traps,
                        const SmSettings& settings = {}) {
  Subnet& subnet = test.Start({.settings = WithMKeyLease(settings)});
  subnet.control().Intercept(fabric::Stage::kLeavingSource, [=](const Port& port, Packet& packet) {
    return fabric::Disposition{.drop = loses_traps && Frame{{}, &port, packet}.Is(Method::kTrap)};
  });
  const Port& port = subnet.port(victim);
  const SmpClient intruder = subnet.host(0).smp(port.lid());
  subnet.AwaitQuiet();
  intruder.Try(intruder.Request(Method::kGet, Record(node_info::kLayout)), node_info::kLayout);
  Given({req::kMKeyLeaseIsRenewed, "the port sees a wrong key"},
        port.Get(port_info::kMKeyViolations) > 0);
  const auto is_open = [&] { return port.Get(port_info::kMKeyProtectBits) != 2; };
  bool has_opened = false;
  for (const Instant end = subnet.now() + 2 * kMKeyLease; !has_opened && subnet.now() < end;)
    has_opened = subnet.WaitFor(is_open, 1s);
  Expect({req::kMKeyLeaseIsRenewed, "the port stays protected"}, !has_opened);
}

CONFORMANCE_TEST(sm_lease, of_a_host, Verifies(req::kMKeyLeaseIsRenewed), LongRun()) {
  ExpectLeaseRenewed(test, "host1", false);
}

CONFORMANCE_TEST(sm_lease, of_a_switch_whose_traps_are_lost, Verifies(req::kMKeyLeaseIsRenewed),
                 LongRun()) {
  ExpectLeaseRenewed(test, "switch1", true);
}

CONFORMANCE_TEST(sm_lease, with_no_periodic_sweeps, Verifies(req::kMKeyLeaseIsRenewed), LongRun()) {
  ExpectLeaseRenewed(test, "switch1", true, SmSettings().With(setting::kSweepSeconds, 0));
}

// Its SM has died, and taken the key with it.
void ExpectTakenWhenLeaseEnds(Scenario& test, const char* node) {
  Subnet& subnet = test.Start({.prepare =
                                   [&](Fabric& fabric) {
                                     Port& port = fabric.FindEndPort(node);
                                     port.Set(port_info::kMKey, 0xF0E1);
                                     port.Set(port_info::kMKeyProtectBits, 2);
                                     port.Set(port_info::kMKeyLeasePeriod, kMKeyLease.count());
                                   },
                               .start_sm = false});
  subnet.StartSm(subnet.sm_port(), WithMKeyLease());
  subnet.Watch(kMKeyLease + 30s);
  ExpectConverged(req::kLapsedPortsAreTaken, subnet.host(0));
  ExpectEqual({req::kLapsedPortsAreTaken, "the port has the SM's key"},
              subnet.port(node).Get(port_info::kMKey), kSiteMKey);
}

CONFORMANCE_TEST(sm_lease, of_a_foreign_host_ends, Verifies(req::kLapsedPortsAreTaken), LongRun()) {
  ExpectTakenWhenLeaseEnds(test, "host1");
}

CONFORMANCE_TEST(sm_lease, of_a_foreign_switch_ends, Verifies(req::kLapsedPortsAreTaken),
                 LongRun()) {
  ExpectTakenWhenLeaseEnds(test, "switch1");
}

}  // namespace
}  // namespace ibconform::suites
