// P_Key tables of hosts, and of the switch ports that face them.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <set>

#include "conformance/spec/requirements/subnet_keys.h"
#include "conformance/suites/sm/audit.h"
#include "conformance/suites/sm/shapes.h"

namespace ibconform::suites {
namespace {

using Keys = std::set<unsigned>;
using KeysByHost = std::map<std::string, Keys>;

// Every other port is a limited member of the default partition, and of no other.
SubnetPlan PlanWith(const KeysByHost& wanted, const SmSettings& settings = {}) {
  const fabric::Topology topology = Redundant();
  std::map<unsigned, std::vector<std::string>> members{{0x7FFF, {"ALL=limited", "SELF=full"}}};
  for (const auto& [host, keys] : wanted) {
    const Guid guid = std::ranges::find(topology.nodes, host, &fabric::NodePlan::description)
                          ->end_ports.at(0)
                          .guid;
    for (const unsigned key : keys) {
      const char* membership = key & 0x8000 ? "full" : "limited";
      if (keys.contains(key ^ 0x8000)) membership = "both";
      if (key != 0x7FFF)
        members[key & 0x7FFF].push_back(fmt::format("{:#x}={}", guid.value(), membership));
    }
  }
  std::string text;
  for (const auto& [key, list] : members)
    text += fmt::format("{}={:#x}: {};\n", key == 0x7FFF ? "Default" : fmt::format("p{}", key), key,
                        fmt::join(list, ", "));
  return {topology, settings.With(setting::kPartitions, text)};
}

void ExpectKeys(Subnet& subnet, const KeysByHost& wanted) {
  ExpectEventually(subnet, [&](const ManagedSubnet& /*managed*/, Flaws& flaws) {
    for (const auto& [name, keys] : wanted) {
      const Port& port = subnet.port(name);
      if (model::KeysOf(port) != keys) {
        flaws.push_back({{req::kPartitionsAreApplied, "a host has just its configured keys"},
                         fmt::format("{} has {:#x}, not {:#x}", name,
                                     fmt::join(model::KeysOf(port), " "), fmt::join(keys, " "))});
      }
      model::AuditEnforcement(port, flaws);
    }
  });
}

const KeysByHost kMixedKeys{{"host0", {0x7FFF, 0x8011}},
                            {"host1", {0x7FFF, 0x0011, 0x8122}},
                            {"host2", {0x7FFF, 0x0122}},
                            {"host3", {0x7FFF}}};

Verifies PartitionRules() {
  return Verifies(req::kPartitionsAreApplied, req::kSwitchesEnforcePartitions);
}

CONFORMANCE_TEST(sm_partitions, default_is_enforced, Verifies(req::kSwitchesEnforcePartitions),
                 SmOnFabric()) {
  ExpectEventually(test.subnet(), [](const ManagedSubnet& managed, Flaws& flaws) {
    for (const Port* port : managed.end_ports) {
      if (!port->node().is_switch()) model::AuditEnforcement(*port, flaws);
    }
  });
}

CONFORMANCE_TEST(sm_partitions, full_and_limited_members, PartitionRules(), SmOnFabric()) {
  ExpectKeys(test.Start(PlanWith(kMixedKeys)), kMixedKeys);
}

CONFORMANCE_TEST(sm_partitions, both_keys_of_one_partition, PartitionRules(), SmOnFabric()) {
  const KeysByHost keys{{"host0", {0x7FFF, 0x0011, 0x8011, 0x8022}}, {"host1", {0x7FFF, 0x0011}}};
  ExpectKeys(test.Start(PlanWith(keys, SmSettings().With(setting::kBothPKeys, 1))), keys);
}

// The host's table and that of its switch port have 64 entries.
void ExpectManyKeys(Scenario& test, unsigned count) {
  KeysByHost keys{{"host0", {0x7FFF}}};
  for (unsigned i = 1; i < count; ++i) keys["host0"].insert(i % 2 ? 0x8100 + i : 0x100 + i);
  SubnetPlan plan = PlanWith(keys);
  plan.prepare = [](Fabric& fabric) {
    fabric.FindEndPort("leaf0").node().SetSwitchInfo(switch_info::kPartitionEnforcementCap, 64);
  };
  ExpectKeys(test.Start(plan), keys);
}

CONFORMANCE_TEST(sm_partitions, more_than_one_block, PartitionRules(), SmOnFabric()) {
  ExpectManyKeys(test, 50);
}

CONFORMANCE_TEST(sm_partitions, table_exactly_full, PartitionRules(), SmOnFabric()) {
  ExpectManyKeys(test, 64);
}

CONFORMANCE_TEST(sm_partitions, more_than_a_port_can_hold, InOrderAnd(), SmOnFabric()) {
  SubnetPlan plan = PlanWith({{"host0", {0x7FFF, 0x8001, 0x8002, 0x8003}}});
  plan.topology.nodes.at(1).pkey_capacity = 2;
  ExpectInOrder(test.Start(plan));
}

// Without it, a port could not reach the SA.
CONFORMANCE_TEST(sm_partitions, default_is_given_unasked, InOrderAnd(), SmOnFabric()) {
  ExpectInOrder(
      test.Start({.settings = SmSettings().With(setting::kPartitions, "other=0x0011: ALL=full;")}));
}

CONFORMANCE_TEST(sm_partitions, stale_keys_are_removed, PartitionRules(), SmOnFabric()) {
  SubnetPlan plan = PlanWith(kMixedKeys);
  plan.prepare = [](Fabric& fabric) {
    for (const unsigned index : {1, 31, 32, 63})
      fabric.FindEndPort("host0").SetPKey(index, PKey(0x8700 + index));
    fabric.FindEndPort("host2").SetPKey(3, PKey(0x8122));
    fabric.FindEndPort("host3").peer()->SetPKey(5, PKey(0x8011));
  };
  ExpectKeys(test.Start(plan), kMixedKeys);
}

CONFORMANCE_TEST(sm_partitions, key_stays_at_its_index, Verifies(req::kPKeyIndexIsKept),
                 SmOnFabric()) {
  SubnetPlan plan = PlanWith(kMixedKeys);
  plan.prepare = [](Fabric& fabric) { fabric.FindEndPort("host1").SetPKey(40, PKey(0x8122)); };
  ExpectEqual("the key is where it was", test.Start(plan).port("host1").pkey(40), 0x8122);
}

// A master with other partitions has left one of the host's keys where this SM had put the other.
CONFORMANCE_TEST(sm_partitions, index_taken_by_another_master, PartitionRules(), SmOnFabric()) {
  const KeysByHost keys{{"host0", {0x7FFF, 0x8011, 0x8022}}};
  Subnet& subnet = test.Start(PlanWith(keys));
  Port& host = subnet.port("host0");
  std::vector<unsigned> indexes;
  for (unsigned index = 0; index < host.pkey_capacity(); ++index) {
    if (IsFull(host.pkey(index))) indexes.push_back(index);
  }
  Given({req::kPartitionsAreApplied, "the host has both keys"}, indexes.size() == 2);
  host.SetPKey(indexes[0], host.pkey(indexes[1]));
  host.SetPKey(indexes[1], PKey(0));
  subnet.control().LinkDown(host);
  subnet.control().LinkUp(host);
  subnet.AwaitUp();
  ExpectKeys(subnet, keys);
}

CONFORMANCE_TEST(sm_partitions, keys_return_after_a_reboot, PartitionRules(), SmOnFabric()) {
  Subnet& subnet = test.Start(PlanWith(kMixedKeys));
  for (const char* node : {"host0", "leaf2"}) subnet.control().Reboot(subnet.port(node).node());
  ExpectKeys(subnet, kMixedKeys);
}

CONFORMANCE_TEST(sm_partitions, by_kind_of_node, Verifies(req::kPartitionsAreApplied),
                 SmOnFabric()) {
  fabric::Topology topology = TwoSwitches(2);
  topology.nodes.at(2).type = NodeType::kRouter;
  const Subnet& subnet = test.Start(
      {topology, SmSettings().With(setting::kPartitions,
                                   "Default=0x7fff: ALL=full; hosts=0x11: ALL_CAS=full; "
                                   "switches=0x12: ALL_SWITCHES=limited; "
                                   "routers=0x13: ALL_ROUTERS=full; own=0x14: SELF=full;")});
  for (const auto& [name, keys] : KeysByHost{{"sm", {0xFFFF, 0x8011, 0x8014}},
                                             {"host0", {0xFFFF, 0x8011}},
                                             {"host1", {0xFFFF, 0x8013}},
                                             {"switch1", {0xFFFF, 0x0012}}}) {
    ExpectThat("a port has the keys of its kind", model::KeysOf(subnet.port(name)), Eq(keys));
  }
}

// No switch is in the partition, and none on the way may stop its packets.
CONFORMANCE_TEST(sm_partitions, packets_pass_between_members, PartitionRules(), SmOnFabric()) {
  Subnet& subnet = test.Start(PlanWith(kMixedKeys));
  const auto arrives = [&](const char* from, const char* to, PKey key) {
    return Arrives(subnet, subnet.port(from), subnet.port(to), key, 8);
  };
  Expect({req::kPartitionsAreApplied, "a full member reaches a limited one"},
         arrives("host0", "host1", PKey(0x8011)));
  Expect({req::kPartitionsAreApplied, "a limited member reaches a full one"},
         arrives("host2", "host1", PKey(0x0122)));
  Expect({req::kSwitchesEnforcePartitions, "a stranger cannot borrow the key"},
         !arrives("host3", "host0", PKey(0x8011)));
}

// The new host must not inherit what its predecessor was allowed.
CONFORMANCE_TEST(sm_partitions, switch_port_follows_its_host, PartitionRules(), SmOnFabric()) {
  Subnet& subnet = test.Start(PlanWith(kMixedKeys));
  Port& socket = *subnet.port("host1").peer();
  for (const char* host : {"host1", "host3"}) subnet.control().LinkDown(subnet.port(host));
  subnet.control().Connect(subnet.port("host3"), socket);
  ExpectKeys(subnet, {{"host3", {0x7FFF}}});
}

// The host's key must not be cut off by a switch port with too few entries for it.
CONFORMANCE_TEST(sm_partitions, small_switch_table_blocks_nothing,
                 Verifies(req::kPartitionsAreApplied), SmOnFabric()) {
  SubnetPlan plan = PlanWith({{"host0", {0x7FFF, 0x8001, 0x8002, 0x8003}}});
  plan.prepare = [](Fabric& fabric) {
    fabric.FindEndPort("leaf0").node().SetSwitchInfo(switch_info::kPartitionEnforcementCap, 2);
  };
  Subnet& subnet = test.Start(plan);
  ExpectOk("the host reaches the SA", subnet.host(0).sa().Get(Record(class_port_info::kLayout)));
}

}  // namespace
}  // namespace ibconform::suites
