// Multicast groups, where switches have small tables or none.
#include "conformance/harness/conformance.h"
#include "conformance/rigs/multicast/groups.h"
#include "conformance/rigs/sa/features.h"
#include "conformance/spec/requirements/multicast.h"
#include "conformance/spec/requirements/multicast_trees.h"
#include "conformance/suites/sa/members.h"
#include "conformance/suites/sa/populate.h"

namespace ibconform::suites {
namespace {

SubnetPlan WithMulticastCapacity(unsigned first, unsigned second) {
  return {
      .topology = TwoSwitches(3), .prepare = [=](Fabric& fabric) {
        fabric.FindEndPort("switch0").node().SetSwitchInfo(switch_info::kMulticastFdbCap, first);
        fabric.FindEndPort("switch1").node().SetSwitchInfo(switch_info::kMulticastFdbCap, second);
      }};
}

// Hosts 0 and 2 are on the other switch.
CONFORMANCE_TEST(sa_create, beside_a_switch_without_multicast,
                 Verifies(req::kSmallSwitchSparesGroups, req::kMulticastDelivered), kOwnSubnet) {
  test.Start(WithMulticastCapacity(64, 0));
  Host& host = test.host(0);
  Require(host, sa_feature::kMulticast);
  const Reply reply = host.sa().Set(Creation(TestMgid(), host.gid()));
  if (!ExpectOk({req::kSmallSwitchSparesGroups, "it is created"}, reply)) return;
  JoinGroup(test.host(2));
  ExpectDelivery({req::kMulticastDelivered, "its packets arrive"}, host, reply.record(),
                 {&test.host(2)});
}

// An SA may refuse more groups, or let groups share an MLID.
CONFORMANCE_TEST(sa_create, until_the_tables_are_full,
                 Verifies(req::kMlidsAreUsedUp, req::kMulticastDelivered), kOwnSubnet) {
  constexpr unsigned kCapacity = 32;
  test.Start(WithMulticastCapacity(2 * kCapacity, kCapacity));
  Host& host = test.host(0);
  Require(host, sa_feature::kMulticast);
  Records groups;
  for (uint64_t number = 1; number <= kCapacity + 2; ++number) {
    const Reply reply = host.sa().Set(Creation(TestMgid(number), host.gid()));
    if (!reply.ok()) {
      ExpectStatus({req::kMlidsAreUsedUp, "a refusal says why"}, reply, Status::kNoResources);
      break;
    }
    groups.push_back(reply.record());
    if (!Expect({req::kMulticastDelivered, "each MLID fits all switches"},
                groups.back().Get(mc_member::kMlid) < kFirstMulticastLid + kCapacity)) {
      return;
    }
  }
  const Records all = TableOf(host.sa(), Record(mc_member::kLayout));
  if (!Expect({req::kMlidsAreUsedUp, "the tables are used to their end"},
              all.size() >= kCapacity && !groups.empty()))
    return;
  JoinGroup(test.host(1), groups.back().GetGid(mc_member::kMgid));
  ExpectDelivery({req::kMulticastDelivered, "the last group's packets arrive"}, host, groups.back(),
                 {&test.host(1)});
  LeaveGroup(host, TestMgid(1));
  Expect({req::kMlidsAreUsedUp, "a group that ends makes room"}, test.subnet().Poll([&] {
    return host.sa().Set(Creation(TestMgid(99), host.gid())).ok();
  }));
}

}  // namespace
}  // namespace ibconform::suites
