// The SL-to-VL and arbitration tables of links.
#include <fmt/format.h>

#include "conformance/spec/requirements/subnet_setup.h"
#include "conformance/suites/sm/audit.h"
#include "conformance/suites/sm/shapes.h"

namespace ibconform::suites {
namespace {

constexpr uint64_t kEndlessHighLimit = 255;

unsigned WeightOf(const Port& port, uint8_t vl, unsigned block) {
  const std::optional<Record> table =
      port.node().Attribute(port, vl_arbitration::kLayout, block << 16 | port.number());
  unsigned weight = 0;
  for (unsigned i = 0; table && i < vl_arbitration::kEntries.entries; ++i) {
    const uint64_t entry = table->Get(vl_arbitration::kEntries[i]);
    if ((entry >> 8 & 0xF) == vl) weight += entry & 0xFF;
  }
  return weight;
}

// Whether packets go from one to the other. A host's port has one table, for its own packets.
bool Feeds(const Port& input, const Port& exit) {
  return exit.node().is_switch() ? &input.node() == &exit.node() && &input != &exit
                                 : &input == &exit;
}

uint8_t VlFor(uint8_t sl, const Port& input, const Port& exit) {
  return exit.VlOf(sl, exit.node().is_switch() ? input.number() : 0);
}

Verifies QosRules() {
  return Verifies(req::kSlToVlIsUsable, req::kOtherSlsAreUsable, req::kHighLimitFits);
}

void AuditSlToVl(const Port& input, const Port& exit, Flaws& flaws) {
  for (uint8_t sl = 0; sl < 16; ++sl) {
    const uint8_t vl = VlFor(sl, input, exit);
    if (vl < exit.operational_vls() || (sl != 0 && vl == kManagementVl)) continue;
    const Check check = sl == 0 ? Check("SL 0 maps to an operational VL")
                                : Check(req::kOtherSlsAreUsable, "SLs map to operational VLs");
    flaws.push_back({check, fmt::format("{} has {} VLs and maps SL {} to VL {}", exit.Name(),
                                        exit.operational_vls(), sl, vl)});
  }
}

void AuditQos(const Reach& reach, Flaws& flaws) {
  constexpr unsigned kLowBlock = 1;
  constexpr unsigned kHighBlock = 3;
  for (const Port* port : reach.linked_ports) {
    for (const Port* input : reach.linked_ports) {
      if (Feeds(*input, *port)) AuditSlToVl(*input, *port, flaws);
    }
    const uint8_t vl = port->VlOf(0);
    if (port->operational_vls() == 1 || WeightOf(*port, vl, kHighBlock) > 0) continue;
    if (WeightOf(*port, vl, kLowBlock) == 0)
      flaws.push_back({"arbitration serves the VL of SL 0", port->Name()});
    if (port->Get(port_info::kVlHighLimit) == kEndlessHighLimit)
      flaws.push_back({{req::kHighLimitFits, "SL 0 cannot be starved"}, port->Name()});
  }
}

DERIVED_TESTS(qos_on_uneven_links) {
  for (const auto& [vls, code] : kVlCodes) {
    DeriveTest("sm_qos", fmt::format("vls_{}", vls), QosRules(), SmOnFabric(),
               [cap = code](Scenario& test) {
                 ExpectEventually(StartUneven(test, port_info::kVlCap, port_info::kOperationalVls,
                                              cap, SmSettings().With(setting::kQos, 1)),
                                  AuditQos);
               });
  }
}

CONFORMANCE_TEST(sm_qos, tables_return_after_a_reboot, QosRules(), SmOnFabric()) {
  Subnet& subnet = StartUneven(test, port_info::kVlCap, port_info::kOperationalVls, 2,
                               SmSettings().With(setting::kQos, 1));
  for (const char* node : {"leaf2", "host1"}) subnet.control().Reboot(subnet.port(node).node());
  Given("the subnet comes up again",
        subnet.Poll([&] { return subnet.truth().IsUpAround(subnet.sm_port()); }));
  ExpectEventually(subnet, AuditQos);
}

void ExpectQosForNewcomer(Subnet& subnet) {
  Port& newcomer = subnet.port("newcomer");
  Limit(newcomer, port_info::kVlCap, port_info::kOperationalVls, 2);
  subnet.control().Connect(newcomer, SwitchPort(subnet, "leaf2", 8));
  subnet.AwaitUp();
  ExpectEventually(subnet, AuditQos);
}

// The switch's port has more VLs than it may use on this link.
CONFORMANCE_TEST(sm_qos, newcomer_with_fewer_vls, QosRules(), SmOnFabric()) {
  ExpectQosForNewcomer(test.Start({Redundant(), Hasty().With(setting::kQos, 1)}));
}

CONFORMANCE_TEST(sm_qos, set_is_lost, QosRules(), SmOnFabric()) {
  Subnet& subnet = test.Start({Redundant(), Hasty().With(setting::kQos, 1)});
  Limit(SwitchPort(subnet, "leaf2", 8), port_info::kVlCap, port_info::kOperationalVls, 2);
  LoseNextSet(subnet, subnet.port("newcomer").node(), sl_to_vl::kLayout);
  ExpectQosForNewcomer(subnet);
}

// A switch has a table for each pair of ports, and one that reboots has forgotten them all.
CONFORMANCE_TEST(sm_qos, map_reaches_every_table, Verifies(req::kSettingsReachPorts),
                 SmOnFabric()) {
  static constexpr std::array<unsigned, 16> kVls{0, 3, 2, 1, 7, 6, 5, 4, 1, 1, 2, 2, 3, 3, 0, 7};
  Subnet& subnet = test.Start(
      {Redundant(), SmSettings()
                        .With(setting::kQos, 1)
                        .With(setting::kSlToVl, fmt::format("{}", fmt::join(kVls, ",")))});
  const Audit has_the_map = [](const Reach& reach, Flaws& flaws) {
    for (const Port* exit : reach.linked_ports) {
      for (const Port* input : reach.linked_ports) {
        if (!Feeds(*input, *exit)) continue;
        std::array<unsigned, 16> vls{};
        for (uint8_t sl = 0; sl < 16; ++sl) vls[sl] = VlFor(sl, *input, *exit);
        if (vls != kVls)
          flaws.push_back({"each SL has its configured VL",
                           fmt::format("{}, from port {}", exit->Name(), input->number())});
      }
    }
  };
  ExpectEventually(subnet, has_the_map);
  for (const char* node : {"leaf2", "host1"}) subnet.control().Reboot(subnet.port(node).node());
  subnet.control().Connect(subnet.port("newcomer"), SwitchPort(subnet, "leaf0", 8));
  ExpectEventually(subnet, has_the_map);
}

}  // namespace
}  // namespace ibconform::suites
