#include "conformance/suites/support/plans.h"

#include <fmt/format.h>

#include <algorithm>

namespace ibconform::suites {
namespace {

fabric::Topology VariedTopology() {
  constexpr LinkRate kEdr{Width::k4x, Speed::kEdr};
  fabric::Topology topology;
  const auto sm = topology.AddHost("sm");
  const auto switch0 = topology.AddSwitch("switch0");
  const auto switch1 = topology.AddSwitch("switch1", 20);
  const auto switch2 = topology.AddSwitch("switch2", 4);
  topology.nodes[switch1].enhanced_port0 = true;
  topology.Connect(sm, switch0);
  topology.Connect({switch0, 8}, {switch1, 17}, kEdr);
  topology.Connect({switch1, 20}, {switch2, 4}, {Width::k4x, Speed::kFdr});

  topology.Connect(topology.AddHost("edr0"), switch0, kEdr);
  topology.Connect(topology.AddHost("edr1"), switch0, kEdr);
  topology.Connect(topology.AddHost("edr2"), switch1, kEdr);
  topology.Connect(topology.AddHost("far"), switch2, kEdr);
  topology.Connect(topology.AddHost("slow"), switch2, {Width::k1x, Speed::kSdr});
  topology.Connect(topology.AddHost("small"), switch0, {Width::k12x, Speed::kSdr});
  const auto dual = topology.AddHost("dual", 2);
  topology.Connect(dual, switch0);
  topology.Connect(dual, switch1, {Width::k4x, Speed::kDdr});
  const auto router = topology.AddHost("router");
  topology.nodes[router].type = NodeType::kRouter;
  topology.Connect(router, switch1, {Width::k1x, Speed::kDdr});

  for (size_t i = 0; i < topology.nodes.size(); ++i) {
    topology.nodes[i].system_image = Guid(0x0200'00A5'0000'0100 + i / 2);
    topology.nodes[i].vendor_id = static_cast<uint32_t>(0x02A501 + i % 3);
    topology.nodes[i].pkey_capacity = i % 2 == 0 ? 32 : 16;
    topology.nodes[i].revision = static_cast<uint32_t>(0x010200A0 + i % 5);
    topology.nodes[i].device_id = static_cast<uint16_t>(0x1A01 + i % 4);
  }
  PresetLids(topology);
  return topology;
}

// Fields that are equal everywhere would hide an SA that takes one for another.
void VaryDevices(Fabric& fabric) {
  for (Port* port : fabric.EndPorts()) {
    // Without this, the fields of extended speeds would be reserved.
    port->Set(port_info::kCapabilityMask,
              port->Get(port_info::kCapabilityMask) | capability::kExtendedSpeeds);
    Node& node = port->node();
    if (node.is_switch()) node.SetSwitchInfo(switch_info::kPartitionEnforcementCap, 32);
    for (unsigned number = 1; number <= node.port_count(); ++number) {
      node.port(number).Set(port_info::kMtuCap, Mtu::k4096);
    }
  }
  fabric.FindEndPort("small").Set(port_info::kMtuCap, Mtu::k1024);
  fabric.FindEndPort("switch2").node().port(4).Set(port_info::kMtuCap, Mtu::k2048);
  fabric.FindEndPort("slow").peer()->Set(port_info::kMtuCap, Mtu::k512);

  Port& odd = fabric.FindEndPort("slow");
  odd.Set(port_info::kDiagCode, 0x0102);
  odd.Set(port_info::kVlCap, 2);
  odd.Set(port_info::kInitType, 1);
  odd.Set(port_info::kVlArbitrationLowCap, 3);
  odd.Set(port_info::kVlArbitrationHighCap, 2);
  odd.Set(port_info::kRespTimeValue, 17);
  odd.Set(port_info::kMaxCreditHint, 0x0304);
  odd.Set(port_info::kLinkRoundTripLatency, 0x050607);
}

}  // namespace

fabric::PortPlan& PlanOf(fabric::Topology& topology, std::string_view description) {
  const auto node = std::ranges::find(topology.nodes, description, &fabric::NodePlan::description);
  assert(node != topology.nodes.end());
  return node->end_ports.front();
}

void PresetLids(fabric::Topology& topology) {
  unsigned next = 0xC0;
  for (fabric::NodePlan& node : topology.nodes) {
    for (fabric::PortPlan& port : node.end_ports) port.lid = Lid(next += 0x18);
  }
}

SubnetPlan Partitioned() {
  fabric::Topology topology = TwoSwitches(6);
  const auto guid = [&](PartitionedHost host) {
    return PlanOf(topology, fmt::format("host{}", static_cast<int>(host))).guid.value();
  };
  const std::string partitions = fmt::format(
      "Default=0x7fff : ALL=limited, SELF=full, ALL_SWITCHES=full ;\n"
      "Red={:#x} : SELF=full, {:#x}=full, {:#x}=full, {:#x}=limited, {:#x}=limited ;\n"
      "Blue={:#x} : SELF=full, {:#x}=full, {:#x}=full ;\n",
      Limited(kRed).value(), guid(kRed0), guid(kRed1), guid(kLimitedRed0), guid(kLimitedRed1),
      Limited(kBlue).value(), guid(kBlue0), guid(kBlue1));
  return {.topology = topology, .settings = SmSettings().With(setting::kPartitions, partitions)};
}

SubnetPlan Varied(const SmSettings& settings) {
  return {.topology = VariedTopology(), .settings = settings, .prepare = VaryDevices};
}

}  // namespace ibconform::suites
