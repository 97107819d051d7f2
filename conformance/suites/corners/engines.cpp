// Each routing engine meets hardware that is not as its authors' was.
#include <fmt/format.h>

#include "conformance/harness/tuning.h"
#include "conformance/model/multicast_trees.h"
#include "conformance/rigs/multicast/groups.h"
#include "conformance/spec/requirements/multicast_trees.h"
#include "conformance/suites/sm/promises.h"
#include "conformance/suites/support/plans.h"

namespace ibconform::suites {
namespace {

struct SuitedEngine {
  // Each switch has a spare port, which is its last.
  SubnetPlan Plan() const;

  const char* name;
  const char* engine;
  const char* shape;
  Spines spines = Spines::kJoined;
};

inline constexpr std::array<SuitedEngine, 7> kSuitedEngines{{
    {"updn", "updn", "fat-tree:4,2", Spines::kApart},
    {"dnup", "dnup", "fat-tree:4,2", Spines::kApart},
    {"ftree", "ftree", "fat-tree:4,2", Spines::kApart},
    {"lash", "lash", "torus:3,3"},
    {"dfsssp", "dfsssp", "ring:5"},
    {"nue", "nue", "ring:5"},
    {"torus", "torus-2QoS", "torus:5,3"},
}};

SubnetPlan SuitedEngine::Plan() const {
  SubnetPlan plan{fabric::LoadTopology(shape),
                  SmSettings().With(setting::kEngine, engine).With(setting::kQos, 1)};
  for (fabric::NodePlan& node : plan.topology.nodes) {
    if (node.type == NodeType::kSwitch) ++node.port_count;
  }
  if (std::string_view(name) != "torus") return plan;
  const auto guid = [&](const char* node) { return PlanOf(plan.topology, node).guid.value(); };
  plan.settings = plan.settings.With(
      setting::kTorus, fmt::format("torus 5 3 1\nxp_link {0:#x} {1:#x}\nyp_link {0:#x} {2:#x}",
                                   guid("switch0"), guid("switch1"), guid("switch5")));
  return plan;
}

// The switch of host3.
Node& EdgeSwitch(const Fabric& fabric) { return fabric.FindEndPort("host3").peer()->node(); }

Subnet& WithEnhancedPort0(Scenario& test, SubnetPlan plan) {
  for (fabric::NodePlan& node : plan.topology.nodes)
    node.enhanced_port0 = node.type == NodeType::kSwitch;
  return test.Start(plan);
}

// As an SM without QoS leaves them.
Subnet& WithOneVlInUse(Scenario& test, SubnetPlan plan) {
  plan.prepare = [](Fabric& fabric) {
    for (fabric::NodeIndex i = 0; i < fabric.node_count(); ++i) {
      for (unsigned number = 1; number <= fabric.node(i).port_count(); ++number)
        fabric.node(i).port(number).Set(port_info::kOperationalVls, 1);
    }
  };
  return test.Start(plan);
}

// For a while a link is up that leads to no known node.
Subnet& AfterASilentNeighbour(Scenario& test, SubnetPlan plan) {
  plan.topology.AddHost("stranger");
  Subnet& subnet = test.Start(plan);
  Port& stranger = subnet.port("stranger");
  const Node& edge = EdgeSwitch(subnet.truth());
  subnet.control().Silence(stranger.node());
  subnet.control().Connect(stranger, edge.port(edge.port_count()));
  subnet.Watch(3s);
  subnet.control().LinkDown(stranger);
  return subnet;
}

Subnet& AfterGainingASwitch(Scenario& test, SubnetPlan plan) {
  // An engine may decline what is left without the switch.
  plan.settings =
      plan.settings.With(setting::kEngine, plan.settings.values().at("engine") + ",minhop");
  std::vector<Port*> cut;
  plan.prepare = [&](Fabric& fabric) {
    const Node& edge = EdgeSwitch(fabric);
    for (unsigned number = 1; number <= edge.port_count(); ++number) {
      if (edge.port(number).peer()) cut.push_back(&edge.port(number));
    }
    for (Port* port : cut) fabric.LinkDown(*port);
  };
  Subnet& subnet = test.Start(plan);
  for (Port* port : cut) subnet.control().LinkUp(*port);
  return subnet;
}

void ExpectAllHostsShareAGroup(Subnet& subnet) {
  std::vector<const Port*> members;
  Lid mlid{};
  for (const Port* port : HostsIn(ManagedSubnet(subnet.sm_port()))) {
    if (port == &subnet.sm_port()) continue;
    mlid = CreateGroup(subnet.host(port->end_port())).Get<Lid>(mc_member::kMlid);
    members.push_back(port);
  }
  ExpectEventually(
      subnet, [&](const ManagedSubnet&, Flaws& flaws) { model::AuditTree(mlid, members, flaws); });
}

DERIVED_TESTS(engines_on_other_hardware) {
  Verifies rules = EngineRules();
  rules.requirements.push_back(&req::kTreeSpansMembers);
  for (const SuitedEngine& engine : kSuitedEngines) {
    for (const auto& [name, start] : {std::pair("with_enhanced_port0", &WithEnhancedPort0),
                                      std::pair("with_one_vl_in_use", &WithOneVlInUse),
                                      std::pair("after_a_silent_neighbour", &AfterASilentNeighbour),
                                      std::pair("gains_a_switch", &AfterGainingASwitch)}) {
      DeriveTest("sm_hardware", fmt::format("{}_{}", engine.name, name), rules, EngineNeeds(),
                 [&engine, begin = start](Scenario& test) {
                   Subnet& subnet = begin(test, engine.Plan());
                   ExpectPromiseKept(subnet, Promise::kNoCreditLoop, engine.spines);
                   ExpectAllHostsShareAGroup(subnet);
                 });
    }
  }
}

// Told of its roots, an engine takes a tree that is not pure. Then some switches have no route up
// and down between them, but a multicast tree must still join all hosts.
void ExpectGroupOnBrokenTree(Scenario& test, const char* engine, unsigned levels) {
  fabric::Topology tree = fabric::LoadTopology(fmt::format("fat-tree:6,{}", levels));
  std::string roots;
  for (const fabric::NodePlan& node : tree.nodes) {
    if (node.description.starts_with(levels == 2 ? "spine" : "core"))
      roots += fmt::format("{:#x}\n", node.guid.value());
  }
  Subnet& subnet =
      test.Start({tree, SmSettings().With(setting::kEngine, engine).With(setting::kRoots, roots)});
  // Each of three leaves loses another of its three uplinks.
  for (unsigned leaf = 0; leaf < 3; ++leaf) {
    const Node& node = subnet.port(fmt::format("host{}", 3 * leaf)).peer()->node();
    subnet.control().LinkDown(node.port(4 + leaf));
  }
  subnet.Watch(1s);
  ExpectAllHostsShareAGroup(subnet);
}

DERIVED_TESTS(groups_on_broken_trees) {
  for (const char* engine : {"updn", "ftree"}) {
    for (const unsigned levels : {2, 3}) {
      DeriveTest("sm_hardware", fmt::format("{}_group_on_{}_broken_levels", engine, levels),
                 Verifies(req::kTreeSpansMembers), EngineNeeds(),
                 [=](Scenario& test) { ExpectGroupOnBrokenTree(test, engine, levels); });
    }
  }
}

}  // namespace
}  // namespace ibconform::suites
