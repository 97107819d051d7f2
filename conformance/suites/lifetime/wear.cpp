// The same thing, more often than a table has room for or a small counter can count.
#include <fmt/format.h>

#include "conformance/model/multicast_trees.h"
#include "conformance/rigs/multicast/groups.h"
#include "conformance/rigs/sa/features.h"
#include "conformance/spec/requirements/lifetime.h"
#include "conformance/spec/requirements/sa_queries.h"
#include "conformance/suites/events/notices.h"
#include "conformance/suites/events/subscriber.h"
#include "conformance/suites/lifetime/long_run.h"
#include "conformance/suites/sa/services.h"

namespace ibconform::suites {
namespace {

constexpr unsigned kMoreThanAByte = 260;

Check Lasts(const char* what) { return {req::kNothingWearsOut, what}; }

Subnet& StartWithSmallTables(Scenario& test, const fabric::Topology& topology,
                             const Field& capacity, unsigned entries,
                             const SmSettings& settings = {}) {
  return test.Start({.topology = topology, .settings = settings, .prepare = [&](Fabric& fabric) {
                       for (const char* name : {"switch0", "switch1"})
                         fabric.FindEndPort(name).node().SetSwitchInfo(capacity, entries);
                     }});
}

CONFORMANCE_TEST(sa_wear, groups_come_and_go, Verifies(req::kNothingWearsOut), LongRun()) {
  constexpr unsigned kMlids = 32;
  Subnet& subnet =
      StartWithSmallTables(test, TwoSwitches(3), switch_info::kMulticastFdbCap, kMlids);
  Host& host = subnet.host(0);
  Require(host, sa_feature::kMulticast);
  for (unsigned i = 0; i < 3 * kMlids; ++i) {
    const Reply created = host.sa().Set(Creation(i % 2 ? Gid() : TestMgid(2 + i), host.gid()));
    if (!ExpectOk(Lasts("each new group is created"), created)) return;
    LeaveGroup(host, created.record().GetGid(mc_member::kMgid));
  }
  const auto mlid = CreateGroup(subnet.host(1)).Get<Lid>(mc_member::kMlid);
  JoinGroup(subnet.host(2));
  ExpectInTheEnd(req::kNothingWearsOut, subnet, [&](const ManagedSubnet&, Flaws& flaws) {
    model::AuditTree(mlid, {&subnet.port("host1"), &subnet.port("host2")}, flaws);
  });
}

// A join that is repeated is still one.
CONFORMANCE_TEST(sa_wear, one_member_joins_again_and_again, Verifies(req::kNothingWearsOut),
                 LongRun()) {
  Host& host = test.Start({.settings = RarelySweeping()}).host(0);
  CreateGroup(host);
  for (unsigned i = 0; i < 40; ++i) host.sa().Set(Membership(TestMgid(), host.gid()));
  LeaveGroup(host);
  Expect(Lasts("one leave ends the group"), TableOf(host.trusted_sa(), OfGroup()).empty());
}

CONFORMANCE_TEST(sa_wear, reports_are_never_answered, Verifies(req::kNothingWearsOut), LongRun()) {
  Subnet& subnet = test.Start({.settings = RarelySweeping()});
  Host& deaf = subnet.host(0);
  Given({req::kNothingWearsOut, "the host subscribes"},
        deaf.sa().Set(VendorSubscription(kSomeVendor, kAny)));
  for (uint16_t i = 0; i < kMoreThanAByte; ++i) {
    Raise(subnet, VendorNoticeFrom(subnet.port("host1"), kSomeVendor, 1000 + i));
    subnet.Watch(1s);
  }
  subnet.Watch(5min);
  const Subscriber awake(deaf, VendorSubscription(kSomeVendor, kAny));
  awake.ExpectReport(Lasts("a Report still comes"),
                     Raise(subnet, VendorNoticeFrom(subnet.port("host1"))));
}

// There are LIDs for all that are there at once, but not for all that have ever been.
CONFORMANCE_TEST(sm_wear, hosts_are_replaced, Verifies(req::kNothingWearsOut), LongRun()) {
  constexpr unsigned kSpares = 8;
  fabric::Topology topology = TwoSwitches(2);
  for (unsigned i = 0; i < kSpares; ++i) topology.AddHost(fmt::format("spare{}", i));
  Subnet& subnet = StartWithSmallTables(test, topology, switch_info::kLinearFdbCap, 64,
                                        SmSettings().With(setting::kLmc, 3));
  Port& socket = *subnet.port("host1").peer();
  for (unsigned i = 0; i < kSpares; ++i) {
    Port& spare = subnet.port(fmt::format("spare{}", i));
    subnet.control().LinkDown(socket);
    subnet.Watch(1min);
    subnet.control().Connect(spare, socket);
    subnet.Watch(1min);
    if (!Expect(Lasts("each new host gets LIDs that the switches can route"),
                spare.state() == PortState::kActive &&
                    model::TraceRoute(subnet.sm_port(), spare.lid()).end == &spare))
      return;
  }
}

CONFORMANCE_TEST(sm_wear, mastership_goes_back_and_forth, Verifies(req::kNothingWearsOut),
                 LongRun()) {
  Subnet& subnet = test.Start({.settings = Sociable()});
  OtherSm other(subnet.host(0), 0, SmState::kStandby);
  for (int i = 0; i < 6; ++i) {
    other.handovers.clear();
    other.priority = 15;
    GivenHandedOver(other);
    GivenHandedBack(other);
    subnet.AwaitUp();
  }
  ExpectConverged(req::kNothingWearsOut, subnet.host(1));
}

// What one SM has kept, the next keeps too.
CONFORMANCE_TEST(sa_wear, state_outlasts_two_restarts, Verifies(req::kSaKeepsState), LongRun()) {
  const SmSettings keeping = SmSettings().With(setting::kKeepState, 1);
  Subnet& subnet = test.Start({.settings = keeping});
  Host& host = subnet.host(0);
  const Subscriber subscriber(host, Subscription(Trap::kLocalChanges));
  CreateGroup(host);
  Register(host, Service(host.gid()).With(service_record::kLease, 3600));
  const Record alias =
      Record(guid_record::kLayout).Set(guid_record::kLid, host.lid()).Set(guid_record::kBlock, 0);
  host.sa().Set(alias.With(Inside(guid_record::kTable, guid_info::kGuids[1]), 0));

  const Records queries{OfGroup(), Record(service_record::kLayout), Record(inform_record::kLayout),
                        alias};
  std::vector<Records> tables;
  for (const Record& query : queries) tables.push_back(TableOf(host.trusted_sa(), query));
  for (int restarts = 0; restarts < 2; ++restarts) {
    subnet.Watch(1min);
    subnet.StopSm(subnet.sm_port());
    subnet.StartSm(subnet.sm_port(), keeping);
    subnet.AwaitUp();
  }
  subnet.Watch(1min);
  for (size_t i = 0; i < queries.size(); ++i) {
    ExpectTable({req::kSaKeepsState, "the records are as before"},
                host.trusted_sa().GetTable(queries[i]), tables[i]);
  }
}

}  // namespace
}  // namespace ibconform::suites
