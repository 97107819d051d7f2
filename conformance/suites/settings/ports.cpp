// Each setting of ports and switches, at each kind of port that it is for.
#include <fmt/format.h>

#include "conformance/harness/tuning.h"
#include "conformance/spec/requirements/options.h"
#include "conformance/suites/convergence/whole_audit.h"
#include "conformance/suites/sm/shapes.h"

namespace ibconform::suites {
namespace {

// host1 is a router, and switch1 has an enhanced port 0. host2 is plugged in late.
Subnet& StartMixed(
    Scenario& test, const SmSettings& settings,
    const std::function<void(Fabric&)>& prepare = [](Fabric&) {}) {
  fabric::Topology topology = TwoSwitches(3);
  topology.nodes[2].type = NodeType::kRouter;
  topology.nodes.back().enhanced_port0 = true;
  return test.Start({.topology = topology, .settings = settings, .prepare = [&](Fabric& fabric) {
                       prepare(fabric);
                       fabric.LinkDown(fabric.FindEndPort("host2"));
                     }});
}

// Before and after a host arrives and a switch reboots.
void ExpectAlways(Subnet& subnet, const Audit& audit) {
  if (!ExpectInTheEnd(req::kPortSettingsApply, subnet, audit)) return;
  subnet.control().LinkUp(subnet.port("host2"));
  subnet.control().Reboot(subnet.port("switch1").node());
  ExpectConverged(req::kPortSettingsApply, subnet.host(0));
  ExpectInTheEnd(req::kPortSettingsApply, subnet, audit);
}

bool HasLink(const Port& /*port*/) { return true; }
bool IsTrunk(const Port& port) { return !port.is_end_port() && !port.peer()->is_end_port(); }
bool IsEdge(const Port& port) { return !port.is_end_port() && port.peer()->is_end_port(); }

struct LinkSetting {
  const Setting& setting;
  Field field;
  bool (*is_for)(const Port&);
  std::array<uint64_t, 2> values;  // Between them, each bit is set and clear.
};

const std::array<LinkSetting, 6> kLinkSettings{{
    {setting::kHoqLife, port_info::kHoqLife, IsTrunk, {0b01011, 0b10100}},
    {setting::kEdgeHoqLife, port_info::kHoqLife, IsEdge, {0b01011, 0b10100}},
    {setting::kVlStallCount, port_info::kVlStallCount, IsTrunk, {0b101, 0b010}},
    {setting::kEdgeVlStallCount, port_info::kVlStallCount, IsEdge, {0b101, 0b010}},
    {setting::kPhyErrorThreshold, port_info::kLocalPhyErrors, HasLink, {0b0101, 0b1010}},
    {setting::kOverrunThreshold, port_info::kOverrunErrors, HasLink, {0b0101, 0b1010}},
}};

// The ports start with the other value.
void ExpectLinkSetting(Scenario& test, const LinkSetting& row, size_t which) {
  const uint64_t value = row.values[which];
  Subnet& subnet = StartMixed(test, SmSettings().With(row.setting, value), [&](Fabric& fabric) {
    for (const Port* port : ManagedSubnet(fabric.FindEndPort("sm")).linked_ports) {
      if (row.is_for(*port))
        port->node().port(port->number()).Set(row.field, row.values[1 - which]);
    }
  });
  ExpectAlways(subnet, [&](const ManagedSubnet& managed, Flaws& flaws) {
    for (const Port* port : managed.linked_ports) {
      // A router's own port has a queue too, which the SM may treat as it likes.
      if (port->is_end_port() && !row.is_for(*port)) continue;
      if (row.is_for(*port) == (port->Get(row.field) == value)) continue;
      flaws.push_back({"just the ports that it is for have the value",
                       fmt::format("{} has {}", port->Name(), port->Get(row.field))});
    }
  });
}

void ExpectSwitchLifetime(Scenario& test, uint64_t value, uint64_t leftover) {
  Subnet& subnet =
      StartMixed(test, SmSettings().With(setting::kSwitchLifetime, value), [&](Fabric& fabric) {
        fabric.FindEndPort("switch0").node().SetSwitchInfo(switch_info::kLifeTimeValue, leftover);
      });
  ExpectAlways(subnet, [&](const ManagedSubnet& managed, Flaws& flaws) {
    for (const Node* node : managed.switches) {
      const uint64_t found = node->switch_info().Get(switch_info::kLifeTimeValue);
      if (found != value)
        flaws.push_back({"each switch has the value", fmt::format("one has {}", found)});
    }
  });
}

// The switches start with the opposite.
void ExpectEnforcement(Scenario& test, const char* mode, bool inbound, bool outbound) {
  Subnet& subnet =
      StartMixed(test, SmSettings().With(setting::kEnforcement, mode), [&](Fabric& fabric) {
        Port& edge = *fabric.FindEndPort("host0").peer();
        edge.Set(port_info::kPartitionEnforcementInbound, !inbound);
        edge.Set(port_info::kPartitionEnforcementOutbound, !outbound);
      });
  ExpectAlways(subnet, [&](const ManagedSubnet& managed, Flaws& flaws) {
    for (const Port* port : managed.linked_ports) {
      if (port->Get(port_info::kPartitionEnforcementInbound) != (inbound && IsEdge(*port)) ||
          port->Get(port_info::kPartitionEnforcementOutbound) != (outbound && IsEdge(*port)))
        flaws.push_back({"edge ports enforce in just those directions", port->Name()});
    }
  });
}

void ExpectLmcOfSwitches(Scenario& test, bool on_switches) {
  SmSettings settings = SmSettings().With(setting::kLmc, 2);
  settings = settings.With(setting::kLmcOnSwitches, on_switches);
  Subnet& subnet = StartMixed(test, settings);
  ExpectAlways(subnet, [&](const ManagedSubnet& managed, Flaws& flaws) {
    model::AuditAll(managed, flaws);
    if (subnet.port("switch0").lmc() != 0 || subnet.port("switch1").lmc() != (on_switches ? 2 : 0))
      flaws.push_back({"a switch has the LMC only if it can and should", ""});
  });
}

DERIVED_TESTS(port_tuning) {
  const auto derive = [](const std::string& name, std::function<void(Scenario&)> body) {
    DeriveTest("sm_tuning", name, Verifies(req::kPortSettingsApply),
               Needs(Role::kSm, Role::kSa, Ability::kFabricControl), std::move(body));
  };
  for (const LinkSetting& row : kLinkSettings) {
    for (const size_t which : {0, 1}) {
      derive(fmt::format("{}_{}", row.setting.name, row.values[which]),
             [&row, which](Scenario& test) { ExpectLinkSetting(test, row, which); });
    }
  }
  derive("switch_lifetime_11",
         [](Scenario& test) { ExpectSwitchLifetime(test, 0b01011, 0b10100); });
  derive("switch_lifetime_20",
         [](Scenario& test) { ExpectSwitchLifetime(test, 0b10100, 0b01011); });
  derive("enforcement_both", [](Scenario& test) { ExpectEnforcement(test, "both", true, true); });
  derive("enforcement_in", [](Scenario& test) { ExpectEnforcement(test, "in", true, false); });
  derive("enforcement_out", [](Scenario& test) { ExpectEnforcement(test, "out", false, true); });
  derive("enforcement_off", [](Scenario& test) { ExpectEnforcement(test, "off", false, false); });
  derive("lmc_on_switches", [](Scenario& test) { ExpectLmcOfSwitches(test, true); });
  derive("no_lmc_on_switches", [](Scenario& test) { ExpectLmcOfSwitches(test, false); });
}

}  // namespace
}  // namespace ibconform::suites
