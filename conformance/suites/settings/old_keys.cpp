// Each P_Key table that an earlier SM may have left, under each kind of configuration.
#include <fmt/format.h>

#include "conformance/spec/requirements/subnet_keys.h"
#include "conformance/suites/convergence/site.h"

namespace ibconform::suites {
namespace {

constexpr unsigned kTableSize = 40;

struct OldTable {
  const char* name;
  std::map<unsigned, unsigned> keys;  // By index.
};

// The configuration has the keys 0x8011 and 0x8012, and none of those from 0x8100 up.
std::vector<OldTable> OldTables() {
  OldTable full{"full_of_others", {}};
  for (unsigned i = 0; i < kTableSize; ++i) full.keys[i] = 0x8100 + i;
  return {{"empty", {{0, 0}}},
          {"default_elsewhere", {{0, 0x8100}, {3, 0xFFFF}}},
          {"wanted_key_at_zero", {{0, 0x8011}, {1, 0xFFFF}}},
          {"wanted_key_at_the_end", {{0, 0xFFFF}, {kTableSize - 1, 0x8011}}},
          {"wanted_key_as_limited", {{0, 0x7FFF}, {5, 0x0011}}},
          {"wanted_key_twice", {{0, 0xFFFF}, {2, 0x8012}, {33, 0x8012}}},
          full};
}

struct KeyPlan {
  const char* name;
  const char* flags;  // Of the partition 0x11.
  bool both_keys;
};

constexpr std::array<KeyPlan, 3> kKeyPlans{
    {{"plain", "", false}, {"indx0", ", indx0", false}, {"both_keys", ", defmember=both", true}}};

void ExpectOldTableReplaced(Scenario& test, const OldTable& old, const KeyPlan& plan) {
  fabric::Topology topology = TwoSwitches(2);
  topology.nodes[2].pkey_capacity = kTableSize;
  SmSettings settings = SmSettings().With(
      setting::kPartitions,
      fmt::format(
          "Default=0x7fff: ALL=full;\np=0x11, defmember=full{}: ALL_CAS;\nq=0x12: ALL_CAS=full;\n",
          plan.flags));
  if (plan.both_keys) settings = settings.With(setting::kBothPKeys, 1);
  Subnet& subnet =
      test.Start({.topology = topology, .settings = settings, .prepare = [&](Fabric& fabric) {
                    for (const auto& [index, key] : old.keys) {
                      fabric.FindEndPort("host1").SetPKey(index, PKey(key));
                      fabric.FindEndPort("host1").peer()->SetPKey(index, PKey(key));
                    }
                  }});
  const Port& host = subnet.port("host1");
  std::set<unsigned> wanted{kDefaultPKey, 0x8011, 0x8012};
  if (plan.both_keys) wanted.insert(0x11);
  ExpectThat({req::kPartitionsAreApplied, "the host has just its keys"}, model::KeysOf(host),
             Eq(wanted));
  if (std::string_view(plan.name) == "indx0")
    ExpectEqual({req::kPartitionFileSyntax, "the key is at index 0"}, host.pkey(0), 0x8011);
  ExpectEventually(
      subnet, [&](const ManagedSubnet&, Flaws& flaws) { model::AuditEnforcement(host, flaws); });

  const auto table = [&] {
    std::vector<unsigned> keys(kTableSize);
    for (unsigned i = 0; i < kTableSize; ++i) keys[i] = host.pkey(i);
    return keys;
  };
  const std::vector<unsigned> settled = table();
  subnet.control().Reboot(subnet.port("host0").node());
  subnet.AwaitUp();
  Expect({req::kPKeyIndexIsKept, "the next sweep moves no key"}, table() == settled);
}

DERIVED_TESTS(old_tables) {
  for (const OldTable& old : OldTables()) {
    for (const KeyPlan& plan : kKeyPlans) {
      DeriveTest("sm_partition", fmt::format("{}_from_{}", plan.name, old.name),
                 Verifies(req::kPartitionsAreApplied, req::kPartitionFileSyntax,
                          req::kSwitchesEnforcePartitions, req::kPKeyIndexIsKept),
                 SmOnFabric(),
                 [old, &plan](Scenario& test) { ExpectOldTableReplaced(test, old, plan); });
    }
  }
}

}  // namespace
}  // namespace ibconform::suites
