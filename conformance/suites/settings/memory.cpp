// An SM that has kept its ports' LIDs and M_Keys on disk starts again, and things have changed.
#include <fmt/format.h>

#include "conformance/harness/tuning.h"
#include "conformance/spec/requirements/options.h"
#include "conformance/suites/convergence/site.h"
#include "conformance/suites/support/plans.h"

namespace ibconform::suites {
namespace {

Verifies MemoryRule() { return Verifies(req::kAddressesAreRemembered); }
Check Remembers(const char* what) { return {req::kAddressesAreRemembered, what}; }

SmSettings Remembering(const SmSettings& settings = {}) {
  return settings.With(setting::kKeepAddresses, 1);
}

std::map<const Port*, Lid> LidsOfPorts(const Subnet& subnet) {
  std::map<const Port*, Lid> lids;
  for (const Port* port : ManagedSubnet(subnet.sm_port()).end_ports) lids[port] = port->lid();
  return lids;
}

void RestartAfter(Subnet& subnet, const std::function<void()>& change, const SmSettings& settings) {
  subnet.AwaitQuiet();
  subnet.StopSm(subnet.sm_port());
  change();
  subnet.StartSm(subnet.sm_port(), Remembering(settings));
  ExpectConverged(req::kAddressesAreRemembered, subnet.host(0));
}

void CutPower(Subnet& subnet) {
  for (const Port* port : subnet.truth().EndPorts()) subnet.control().Reboot(port->node());
}

// No SM would choose these LIDs by itself, and they suit each LMC here.
void ExpectLidsOutlastPowerCut(Scenario& test, unsigned old_lmc, unsigned new_lmc) {
  fabric::Topology topology = TwoSwitches(3);
  PresetLids(topology);
  Subnet& subnet = test.Start({topology, Remembering().With(setting::kLmc, old_lmc)});
  const std::map<const Port*, Lid> before = LidsOfPorts(subnet);
  RestartAfter(subnet, [&] { CutPower(subnet); }, SmSettings().With(setting::kLmc, new_lmc));
  // A range that has to grow may move.
  for (const auto& [port, lid] : before) {
    if (new_lmc <= old_lmc || port->node().is_switch())
      ExpectEqual(Remembers("a port gets its LID back"), port->lid(), lid);
  }
}

// The SM's own choice is dense, so ranges that grow run into each other.
void ExpectDenseLidsRearranged(Scenario& test, unsigned old_lmc, unsigned new_lmc) {
  Subnet& subnet = test.Start({TwoSwitches(3), Remembering().With(setting::kLmc, old_lmc)});
  RestartAfter(subnet, [] {}, SmSettings().With(setting::kLmc, new_lmc));
}

DERIVED_TESTS(remembered_lids) {
  for (const auto& [from, to] : {std::pair(0, 0), std::pair(2, 2), std::pair(0, 2), std::pair(1, 2),
                                 std::pair(2, 1), std::pair(2, 0)}) {
    const auto derive = [a = from, b = to](const char* what,
                                           void (*body)(Scenario&, unsigned, unsigned)) {
      DeriveTest("sm_memory", fmt::format("{}_from_lmc_{}_to_{}", what, a, b), MemoryRule(),
                 SiteNeeds(), [=](Scenario& test) { body(test, a, b); });
    };
    derive("power_cut", ExpectLidsOutlastPowerCut);
    derive("restart", ExpectDenseLidsRearranged);
  }
}

// The newcomer's range is that of an absent port, or overlaps it. Then that port returns.
void ExpectAbsentLidsDefended(Scenario& test, unsigned old_lmc, unsigned offset) {
  constexpr unsigned kLmc = 2;
  constexpr Lid kBase{0x40};
  fabric::Topology topology = TwoSwitches(2);
  PlanOf(topology, "host1").lid = Lid(kBase + offset);
  topology.AddHost("newcomer");
  PlanOf(topology, "newcomer").lid = kBase;
  Subnet& subnet = test.Start({topology, Remembering().With(setting::kLmc, old_lmc)});
  Port& absent = subnet.port("host1");
  RestartAfter(
      subnet,
      [&] {
        subnet.control().LinkDown(absent);
        subnet.control().Connect(subnet.port("newcomer"), subnet.port("switch0").node().port(8));
      },
      SmSettings().With(setting::kLmc, kLmc));
  const Lid given = subnet.port("newcomer").lid();
  subnet.control().LinkUp(absent);
  ExpectConverged(req::kAddressesAreRemembered, subnet.host(0));
  ExpectEqual(Remembers("the newcomer keeps what it was given"), subnet.port("newcomer").lid(),
              given);
  if (old_lmc == kLmc) ExpectEqual(Remembers("a port gets its LID back"), absent.lid(), kBase);
}

CONFORMANCE_TEST(sm_memory, newcomer_has_an_absent_range, MemoryRule(), SiteNeeds()) {
  ExpectAbsentLidsDefended(test, 2, 0);
}

CONFORMANCE_TEST(sm_memory, newcomer_covers_an_absent_lid, MemoryRule(), SiteNeeds()) {
  ExpectAbsentLidsDefended(test, 0, 3);
}

void ExpectKeyChanged(Scenario& test, unsigned protection, uint64_t new_key) {
  const SmSettings settings = SmSettings().With(setting::kMKeyProtection, protection);
  Subnet& subnet =
      test.Start({TwoSwitches(3), Remembering(settings).With(setting::kMKey, kSiteMKey)});
  RestartAfter(
      subnet, [&] { subnet.control().Reboot(subnet.port("host2").node()); },
      settings.With(setting::kMKey, new_key));
  for (const Port* port : subnet.truth().EndPorts())
    ExpectEqual(Remembers("each port has the new M_Key"), port->Get(port_info::kMKey), new_key);
  subnet.control().Reboot(subnet.port("switch1").node());
  ExpectConverged(req::kAddressesAreRemembered, subnet.host(0));
}

DERIVED_TESTS(remembered_keys) {
  for (const unsigned protection : {0, 1, 2}) {
    for (const uint64_t key : {uint64_t{0}, kSiteMKey << 1}) {
      DeriveTest("sm_memory",
                 fmt::format("m_key_is_{}_at_level_{}", key ? "changed" : "removed", protection),
                 MemoryRule(), SiteNeeds(),
                 [=](Scenario& test) { ExpectKeyChanged(test, protection, key); });
    }
  }
}

}  // namespace
}  // namespace ibconform::suites
