// Where the packets of a multicast group go.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "conformance/harness/conformance.h"
#include "conformance/rigs/multicast/groups.h"
#include "conformance/rigs/sa/features.h"
#include "conformance/spec/requirements/multicast.h"
#include "conformance/suites/sa/members.h"
#include "conformance/suites/sa/populate.h"

namespace ibconform::suites {
namespace {

// Four switches in a ring, so that tables can loop. Each has two hosts, on ports in both halves of
// a table entry: hosts 0 and 4 are on switch0, hosts 1 and 5 on switch1, and so on.
Subnet& StartRing(Scenario& test) {
  fabric::Topology topology;
  const auto sm = topology.AddHost("sm");
  std::array<fabric::NodeIndex, 4> ring{};
  for (size_t i = 0; i < 4; ++i) ring[i] = topology.AddSwitch(fmt::format("switch{}", i), 36);
  for (size_t i = 0; i < 4; ++i) topology.Connect({ring[i], 15}, {ring[(i + 1) % 4], 16});
  for (size_t host = 0; host < 8; ++host) {
    topology.Connect({topology.AddHost(fmt::format("host{}", host)), 1},
                     {ring[host % 4], static_cast<uint8_t>(host < 4 ? 1 : 36)});
  }
  topology.Connect(sm, ring[0]);
  return test.Start({.topology = topology});
}

std::vector<const Host*> HostsNumbered(Scenario& test, const std::vector<size_t>& numbers) {
  std::vector<const Host*> hosts;
  hosts.reserve(numbers.size());
  for (const size_t number : numbers) hosts.push_back(&test.host(number));
  return hosts;
}

CONFORMANCE_TEST(sa_delivery, from_each_member, Verifies(req::kMulticastDelivered), kOwnSubnet) {
  StartRing(test);
  const std::vector<size_t> members{0, 5, 2, 7};
  const Record group = CreateGroup(test.host(0));
  for (const size_t member : {5, 2}) JoinGroup(test.host(member));
  JoinGroup(test.host(7), TestMgid(), kNonMember);
  for (const size_t sender : members) {
    std::vector<size_t> others = members;
    std::erase(others, sender);
    if (!ExpectDelivery("it reaches the others", test.host(sender), group,
                        HostsNumbered(test, others)))
      return;
  }
}

CONFORMANCE_TEST(sa_delivery, follows_joins_and_leaves, Verifies(req::kMulticastDelivered),
                 kOwnSubnet) {
  StartRing(test);
  const Record group = CreateGroup(test.host(0));
  const auto expect = [&](const char* check, const std::vector<size_t>& receivers) {
    return ExpectDelivery(check, test.host(0), group, HostsNumbered(test, receivers));
  };
  JoinGroup(test.host(4));
  if (!expect("a member on the same switch is added", {4})) return;
  JoinGroup(test.host(2), TestMgid(), kFullMember | kNonMember);
  JoinGroup(test.host(6));
  if (!expect("members on a far switch are added", {2, 4, 6})) return;
  LeaveGroup(test.host(2), TestMgid(), kFullMember);
  LeaveGroup(test.host(6));
  if (!expect("one that leaves is dropped, and one that steps down is kept", {2, 4})) return;
  LeaveGroup(test.host(2), TestMgid(), kNonMember);
  LeaveGroup(test.host(4));
  expect("the last others are dropped", {});
}

CONFORMANCE_TEST(sa_delivery, groups_stay_apart, Verifies(req::kMulticastDelivered), kOwnSubnet) {
  StartRing(test);
  Records groups;
  for (uint64_t number = 0; number < 35; ++number) {
    groups.push_back(CreateGroup(test.host(0), TestMgid(number + 1)));
    JoinGroup(test.host(1 + number % 7), TestMgid(number + 1));
  }
  for (const size_t number : {34, 0, 1, 31}) {
    std::set<size_t> members;  // Groups may share an MLID, and then their routes.
    for (size_t other = 0; other < groups.size(); ++other) {
      if (groups[other].SameIn(groups[number], mc_member::kMlid)) members.insert(1 + other % 7);
    }
    if (!ExpectDelivery("each reaches its own members", test.host(0), groups[number],
                        HostsNumbered(test, {members.begin(), members.end()})))
      return;
  }
}

// The new group is likely to get the old one's MLID.
CONFORMANCE_TEST(sa_delivery, not_to_an_ended_group, Verifies(req::kMulticastDelivered),
                 kOwnSubnet) {
  StartRing(test);
  const Record old = CreateGroup(test.host(0));
  JoinGroup(test.host(2), TestMgid(), kNonMember);
  JoinGroup(test.host(4), TestMgid(), kNonMember);
  if (!ExpectDelivery("the old group is routed", test.host(0), old, HostsNumbered(test, {2, 4})))
    return;
  LeaveGroup(test.host(0));
  ExpectDelivery("its routes end with it", test.host(0), old, {});

  const Record group = CreateGroup(test.host(0), TestMgid(2));
  JoinGroup(test.host(1), TestMgid(2));
  ExpectDelivery("a new group reaches only its own", test.host(0), group, {&test.host(1)});
}

CONFORMANCE_TEST(sa_delivery, around_a_lost_link, Verifies(req::kMulticastDelivered), kOwnSubnet) {
  Subnet& subnet = StartRing(test);
  const Record group = CreateGroup(test.host(0));
  for (const size_t member : {1, 2, 3}) JoinGroup(test.host(member));
  const std::vector<const Host*> others = HostsNumbered(test, {1, 2, 3});
  if (!ExpectDelivery("the group is routed", test.host(0), group, others)) return;

  const Node& near = subnet.port("switch0").node();
  const std::vector<uint8_t> used = near.MulticastPortsOf(group.Get<Lid>(mc_member::kMlid));
  subnet.control().LinkDown(near.port(std::ranges::count(used, 15) != 0 ? 15 : 16));
  ExpectDelivery("it is routed anew", test.host(0), group, others);
}

CONFORMANCE_TEST(sa_delivery, to_a_port_joined_by_proxy, Verifies(req::kMulticastDelivered),
                 kOwnSubnet) {
  StartRing(test);
  const Record group = CreateGroup(test.host(0));
  Given({req::kProxyJoin, "a proxy joins the port"},
        test.host(1).sa().Set(Membership(TestMgid(), test.host(2).gid())));
  ExpectDelivery("it reaches the port, and not the proxy", test.host(0), group, {&test.host(2)});
}

CONFORMANCE_TEST(sa_delivery, from_a_send_only_member, Verifies(req::kSendOnlyGetsNothing),
                 kOwnSubnet) {
  StartRing(test);
  const Record group = CreateGroup(test.host(0));
  JoinGroup(test.host(2), TestMgid(), kSendOnlyNonMember);
  ExpectDelivery("it reaches the members", test.host(2), group, {&test.host(0)});
}

CONFORMANCE_TEST(sa_delivery, not_to_a_send_only_member, Verifies(req::kSendOnlyGetsNothing),
                 kOwnSubnet) {
  StartRing(test);
  const Record group = CreateGroup(test.host(0));
  JoinGroup(test.host(2), TestMgid(), kSendOnlyNonMember);
  JoinGroup(test.host(6));
  ExpectDelivery("only the full member gets it", test.host(0), group, {&test.host(6)});
}

}  // namespace
}  // namespace ibconform::suites
