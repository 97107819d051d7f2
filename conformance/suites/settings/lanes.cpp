// The settings of QoS, on ports of each kind and with tables of each size.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "conformance/harness/tuning.h"
#include "conformance/model/qos.h"
#include "conformance/spec/requirements/options.h"
#include "conformance/spec/requirements/subnet_setup.h"
#include "conformance/suites/convergence/smp_kinds.h"
#include "conformance/suites/convergence/whole_audit.h"
#include "conformance/suites/sm/shapes.h"

namespace ibconform::suites {
namespace {

constexpr unsigned kVlsInUse = 8;
constexpr unsigned kBlockEntries = vl_arbitration::kEntries.entries;

// host1 is a router, and switch1 has an enhanced port 0.
Subnet& StartWithQos(
    Scenario& test, const SmSettings& settings,
    const std::function<void(Port&)>& prepare = [](Port&) {}) {
  fabric::Topology topology = TwoSwitches(3);
  topology.nodes[2].type = NodeType::kRouter;
  topology.nodes.back().enhanced_port0 = true;
  // Whether a Set for all input ports includes a base port 0 is not known.
  if (settings.values().contains(std::string(setting::kOptimizedSlToVl.name)))
    topology.nodes[topology.nodes.size() - 2].enhanced_port0 = true;
  return test.Start({.topology = topology,
                     .settings = settings.With(setting::kQos, 1),
                     .prepare = [&](Fabric& fabric) {
                       for (const Port* port : ManagedSubnet(fabric.FindEndPort("sm")).linked_ports)
                         prepare(port->node().port(port->number()));
                     }});
}

// In the devices and in the SA, also after a reboot.
void ExpectLanes(Subnet& subnet, const Layout& records, const Audit& audit) {
  const Audit with_sa = [&](const ManagedSubnet& managed, Flaws& flaws) {
    model::AuditAll(managed, flaws);
    audit(managed, flaws);
    if (flaws.empty()) AuditTable(subnet.host(0).sa(), records, managed, flaws);
  };
  if (!ExpectInTheEnd(req::kLaneSettingsApply, subnet, with_sa)) return;
  for (const char* name : {"switch1", "host2"}) subnet.control().Reboot(subnet.port(name).node());
  ExpectInTheEnd(req::kLaneSettingsApply, subnet, with_sa);
}

// An entry has its VL in the upper byte. No two of a port's 128 are alike.
unsigned ArbitrationEntry(bool is_high, unsigned index) {
  return (index + is_high) % kVlsInUse << 8 | (1 + index + 100 * is_high);
}

std::string ArbitrationText(bool is_high) {
  std::vector<std::string> entries;
  for (unsigned i = 0; i < 2 * kBlockEntries; ++i) {
    const unsigned entry = ArbitrationEntry(is_high, i);
    entries.push_back(fmt::format("{}:{}", entry >> 8, entry & 0xFF));
  }
  return fmt::format("{}", fmt::join(entries, ","));
}

void AuditArbitration(const Port& port, bool is_high, Flaws& flaws) {
  const uint64_t capacity =
      port.Get(is_high ? port_info::kVlArbitrationHighCap : port_info::kVlArbitrationLowCap);
  for (unsigned first = 0; first < capacity; first += kBlockEntries) {
    const uint32_t number = 1 + 2 * is_high + first / kBlockEntries;
    const Record block =
        *port.node().Attribute(port, vl_arbitration::kLayout, number << 16 | port.number());
    for (unsigned i = first; i < std::min<uint64_t>(capacity, first + kBlockEntries); ++i) {
      if (block.Get(vl_arbitration::kEntries[i - first]) == ArbitrationEntry(is_high, i)) continue;
      flaws.push_back({"each port has as much of each table as it can hold",
                       fmt::format("{}, block {}, entry {}", port.Name(), number, i - first)});
      return;
    }
  }
}

void ExpectArbitration(Scenario& test, unsigned low_capacity, unsigned high_capacity) {
  constexpr unsigned kLimit = 0xA5;
  Subnet& subnet = StartWithQos(test,
                                SmSettings()
                                    .With(setting::kHighLimit, kLimit)
                                    .With(setting::kLowArbitration, ArbitrationText(false))
                                    .With(setting::kHighArbitration, ArbitrationText(true)),
                                [&](Port& port) {
                                  port.Set(port_info::kVlArbitrationLowCap, low_capacity);
                                  port.Set(port_info::kVlArbitrationHighCap, high_capacity);
                                });
  ExpectLanes(subnet, vl_arbitration_record::kLayout,
              [](const ManagedSubnet& managed, Flaws& flaws) {
                for (const Port* port : managed.linked_ports) {
                  for (const bool is_high : {false, true}) AuditArbitration(*port, is_high, flaws);
                  if (port->Get(port_info::kVlHighLimit) != kLimit)
                    flaws.push_back({"each port has the VLHighLimit", port->Name()});
                }
              });
}

// Each kind of port has the same map, turned by another number of VLs.
enum Turn : uint8_t { kForAll, kForHosts, kForRouters, kForSwitches, kForPort0 };

unsigned TurnedVl(unsigned sl, unsigned turn) { return (sl + sl / 8 + turn) % kVlsInUse; }

std::string MapText(unsigned turn) {
  std::array<unsigned, 16> vls{};
  for (unsigned sl = 0; sl < vls.size(); ++sl) vls[sl] = TurnedVl(sl, turn);
  return fmt::format("{}", fmt::join(vls, ","));
}

Turn TurnOf(const Port& port) {
  if (port.node().is_switch()) return kForSwitches;
  return port.node().type() == NodeType::kRouter ? kForRouters : kForHosts;
}

// A link with fewer VLs may fold its map in any way, so long as it stays within them.
void AuditMapAt(const Port& exit, unsigned turn, const ManagedSubnet& managed, Flaws& flaws) {
  for (const Port* input : managed.linked_ports) {
    for (uint8_t sl = 0; model::Feeds(*input, exit) && sl < 16; ++sl) {
      const unsigned vl = model::VlFor(sl, *input, exit);
      if (exit.operational_vls() == kVlsInUse ? vl == TurnedVl(sl, turn)
                                              : vl < exit.operational_vls())
        continue;
      flaws.push_back({"each port has the map for its kind", exit.Name()});
      return;
    }
  }
}

void ExpectMaps(Subnet& subnet, Turn special) {
  ExpectLanes(subnet, sl_to_vl_record::kLayout, [&](const ManagedSubnet& managed, Flaws& flaws) {
    for (const Port* exit : managed.linked_ports)
      AuditMapAt(*exit, TurnOf(*exit) == special ? special : kForAll, managed, flaws);
    if (special == kForPort0 && subnet.port("switch1").VlOf(0) != TurnedVl(0, kForPort0))
      flaws.push_back({"each port has the map for its kind", "an enhanced port 0"});
  });
}

SmSettings WithCommonMap() { return SmSettings().With(setting::kSlToVl, MapText(kForAll)); }

// One link of each switch may have fewer VLs than the rest.
void ExpectOptimizedMaps(Scenario& test, bool is_uneven) {
  const auto prepare = [&](Port& port) {
    if (port.node().is_switch()) port.node().SetSwitchInfo(switch_info::kOptimizedSlToVl, 1);
    const auto is_odd = [](const Port& end) { return end.node().description() == "host0"; };
    if (is_uneven && (is_odd(port) || is_odd(*port.peer())))
      Limit(port, port_info::kVlCap, port_info::kOperationalVls, 2);
  };
  ExpectMaps(StartWithQos(test, WithCommonMap().With(setting::kOptimizedSlToVl, 1), prepare),
             kForAll);
}

DERIVED_TESTS(lane_tuning) {
  const auto derive = [](const std::string& name, std::function<void(Scenario&)> body) {
    DeriveTest("sm_lanes", name, Verifies(req::kLaneSettingsApply),
               Needs(Role::kSm, Role::kSa, Ability::kFabricControl), std::move(body));
  };
  for (const auto& [low, high] : {std::pair(8, 1), std::pair(31, 32), std::pair(32, 33),
                                  std::pair(63, 40), std::pair(64, 64)}) {
    derive(fmt::format("arbitration_of_{}_and_{}", low, high),
           [a = low, b = high](Scenario& test) { ExpectArbitration(test, a, b); });
  }
  for (const auto& [which, turn] : {std::pair(&setting::kHostSlToVl, kForHosts),
                                    std::pair(&setting::kRouterSlToVl, kForRouters),
                                    std::pair(&setting::kSwitchSlToVl, kForSwitches),
                                    std::pair(&setting::kPort0SlToVl, kForPort0)}) {
    derive(std::string(which->name), [special = which, by = turn](Scenario& test) {
      ExpectMaps(StartWithQos(test, WithCommonMap().With(*special, MapText(by))), by);
    });
  }
  derive("common_map",
         [](Scenario& test) { ExpectMaps(StartWithQos(test, WithCommonMap()), kForAll); });
  derive("optimized", [](Scenario& test) { ExpectOptimizedMaps(test, false); });
  derive("optimized_with_uneven_links", [](Scenario& test) { ExpectOptimizedMaps(test, true); });
  derive("optimized_where_no_switch_can", [](Scenario& test) {
    ExpectMaps(StartWithQos(test, WithCommonMap().With(setting::kOptimizedSlToVl, 1)), kForAll);
  });
}

size_t SetsThatReached(const Subnet& subnet, const Port& port, const Layout& attribute) {
  return std::ranges::count_if(subnet.wire().arrived(), [&](const Frame& frame) {
    return frame.port == &port && frame.Is(Method::kSet, attribute);
  });
}

CONFORMANCE_TEST(sm_lanes, no_map_without_the_capability, Verifies(req::kSmpsAreValid),
                 SmOnFabric()) {
  const Subnet& subnet = StartWithQos(test, WithCommonMap(), [](Port& port) {
    Port& end = port.end_port();
    end.Set(port_info::kCapabilityMask,
            end.Get(port_info::kCapabilityMask) & ~capability::kSlMapping);
    Limit(port, port_info::kVlCap, port_info::kOperationalVls, 1);
  });
  for (const char* name : {"host0", "switch0"}) {
    ExpectEqual({req::kSmpsAreValid, "a node without SL mapping gets no map"},
                SetsThatReached(subnet, subnet.port(name), sl_to_vl::kLayout), 0);
  }
}

CONFORMANCE_TEST(sm_lanes, no_arbitration_without_a_table, Verifies(req::kSmpsAreValid),
                 SmOnFabric()) {
  const Subnet& subnet = StartWithQos(test, {}, [](Port& port) {
    Limit(port, port_info::kVlCap, port_info::kOperationalVls, 1);
    port.Set(port_info::kVlArbitrationLowCap, 0);
    port.Set(port_info::kVlArbitrationHighCap, 0);
  });
  for (const char* name : {"host0", "switch0"}) {
    ExpectEqual({req::kSmpsAreValid, "a port without arbitration gets no table"},
                SetsThatReached(subnet, subnet.port(name), vl_arbitration::kLayout), 0);
  }
}

}  // namespace
}  // namespace ibconform::suites
