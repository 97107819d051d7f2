// Any subnet comes up, whatever its shape and wherever the SM is.
#include <fmt/format.h>

#include "conformance/spec/requirements/liveness.h"
#include "conformance/suites/sm/audit.h"
#include "conformance/suites/sm/shapes.h"

namespace ibconform::suites {
namespace {

using fabric::PortRef;
using fabric::Topology;

SubnetPlan SmOnSwitch(bool enhanced) {
  SubnetPlan plan{.topology = Redundant()};
  plan.sm_node = plan.topology.nodes.size() - 2;
  plan.topology.nodes[plan.sm_node].enhanced_port0 = enhanced;
  return plan;
}

// The SM cannot route through its own host, so it meets its other port as a stranger's.
SubnetPlan SmOnTwoPortHost(bool first_port_cabled) {
  Topology topology;
  const auto sm = topology.AddHost("sm", 2);
  const auto other = topology.AddHost("host0", 2);
  const auto hub = topology.AddSwitch("switch0");
  if (first_port_cabled) topology.Connect(sm, hub);
  topology.Connect(PortRef{sm, 2}, {hub, 5});
  topology.Connect(PortRef{other, 2}, {hub, 6});
  return {topology};
}

SubnetPlan WithExtraCables(bool to_itself) {
  Topology topology = TwoSwitches(2);
  const auto first = static_cast<fabric::NodeIndex>(topology.nodes.size() - 2);
  const fabric::NodeIndex second = to_itself ? first : first + 1;
  topology.Connect(PortRef{first, 5}, {second, 8});
  topology.Connect(PortRef{first, 6}, {second, 7});
  return {topology};
}

SubnetPlan WithChangedNodes(const std::function<void(fabric::NodePlan&)>& change) {
  Topology topology = TwoSwitches(3);
  std::for_each(topology.nodes.begin() + 2, topology.nodes.end(), change);
  return {topology};
}

const std::vector<std::pair<const char*, SubnetPlan (*)()>> kShapes{
    {"back_to_back", [] { return SubnetPlan{Chain(0)}; }},
    {"one_switch", [] { return SubnetPlan{Star(8, {1, 8})}; }},
    {"redundant_tree", [] { return SubnetPlan{Redundant()}; }},
    {"fat_tree", [] { return SubnetPlan{fabric::LoadTopology("fat-tree:4,3")}; }},
    {"ring", [] { return SubnetPlan{fabric::LoadTopology("ring:7")}; }},
    {"torus", [] { return SubnetPlan{fabric::LoadTopology("torus:3,4")}; }},
    {"long_chain", [] { return SubnetPlan{Chain(50)}; }},
    {"three_table_blocks", [] { return SubnetPlan{TwoSwitches(130)}; }},
    {"widest_switch", [] { return SubnetPlan{Star(254, {254, 1, 127, 128, 253})}; }},
    {"ndr_switch",
     [] { return SubnetPlan{Star(65, {1, 32, 33, 64, 65}, {Width::k4x, Speed::kNdr})}; }},
    {"parallel_links", [] { return WithExtraCables(false); }},
    {"switch_cabled_to_itself", [] { return WithExtraCables(true); }},
    {"sm_on_base_port_0", [] { return SmOnSwitch(false); }},
    {"sm_on_enhanced_port_0", [] { return SmOnSwitch(true); }},
    {"sm_host_with_two_cables", [] { return SmOnTwoPortHost(true); }},
    {"sm_on_second_port", [] { return SmOnTwoPortHost(false); }},
    {"routers",
     [] {
       return WithChangedNodes([](auto& node) {
         if (node.type == NodeType::kHost) node.type = NodeType::kRouter;
       });
     }},
    {"enhanced_switches",
     [] {
       return WithChangedNodes(
           [](auto& node) { node.enhanced_port0 = node.type == NodeType::kSwitch; });
     }},
    {"one_pkey_entry", [] { return WithChangedNodes([](auto& node) { node.pkey_capacity = 1; }); }},
    {"odd_descriptions",
     [] {
       return WithChangedNodes(
           [](auto& node) { node.description = "%s%n\xff\n" + std::string(58, 'x'); });
     }},
};

DERIVED_TESTS(discovery) {
  for (const auto& [name, plan] : kShapes) {
    DeriveTest("sm_discovery", name, InOrderAnd({&req::kBringsSubnetUp}), SmOnFabric(),
               [make = plan](Scenario& test) { ExpectInOrder(test.Start(make())); });
  }
}

// An SM that starts before its cable is in must not give up.
CONFORMANCE_TEST(sm_discovery, own_link_comes_late, InOrderAnd(), SmOnFabric()) {
  Subnet& subnet = test.Start({.start_sm = false});
  subnet.control().LinkDown(subnet.sm_port());
  subnet.StartSm(subnet.sm_port(), WithShortTimeouts());
  Given("the SM starts", subnet.WaitFor([&] { return subnet.sm_port().Can(capability::kIsSm); }));
  subnet.AwaitSilence(kQuietTime);
  subnet.control().LinkUp(subnet.sm_port());
  ExpectInOrder(subnet);
}

}  // namespace
}  // namespace ibconform::suites
