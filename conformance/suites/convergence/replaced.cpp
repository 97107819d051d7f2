// A node comes back with its GUID and something else changed, as after a change of firmware.
#include <fmt/format.h>

#include "conformance/spec/requirements/convergence.h"
#include "conformance/suites/convergence/site.h"

namespace ibconform::suites {
namespace {

using fabric::NodePlan;

struct Refit {
  const char* name;
  bool of_switch;
  void (*edit)(NodePlan&);
};

void GiveNewFirmware(NodePlan& node) {
  ++node.revision;
  ++node.device_id;
  node.system_image = Guid(node.system_image + 0x1000);
}

const std::array<Refit, 8> kRefits{{
    {"host_firmware", false, GiveNewFirmware},
    {"host_description", false, [](NodePlan& node) { node.description = "renamed"; }},
    {"host_pkey_capacity", false, [](NodePlan& node) { node.pkey_capacity = 1; }},
    {"host_port_guid", false,
     [](NodePlan& node) { node.end_ports[0].guid = Guid(node.guid + 0x1000); }},
    {"switch_firmware", true, GiveNewFirmware},
    {"switch_port_0", true, [](NodePlan& node) { node.enhanced_port0 = true; }},
    {"switch_with_more_ports", true, [](NodePlan& node) { node.port_count += 8; }},
    {"switch_with_fewer_ports", true, [](NodePlan& node) { node.port_count -= 4; }},
}};

enum class Gap : uint8_t { kNone, kUntilMissed, kUnderAnotherMaster };
constexpr std::array kGapNames{"at_once", "once_missed", "under_another_master"};

// Returns the other end of each cable, by the number of its port.
std::map<unsigned, Port*> PullCables(Fabric& fabric, const Node& node) {
  std::map<unsigned, Port*> peers;
  for (unsigned number = 1; number <= node.port_count(); ++number) {
    Port& port = node.port(number);
    if (!port.peer()) continue;
    peers[number] = port.peer();
    fabric.LinkDown(port);
  }
  return peers;
}

// The refitted node waits in the topology, with no cable.
void Replace(Scenario& test, const Refit& refit, Gap gap) {
  fabric::Topology topology = TwoSwitches(3);
  const size_t original = refit.of_switch ? topology.nodes.size() - 1 : 2;
  NodePlan spare = topology.nodes[original];
  refit.edit(spare);
  topology.nodes.push_back(spare);
  Subnet& subnet = test.Start({topology, Sociable()});
  Fabric& fabric = subnet.control();

  std::optional<OtherSm> master;
  if (gap == Gap::kUnderAnotherMaster)
    GivenHandedOver(master.emplace(subnet.host(2), 15, SmState::kStandby));
  const std::map<unsigned, Port*> peers = PullCables(fabric, fabric.node(original));
  if (gap == Gap::kUntilMissed && !ExpectConverged(req::kKnowsRefittedNodes, subnet.host(0)))
    return;
  const Node& refitted = fabric.node(topology.nodes.size() - 1);
  for (const auto& [number, peer] : peers) {
    // A host moves to the switch's last port.
    fabric.Connect(refitted.port(peer->is_end_port() ? refitted.port_count() : number), *peer);
  }
  if (master) GivenHandedBack(*master);
  ExpectConverged(req::kKnowsRefittedNodes, subnet.host(0));
}

DERIVED_TESTS(refits) {
  for (const Refit& refit : kRefits) {
    for (size_t gap = 0; gap < kGapNames.size(); ++gap) {
      DeriveTest("sm_refit", fmt::format("{}_{}", refit.name, kGapNames[gap]),
                 Verifies(req::kKnowsRefittedNodes), SiteNeeds(),
                 [&refit, gap](Scenario& test) { Replace(test, refit, static_cast<Gap>(gap)); });
    }
  }
}

}  // namespace
}  // namespace ibconform::suites
