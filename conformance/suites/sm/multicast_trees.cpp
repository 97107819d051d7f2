// Multicast forwarding tables, as groups and the subnet change.
#include "conformance/spec/requirements/multicast_trees.h"

#include <fmt/format.h>

#include "conformance/model/multicast_trees.h"
#include "conformance/rigs/multicast/groups.h"
#include "conformance/spec/requirements/promptness.h"
#include "conformance/suites/sm/audit.h"
#include "conformance/suites/sm/shapes.h"

namespace ibconform::suites {
namespace {

using Members = std::vector<std::string>;

bool ExpectTree(Subnet& subnet, Lid mlid, const Members& members) {
  std::vector<const Port*> ports;
  for (const std::string& member : members) ports.push_back(&subnet.port(member));
  return ExpectEventually(subnet, [&](const ManagedSubnet& /*managed*/, Flaws& flaws) {
    model::AuditTree(mlid, ports, flaws);
  });
}

Lid Gather(Subnet& subnet, const Members& members, const Gid& mgid = TestMgid()) {
  const Lid mlid(CreateGroup(subnet.host(subnet.port(members.at(0))), mgid).Get(mc_member::kMlid));
  for (size_t i = 1; i < members.size(); ++i) JoinGroup(subnet.host(subnet.port(members[i])), mgid);
  return mlid;
}

Needs MulticastNeeds() { return Needs(Role::kSm, Role::kSa, Ability::kFabricControl); }

const Members kOnEachLeaf{"host0", "host1", "host2"};

const std::vector<std::pair<const char*, void (*)(Subnet&)>> kUpsets{
    {"uplink_fails", [](Subnet& s) { s.control().LinkDown(SwitchPort(s, "leaf2", 1)); }},
    {"other_uplink_fails", [](Subnet& s) { s.control().LinkDown(SwitchPort(s, "leaf2", 2)); }},
    {"spine_reboots", [](Subnet& s) { s.control().Reboot(s.port("spine0").node()); }},
    {"link_arrives",
     [](Subnet& s) { s.control().Connect(SwitchPort(s, "leaf0", 8), SwitchPort(s, "leaf2", 8)); }},
};

DERIVED_TESTS(trees) {
  for (const auto& [name, upset] : kUpsets) {
    DeriveTest("sm_multicast", name, Verifies(req::kTreeSpansMembers), MulticastNeeds(),
               [change = upset](Scenario& test) {
                 Subnet& subnet = test.Start({Redundant(), WithShortTimeouts()});
                 const Lid mlid = Gather(subnet, kOnEachLeaf);
                 ExpectTree(subnet, mlid, kOnEachLeaf);
                 change(subnet);
                 subnet.AwaitUp();
                 ExpectTree(subnet, mlid, kOnEachLeaf);
               });
  }
}

// One table entry covers 16 ports.
CONFORMANCE_TEST(sm_multicast, wide_switch, Verifies(req::kTreeSpansMembers), MulticastNeeds()) {
  Subnet& subnet = test.Start({Star(64, {1, 15, 16, 17, 32, 63, 64, 2})});
  const Members members{"host0", "host1", "host2", "host3", "host4", "host5"};
  ExpectTree(subnet, Gather(subnet, members), members);
}

// One table block covers 32 groups.
CONFORMANCE_TEST(sm_multicast, many_groups, Verifies(req::kTreeSpansMembers), MulticastNeeds()) {
  Subnet& subnet = test.Start({Redundant()});
  std::map<Lid, std::set<std::string>> groups;  // Groups may share an MLID, and then their tree.
  for (unsigned i = 0; i < 70; ++i) {
    const Members members{fmt::format("host{}", i % 4),
                          fmt::format("host{}", (i + 1 + i / 4 % 3) % 4)};
    groups[Gather(subnet, members, TestMgid(i + 1))].insert(members.begin(), members.end());
  }
  for (const auto& [mlid, members] : groups) {
    if (!ExpectTree(subnet, mlid, {members.begin(), members.end()})) return;
  }
}

CONFORMANCE_TEST(sm_multicast, on_a_torus, Verifies(req::kTreeSpansMembers), MulticastNeeds()) {
  Subnet& subnet = test.Start({fabric::LoadTopology("torus:3,4")});
  const Members members{"host1", "host4", "host6", "host8", "host11"};
  ExpectTree(subnet, Gather(subnet, members), members);
}

CONFORMANCE_TEST(sm_multicast, branch_of_a_lost_member_is_cut, Verifies(req::kTreeSpansMembers),
                 MulticastNeeds()) {
  Subnet& subnet = test.Start({Redundant()});
  const Lid mlid = Gather(subnet, kOnEachLeaf);
  ExpectTree(subnet, mlid, kOnEachLeaf);
  Port& socket = *subnet.port("host2").peer();
  subnet.control().LinkDown(socket);
  subnet.control().Connect(subnet.port("newcomer"), socket);
  subnet.AwaitUp();
  ExpectTree(subnet, mlid, {"host0", "host1"});
}

// The new SM's groups may get the same MLIDs.
CONFORMANCE_TEST(sm_multicast, new_sm_clears_old_trees, Verifies(req::kTreeSpansMembers),
                 Needs(Role::kSm, Role::kSa, Ability::kFabricControl, Ability::kSmLifeCycle)) {
  Subnet& subnet = test.Start({Redundant()});
  ExpectTree(subnet, Gather(subnet, kOnEachLeaf), kOnEachLeaf);
  subnet.StopSm(subnet.sm_port());
  subnet.Watch(10ms);
  subnet.StartSm(subnet.sm_port());
  subnet.AwaitUp();
  const Members members{"host0", "host3"};
  ExpectTree(subnet, Gather(subnet, members, TestMgid(2)), members);
}

CONFORMANCE_TEST(sm_multicast, set_is_lost, Verifies(req::kTreeSpansMembers, req::kMendsLostSets),
                 MulticastNeeds()) {
  Subnet& subnet = test.Start({Redundant(), WithShortTimeouts()});
  const Lid mlid = Gather(subnet, {"host0", "host1"});
  subnet.AwaitQuiet();
  const LostSet lost(subnet, subnet.port("leaf2").node(), mft::kLayout);
  JoinGroup(subnet.host(subnet.port("host2")));
  lost.Await();
  const bool mended = subnet.Poll([&] {
    Flaws flaws;
    model::AuditTree(mlid, {&subnet.port("host0"), &subnet.port("host1"), &subnet.port("host2")},
                     flaws);
    return flaws.empty();
  });
  if (Expect({req::kMendsLostSets, "the table is mended unasked"}, mended)) return;
  // An SM may leave it until the subnet changes, but then it must not take its old Set for done.
  subnet.control().Reboot(subnet.port("host3").node());
  ExpectTree(subnet, mlid, kOnEachLeaf);
}

// An earlier SM has left a top below the new SM's later groups.
CONFORMANCE_TEST(sm_multicast, old_top_is_raised, Verifies(req::kTreeSpansMembers),
                 MulticastNeeds()) {
  Subnet& subnet = test.Start({.topology = Redundant(), .prepare = [](Fabric& fabric) {
                                 fabric.FindEndPort("leaf1").node().SetSwitchInfo(
                                     switch_info::kMulticastFdbTop, kFirstMulticastLid);
                               }});
  Gather(subnet, kOnEachLeaf, TestMgid(1));
  ExpectTree(subnet, Gather(subnet, kOnEachLeaf, TestMgid(2)), kOnEachLeaf);
}

// Takes each of these links away and puts it back, which moves the tree.
void ExpectNoLoopWhileChanging(Subnet& subnet, const Members& members,
                               const std::vector<Port*>& links) {
  const Lid mlid = Gather(subnet, members);
  bool looped = false;
  subnet.control().Intercept(
      fabric::Stage::kLeavingSource, [&](const Port& /*port*/, Packet& packet) {
        const bool table_was_set =
            packet.is_smp() && packet.mad().Get(mad::kAttribute) == mft::kLayout.attribute;
        if (table_was_set) looped |= model::TreeLoops(subnet.port("host1"), mlid);
        return fabric::Disposition{};
      });
  for (Port* link : links) {
    subnet.control().LinkDown(*link);
    ExpectTree(subnet, mlid, members);
    subnet.control().LinkUp(*link);
    subnet.AwaitUp();
    ExpectTree(subnet, mlid, members);
  }
  Expect({req::kTreeNeverLoops, "no Set of a table closes a loop"}, !looped);
}

std::vector<Port*> SecondPortsOfSwitches(Subnet& subnet, unsigned count) {
  std::vector<Port*> ports;
  for (Port* port : subnet.truth().EndPorts()) {
    if (port->node().is_switch() && ports.size() < count) ports.push_back(&port->node().port(2));
  }
  return ports;
}

CONFORMANCE_TEST(sm_multicast, no_loop_while_changing,
                 Verifies(req::kTreeNeverLoops, req::kTreeSpansMembers), MulticastNeeds()) {
  Subnet& subnet = test.Start({fabric::LoadTopology("ring:6")});
  ExpectNoLoopWhileChanging(subnet, {"host1", "host2", "host3", "host4", "host5"},
                            SecondPortsOfSwitches(subnet, 6));
}

// Here the old tree and the new one can close a loop among links that stay Active.
CONFORMANCE_TEST(sm_multicast, no_loop_while_changing_on_a_torus,
                 Verifies(req::kTreeNeverLoops, req::kTreeSpansMembers), MulticastNeeds()) {
  Subnet& subnet = test.Start({fabric::LoadTopology("torus:3,4")});
  Members members;
  for (unsigned i = 1; i < 12; ++i) members.insert(members.end(), fmt::format("host{}", i));
  ExpectNoLoopWhileChanging(subnet, members, SecondPortsOfSwitches(subnet, 6));
}

CONFORMANCE_TEST(sm_multicast, switch_without_a_table,
                 Verifies(req::kSmallSwitchSparesGroups, req::kTreeSpansMembers),
                 MulticastNeeds()) {
  Subnet& subnet = test.Start({.topology = TwoSwitches(4), .prepare = [](Fabric& fabric) {
                                 fabric.FindEndPort("switch1").node().SetSwitchInfo(
                                     switch_info::kMulticastFdbCap, 0);
                               }});
  Require(subnet.host(0), sa_feature::kMulticast);
  const Reply created = subnet.host(0).sa().Set(Creation(TestMgid(), subnet.host(0).gid()));
  if (!ExpectOk({req::kSmallSwitchSparesGroups, "a group can be created"}, created)) return;
  JoinGroup(subnet.host(2));
  ExpectTree(subnet, Lid(created.record().Get(mc_member::kMlid)), {"host0", "host2"});
}

}  // namespace
}  // namespace ibconform::suites
