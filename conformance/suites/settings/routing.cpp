// Routing engines with each of their options, and on subnets that are not ideal or do not stay so.
#include <fmt/format.h>

#include "conformance/harness/tuning.h"
#include "conformance/model/multicast_trees.h"
#include "conformance/rigs/multicast/groups.h"
#include "conformance/spec/requirements/multicast_trees.h"
#include "conformance/spec/requirements/options.h"
#include "conformance/spec/requirements/subnet_setup.h"
#include "conformance/suites/convergence/whole_audit.h"
#include "conformance/suites/sm/changes.h"
#include "conformance/suites/sm/promises.h"
#include "conformance/suites/sm/shapes.h"
#include "conformance/suites/support/plans.h"

namespace ibconform::suites {
namespace {

using fabric::Topology;

// The port GUID of each node whose description starts so, one on a line.
std::string GuidsOf(const Topology& topology, std::string_view prefix) {
  std::string lines;
  for (const fabric::NodePlan& node : topology.nodes) {
    if (node.description.starts_with(prefix))
      lines += fmt::format("{:#x}\n", node.end_ports[0].guid.value());
  }
  return lines;
}

struct Engine {
  const char* name;
  const char* shape;
  Promise promise = Promise::kNoCreditLoop;
  Spines spines = Spines::kJoined;
  bool takes_lmc = true;
};

constexpr const char* kTree = "fat-tree:4,2";
constexpr Engine kMinHop{"minhop", kTree, Promise::kReachability};
constexpr Engine kUpDown{"updn", kTree, Promise::kNoCreditLoop, Spines::kApart};
constexpr Engine kDownUp{"dnup", kTree, Promise::kNoCreditLoop, Spines::kApart};
constexpr Engine kFatTree{"ftree", kTree, Promise::kNoCreditLoop, Spines::kApart, false};
constexpr Engine kLash{"lash", "torus:3,3", Promise::kNoCreditLoop, Spines::kJoined, false};
constexpr Engine kDfsssp{"dfsssp", "ring:5"};
constexpr Engine kNue{"nue", "ring:5"};
constexpr Engine kTorus{"torus-2QoS", "torus:5,3"};

std::string NameOf(const Engine& engine) { return &engine == &kTorus ? "torus" : engine.name; }

SubnetPlan PlanFor(const Engine& engine) {
  SubnetPlan plan{fabric::LoadTopology(engine.shape),
                  SmSettings().With(setting::kEngine, engine.name).With(setting::kQos, 1)};
  const auto guid = [&](const char* name) { return PlanOf(plan.topology, name).guid.value(); };
  if (&engine == &kUpDown)
    plan.settings = plan.settings.With(setting::kRoots, GuidsOf(plan.topology, "spine"));
  if (&engine == &kTorus) {
    plan.settings = plan.settings.With(
        setting::kTorus, fmt::format("torus 5 3 1\nxp_link {0:#x} {1:#x}\nyp_link {0:#x} {2:#x}",
                                     guid("switch0"), guid("switch1"), guid("switch5")));
  }
  return plan;
}

// Each may change the plan, start the subnet, and then change that.
struct Circumstance {
  const char* name;
  Subnet& (*start)(Scenario&, SubnetPlan);
};

Subnet& WithLmc(Scenario& test, SubnetPlan plan) {
  plan.settings = plan.settings.With(setting::kLmc, 1);
  return test.Start(plan);
}

Subnet& WithSmOnSwitch(Scenario& test, SubnetPlan plan) {
  plan.sm_node = plan.topology.nodes.size() - 1;
  return test.Start(plan);
}

Subnet& WithSparseLids(Scenario& test, SubnetPlan plan) {
  PresetLids(plan.topology);
  return test.Start(plan);
}

Subnet& AfterLosingAHost(Scenario& test, SubnetPlan plan) {
  Subnet& subnet = test.Start(std::move(plan));
  subnet.control().LinkDown(subnet.port("host3"));
  return subnet;
}

Subnet& AfterGainingAHost(Scenario& test, SubnetPlan plan) {
  plan.prepare = [](Fabric& fabric) { fabric.LinkDown(fabric.FindEndPort("host3")); };
  Subnet& subnet = test.Start(plan);
  subnet.control().LinkUp(subnet.port("host3"));
  return subnet;
}

Subnet& AfterAReboot(Scenario& test, SubnetPlan plan) {
  Subnet& subnet = test.Start(std::move(plan));
  subnet.control().Reboot(subnet.port("host3").peer()->node());
  return subnet;
}

constexpr std::array<Circumstance, 6> kCircumstances{{{"with_lmc", WithLmc},
                                                      {"from_a_switch", WithSmOnSwitch},
                                                      {"with_sparse_lids", WithSparseLids},
                                                      {"loses_a_host", AfterLosingAHost},
                                                      {"gains_a_host", AfterGainingAHost},
                                                      {"after_a_reboot", AfterAReboot}}};

// Some engines build multicast trees of their own.
void ExpectGroupRouted(Subnet& subnet) {
  std::vector<const Port*> members;
  Lid mlid{};
  for (const char* name : {"host1", "host2", "host4"}) {
    Host& host = subnet.host(subnet.port(name));
    mlid = CreateGroup(host).Get<Lid>(mc_member::kMlid);
    members.push_back(&host.port());
  }
  ExpectEventually(
      subnet, [&](const ManagedSubnet&, Flaws& flaws) { model::AuditTree(mlid, members, flaws); });
}

Verifies RoutingRules() {
  Verifies rules = EngineRules();
  rules.requirements.push_back(&req::kTreeSpansMembers);
  return rules;
}

DERIVED_TESTS(engines_in_circumstances) {
  for (const Engine* engine : {&kUpDown, &kDownUp, &kFatTree, &kLash, &kDfsssp, &kNue, &kTorus}) {
    for (const Circumstance& circumstance : kCircumstances) {
      if (circumstance.start == WithLmc && !engine->takes_lmc) continue;
      DeriveTest("sm_routing", NameOf(*engine) + "_" + circumstance.name, RoutingRules(),
                 EngineNeeds(), [engine, &circumstance](Scenario& test) {
                   Subnet& subnet = circumstance.start(test, PlanFor(*engine));
                   ExpectPromiseKept(subnet, engine->promise, engine->spines);
                   ExpectGroupRouted(subnet);
                 });
    }
  }
}

// Three dimensions, one of them the ring of four that needs both of its directions named.
CONFORMANCE_TEST(sm_routing, torus_in_three_dimensions, RoutingRules(), EngineNeeds()) {
  Topology torus = fabric::LoadTopology("torus:4,3,3");
  const auto guid = [&](const char* name) { return PlanOf(torus, name).guid.value(); };
  const std::string seed = fmt::format(
      "torus 4 3 3\nxp_link {0:#x} {1:#x}\nxm_link {0:#x} {2:#x}\nyp_link {0:#x} {3:#x}\nzp_link "
      "{0:#x} {4:#x}",
      guid("switch0"), guid("switch1"), guid("switch3"), guid("switch4"), guid("switch12"));
  Subnet& subnet = test.Start({torus, PlanFor(kTorus).settings.With(setting::kTorus, seed)});
  ExpectPromiseKept(subnet, Promise::kNoCreditLoop, Spines::kJoined);
  ExpectGroupRouted(subnet);
}

// The others promise nothing once their topology has lost its form.
DERIVED_TESTS(engines_without_a_switch) {
  for (const Engine* engine : {&kLash, &kDfsssp, &kNue, &kTorus}) {
    DeriveTest("sm_routing", NameOf(*engine) + "_loses_a_switch", RoutingRules(), EngineNeeds(),
               [engine](Scenario& test) {
                 Subnet& subnet = test.Start(PlanFor(*engine));
                 const Node& lost = subnet.port("switch3").node();
                 for (unsigned number = 1; number <= lost.port_count(); ++number)
                   subnet.control().LinkDown(lost.port(number));
                 ExpectPromiseKept(subnet, engine->promise, engine->spines);
                 ExpectGroupRouted(subnet);
               });
  }
}

struct EngineOption {
  const Engine& engine;
  const Setting& setting;
  const char* value;  // Or the start of the descriptions of the nodes that it lists.
  bool lists_nodes = false;
};

const std::array<EngineOption, 12> kEngineOptions{{
    {kMinHop, setting::kRoutingOrder, "host5", true},
    {kMinHop, setting::kPortShifting, "1"},
    {kMinHop, setting::kScatterSeed, "7"},
    {kUpDown, setting::kConnectRoots, "1"},
    {kUpDown, setting::kScatterSeed, "7"},
    {kFatTree, setting::kConnectRoots, "1"},
    {kFatTree, setting::kRoots, "spine", true},
    {kFatTree, setting::kComputeNodes, "host", true},
    {kFatTree, setting::kIoNodes, "host5", true},
    {kLash, setting::kMeshAnalysis, "1"},
    {kLash, setting::kFirstVl, "2"},
    {kDfsssp, setting::kIoNodes, "host2", true},
}};

DERIVED_TESTS(engine_options) {
  for (const EngineOption& option : kEngineOptions) {
    DeriveTest("sm_routing", fmt::format("{}_with_{}", option.engine.name, option.setting.name),
               EngineRules(), EngineNeeds(), [&option](Scenario& test) {
                 SubnetPlan plan = PlanFor(option.engine);
                 plan.settings = plan.settings.With(
                     option.setting,
                     option.lists_nodes ? GuidsOf(plan.topology, option.value) : option.value);
                 const bool joins = &option.setting == &setting::kConnectRoots;
                 ExpectPromiseKept(test.Start(plan), option.engine.promise,
                                   joins ? Spines::kJoined : option.engine.spines);
               });
  }
}

DERIVED_TESTS(changes_with_a_route_cache) {
  for (const SubnetChange& change : SubnetChanges()) {
    DeriveTest("sm_cache", change.name, InOrderAnd(), SmOnFabric(), [&change](Scenario& test) {
      Subnet& subnet = test.Start({Redundant(), WithShortTimeouts().With(setting::kRouteCache, 1)});
      change.make(subnet);
      ExpectInOrder(subnet);
    });
  }
}

// Routes that were made while there was only one way must not stay on it.
void ExpectSpreadAgain(Scenario& test, std::initializer_list<const char*> cut_off_leaves) {
  const auto uplink = [](const Fabric& fabric, const char* leaf) -> Port& {
    return fabric.FindEndPort(leaf).node().port(1);
  };
  Subnet& subnet = test.Start({.topology = Redundant(), .prepare = [&](Fabric& fabric) {
                                 for (const char* leaf : cut_off_leaves)
                                   fabric.LinkDown(uplink(fabric, leaf));
                               }});
  for (const char* leaf : cut_off_leaves) subnet.control().LinkUp(uplink(subnet.truth(), leaf));
  const Node& leaf = subnet.port("leaf0").node();
  Expect({req::kRoutesAreShortAndSpread, "both uplinks carry routes to hosts"}, subnet.Poll([&] {
    std::set<std::optional<uint8_t>> exits;
    for (const char* name : {"host1", "host2", "host3"})
      exits.insert(leaf.RouteOf(subnet.port(name).lid()));
    return exits.size() == 2;
  }));
}

CONFORMANCE_TEST(sm_routing, spread_over_a_new_uplink, Verifies(req::kRoutesAreShortAndSpread),
                 SmOnFabric()) {
  ExpectSpreadAgain(test, {"leaf0"});
}

CONFORMANCE_TEST(sm_routing, spread_over_a_new_spine, Verifies(req::kRoutesAreShortAndSpread),
                 SmOnFabric()) {
  ExpectSpreadAgain(test, {"leaf0", "leaf1", "leaf2"});
}

// Port 8 is a second link between the two switches, which nothing else would prefer.
Topology WithSecondTrunk() {
  Topology topology = TwoSwitches(4);
  const auto first = static_cast<fabric::NodeIndex>(topology.nodes.size() - 2);
  topology.Connect(fabric::PortRef{first, 8}, {first + 1, 8});
  PresetLids(topology);
  return topology;
}

void ExpectSecondTrunkUsed(Subnet& subnet) {
  ExpectInOrder(subnet);
  for (const char* name : {"host1", "host3"}) {
    Expect({req::kRoutesAsTold, "the route takes the link that it was told to"},
           subnet.port("switch0").node().RouteOf(subnet.port(name).lid()) == 8);
  }
}

CONFORMANCE_TEST(sm_routing, hop_weights, InOrderAnd({&req::kRoutesAsTold}), SmOnFabric()) {
  Topology topology = WithSecondTrunk();
  const std::string weights = fmt::format("{:#x} 2 9", PlanOf(topology, "switch0").guid.value());
  ExpectSecondTrunkUsed(test.Start({topology, SmSettings().With(setting::kHopWeights, weights)}));
}

std::string TableOfSwitch(const Fabric& fabric, const Node& node) {
  std::string text = fmt::format("Unicast lids [0-1023] of switch guid {:#018x} ({}):\n",
                                 node.guid().value(), node.description());
  for (const Port* target : fabric.EndPorts()) {
    unsigned exit = &target->node() == &node ? 0 : 8;
    if (target->peer() && &target->peer()->node() == &node) exit = target->peer()->number();
    text += fmt::format("{:#06x} {:03} # portguid {:#018x}\n", target->lid().value(), exit,
                        target->guid().value());
  }
  return text;
}

CONFORMANCE_TEST(sm_routing, from_a_file, InOrderAnd({&req::kRoutesAsTold}),
                 Needs(Role::kSm, Ability::kFabricControl, Ability::kSmLifeCycle)) {
  Subnet& subnet = test.Start({.topology = WithSecondTrunk(), .start_sm = false});
  std::string tables;
  for (const char* name : {"switch0", "switch1"})
    tables += TableOfSwitch(subnet.truth(), subnet.port(name).node());
  subnet.StartSm(subnet.sm_port(),
                 SmSettings().With(setting::kEngine, "file").With(setting::kRoutes, tables));
  ExpectSecondTrunkUsed(subnet);
}

}  // namespace
}  // namespace ibconform::suites
