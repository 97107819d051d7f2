// What clients have registered, across a restart of an SA that is told to keep it.
#include "conformance/harness/conformance.h"
#include "conformance/rigs/multicast/groups.h"
#include "conformance/rigs/sa/features.h"
#include "conformance/spec/requirements/sa_queries.h"
#include "conformance/spec/requirements/sa_records.h"
#include "conformance/spec/requirements/subscriptions.h"
#include "conformance/suites/sa/members.h"
#include "conformance/suites/sa/services.h"
#include "conformance/suites/support/subscriptions.h"
#include "conformance/suites/support/tables.h"

namespace ibconform::suites {
namespace {

const Needs kRestarts(Role::kSa, Ability::kFabricControl, Ability::kSmLifeCycle, Hosts(3));

SmSettings KeepingState() { return SmSettings().With(setting::kKeepState, 1); }

void StartKeeping(Scenario& test) { test.Start({.settings = KeepingState()}); }

// An SA may save only as it sweeps, which the loss of the last host makes it do.
void ExpectKeptByRestart(Scenario& test, const Record& query) {
  Subnet& subnet = test.subnet();
  const SaClient sa = test.host(0).trusted_sa();
  const Record leaver = Record(node_record::kLayout).Set(node_record::kLid, test.host(2).lid());
  subnet.control().LinkDown(test.host(2).port());
  Given("the SM sweeps", subnet.Poll([&] { return TableOf(sa, leaver).empty(); }));
  subnet.AwaitUp();
  subnet.AwaitQuiet();
  const Records before = TableOf(sa, query);
  Given("there are records", !before.empty());

  subnet.StopSm(subnet.sm_port());
  subnet.StartSm(subnet.sm_port(), KeepingState());
  subnet.AwaitUp();
  ExpectTable("the records are as before", test.host(0).trusted_sa().GetTable(query), before);
}

CONFORMANCE_TEST(sa_restart, groups, Verifies(req::kSaKeepsState), kRestarts) {
  StartKeeping(test);
  Host& host = test.host(0);
  CreateGroup(host, TestMgid(2));
  const Record group = CreateGroup(host, DetailedCreation(TestMgid(), host.gid()));
  JoinGroup(test.host(1), TestMgid(), kNonMember);
  LeaveGroup(host, TestMgid(2));
  ExpectKeptByRestart(test, Record(mc_member::kLayout));
  ExpectDelivery("packets still arrive", host, group, {&test.host(1)});
}

CONFORMANCE_TEST(sa_restart, services, Verifies(req::kSaKeepsState), kRestarts) {
  StartKeeping(test);
  Register(test.host(0), Service(test.host(0).gid(), 1));
  Register(test.host(1), Service(test.host(1).gid(), 9));
  ExpectKeptByRestart(test, Record(service_record::kLayout));
}

CONFORMANCE_TEST(sa_restart, subscriptions, Verifies(req::kSaKeepsState), kRestarts) {
  StartKeeping(test);
  const SaClient sa = test.host(0).sa();
  const Records subscriptions{FromGid(Subscription(Trap::kLocalChanges), test.host(1).gid()),
                              FromLids(VendorSubscription(0x02A5C3, 0x5A17), 1, 0x1234)};
  for (const Record& subscription : subscriptions)
    Given({req::kSubscriptionConfirmed, "the host subscribes"}, sa.Set(subscription));
  ExpectKeptByRestart(test, Record(inform_record::kLayout));
}

CONFORMANCE_TEST(sa_restart, aliases, Verifies(req::kSaKeepsState), kRestarts) {
  StartKeeping(test);
  Host& host = test.host(0);
  Require(host, sa_feature::kAliasGuids);
  const Record block =
      Record(guid_record::kLayout).Set(guid_record::kLid, host.lid()).Set(guid_record::kBlock, 1);
  const Field entry = Inside(guid_record::kTable, guid_info::kGuids[2]);
  Given({req::kAliasGuids, "the alias is accepted"},
        host.sa().Set(block.With(entry, 0x0200'1BC0'0000'0A01)));
  ExpectKeptByRestart(test, block);
}

}  // namespace
}  // namespace ibconform::suites
