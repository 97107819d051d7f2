// LIDs, and the other settings of end ports.
#include <fmt/format.h>

#include <map>

#include "conformance/model/subnet.h"
#include "conformance/spec/requirements/subnet_setup.h"
#include "conformance/suites/sm/audit.h"
#include "conformance/suites/sm/shapes.h"

namespace ibconform::suites {
namespace {

using Presets =
    std::map<std::string, std::pair<unsigned, unsigned>>;  // LID and LMC, by description.

Subnet& StartWithLids(Scenario& test, const Presets& presets, unsigned lmc) {
  return test.Start({.topology = Redundant(),
                     .settings = lmc ? SmSettings().With(setting::kLmc, lmc) : SmSettings(),
                     .prepare = [&](Fabric& fabric) {
                       for (const auto& [name, address] : presets) {
                         fabric.FindEndPort(name).Set(port_info::kLmc, address.second);
                         fabric.FindEndPort(name).Set(port_info::kLid, address.first);
                       }
                     }});
}

void ExpectKept(Scenario& test, const Presets& presets, unsigned lmc = 0) {
  Subnet& subnet = StartWithLids(test, presets, lmc);
  ExpectInOrder(subnet);
  for (const auto& [name, address] : presets)
    ExpectEqual({req::kLidsAreKept, "a port keeps its valid LID"}, subnet.port(name).lid(),
                address.first);
}

Verifies KeptAndInOrder() { return InOrderAnd({&req::kLidsAreKept}); }

CONFORMANCE_TEST(sm_lids, valid_ones_are_kept, KeptAndInOrder(), SmOnFabric()) {
  ExpectKept(test, {{"sm", {9, 0}},
                    {"host0", {1, 0}},
                    {"host2", {63, 0}},
                    {"spine1", {64, 0}},
                    {"leaf2", {0x1234, 0}}});
}

CONFORMANCE_TEST(sm_lids, highest_unicast_lid, KeptAndInOrder(), SmOnFabric()) {
  Subnet& subnet = test.Start({.topology = Star(4, {1, 2}), .prepare = [](Fabric& fabric) {
                                 fabric.FindEndPort("host0").Set(port_info::kLid, 0xBFFF);
                               }});
  ExpectInOrder(subnet);
  ExpectEqual({req::kLidsAreKept, "a port keeps its valid LID"}, subnet.port("host0").lid(),
              0xBFFF);
}

CONFORMANCE_TEST(sm_lids, ranges_are_kept, KeptAndInOrder(), SmOnFabric()) {
  ExpectKept(test, {{"host0", {4, 2}}, {"host1", {60, 2}}, {"host2", {0x100, 2}}}, 2);
}

// A base port 0 has one LID whatever the LMC, so its LID needs no alignment.
CONFORMANCE_TEST(sm_lids, switches_keep_unaligned_lids, KeptAndInOrder(), SmOnFabric()) {
  ExpectKept(test, {{"leaf0", {1, 0}}, {"leaf1", {2, 0}}, {"spine0", {7, 0}}, {"spine1", {65, 0}}},
             2);
}

CONFORMANCE_TEST(sm_lids, duplicates_are_resolved, InOrderAnd(), SmOnFabric()) {
  ExpectInOrder(StartWithLids(
      test,
      {{"sm", {5, 0}}, {"host0", {5, 0}}, {"host1", {7, 0}}, {"host2", {7, 0}}, {"leaf1", {7, 0}}},
      0));
}

CONFORMANCE_TEST(sm_lids, overlapping_ranges_are_resolved, InOrderAnd(), SmOnFabric()) {
  ExpectInOrder(StartWithLids(test,
                              {{"host0", {8, 2}},
                               {"leaf0", {10, 0}},
                               {"host1", {13, 0}},
                               {"host2", {16, 0}},
                               {"host3", {17, 0}}},
                              2));
}

CONFORMANCE_TEST(sm_lids, invalid_ones_are_replaced, InOrderAnd(), SmOnFabric()) {
  ExpectInOrder(StartWithLids(
      test, {{"host0", {0xC000, 0}}, {"host1", {0xD123, 0}}, {"leaf1", {0xFFFE, 0}}}, 0));
}

CONFORMANCE_TEST(sm_lids, old_lmc_is_replaced, InOrderAnd(), SmOnFabric()) {
  ExpectInOrder(StartWithLids(test, {{"host0", {8, 3}}, {"host1", {9, 0}}, {"host2", {32, 5}}}, 0));
}

// No source says what an SM owes such a subnet, so nothing here counts against a stronger rule.
CONFORMANCE_TEST(sm_lids, beyond_a_small_table, Verifies(req::kLidsFitTables), SmOnFabric()) {
  Subnet& subnet = test.Start({.start_sm = false});
  subnet.port("switch1").node().SetSwitchInfo(switch_info::kLinearFdbCap, 64);
  subnet.port("host0").Set(port_info::kLid, 200);
  subnet.StartSm(subnet.sm_port());
  const bool up =
      subnet.Poll([&] { return subnet.truth().IsUpAround(subnet.sm_port()); }, 2 * kTimeout);
  if (!up || !subnet.SaAnswers(subnet.host(1))) {
    const std::string how = up ? "the SA did not answer" : "ports did not become Active";
    Fail("the subnet comes up", {{.actual = how}}, how);
    return;
  }
  ExpectEventually(subnet, [](const ManagedSubnet& managed, Flaws& flaws) {
    model::AuditAll(managed, flaws);
    for (model::Flaw& flaw : flaws) flaw.claim.requirement = &req::kLidsFitTables;
  });
}

// A node that comes from another subnet brings that subnet's LID along.
CONFORMANCE_TEST(sm_lids, newcomer_with_a_taken_lid, KeptAndInOrder(), SmOnFabric()) {
  Subnet& subnet = test.Start({Redundant()});
  const Lid taken = subnet.port("host2").lid();
  subnet.port("newcomer").Set(port_info::kLid, taken);
  subnet.control().Connect(subnet.port("newcomer"), SwitchPort(subnet, "leaf0", 8));
  ExpectInOrder(subnet);
  ExpectEqual({req::kLidsAreKept, "the port that was there keeps its LID"},
              subnet.port("host2").lid(), taken);
}

CONFORMANCE_TEST(sm_lids, rebooted_port_gets_its_lid_back, KeptAndInOrder(), SmOnFabric()) {
  Subnet& subnet = test.Start({Redundant()});
  Port& port = subnet.port("host1");
  const Lid lid = port.lid();
  subnet.control().LinkDown(port);
  subnet.control().Reboot(port.node());
  ExpectInOrder(subnet);
  subnet.control().LinkUp(port);
  ExpectInOrder(subnet);
  ExpectEqual({req::kLidsAreKept, "it has its old LID"}, port.lid(), lid);
}

CONFORMANCE_TEST(sm_lids, lid_of_an_absent_port_is_spared, InOrderAnd({&req::kAbsentLidsAreSpared}),
                 SmOnFabric()) {
  Subnet& subnet = test.Start({Redundant()});
  Port& absent = subnet.port("host1");
  const Lid lid = absent.lid();
  subnet.control().LinkDown(absent);
  ExpectInOrder(subnet);
  subnet.control().Connect(subnet.port("newcomer"), SwitchPort(subnet, "leaf0", 8));
  ExpectInOrder(subnet);
  const Lid newcomers = subnet.port("newcomer").lid();
  subnet.control().LinkUp(absent);
  ExpectInOrder(subnet);
  Expect({req::kAbsentLidsAreSpared, "both ports keep their LIDs"},
         absent.lid() == lid && subnet.port("newcomer").lid() == newcomers);
}

void ExpectOnAllPorts(Subnet& subnet, const Field& field, uint64_t value, bool hosts_only) {
  ExpectInOrder(subnet);
  for (const Port* port : ManagedSubnet(subnet.sm_port()).end_ports) {
    if (!hosts_only || !port->node().is_switch())
      ExpectField({req::kSettingsReachPorts, "the setting reaches each port"}, port->info(), field,
                  value);
  }
}

DERIVED_TESTS(port_settings) {
  struct Row {
    const char* name;
    const Setting& setting;
    Field field;
    uint64_t value;
  };
  for (const Row& row :
       {Row{"lmc_1", setting::kLmc, port_info::kLmc, 1},
        Row{"lmc_3", setting::kLmc, port_info::kLmc, 3},
        Row{"lmc_7", setting::kLmc, port_info::kLmc, 7},
        Row{"subnet_prefix", setting::kSubnetPrefix, port_info::kGidPrefix, 0xFEC0'0000'0000'1234},
        Row{"subnet_timeout", setting::kSubnetTimeout, port_info::kSubnetTimeout, 13},
        Row{"sm_sl", setting::kSmSl, port_info::kMasterSmSl, 3}}) {
    DeriveTest(
        "sm_settings", row.name, InOrderAnd({&req::kSettingsReachPorts}), SmOnFabric(),
        [row](Scenario& test) {
          Subnet& subnet = test.Start({Redundant(), SmSettings().With(row.setting, row.value)});
          // A switch's port 0 may have an LMC of its own.
          ExpectOnAllPorts(subnet, row.field, row.value, row.field.name == port_info::kLmc.name);
        });
  }
}

CONFORMANCE_TEST(sm_settings, stale_ones_are_replaced, InOrderAnd(), SmOnFabric()) {
  ExpectInOrder(test.Start({.prepare = [](Fabric& fabric) {
    for (Port* port : fabric.EndPorts()) {
      port->Set(port_info::kMasterSmLid, 0x777);
      port->Set(port_info::kGidPrefix, 0xFEC0'0000'0000'0000 + port->node().index());
      port->SetPKey(0, PKey(0x8001));
    }
  }}));
}

}  // namespace
}  // namespace ibconform::suites
