// OpenSM's routing engines, each on topologies that suit it.
#include <fmt/format.h>

#include "conformance/model/routes.h"
#include "conformance/spec/requirements/policies.h"
#include "conformance/suites/sm/promises.h"
#include "conformance/suites/sm/shapes.h"

namespace ibconform::suites {
namespace {

struct EngineOnShape {
  const char* name;
  const char* engine;
  const char* shape;
  Promise promise = Promise::kNoCreditLoop;
  unsigned layers = 0;  // For an engine that has to be told how many VLs it may use.
};

constexpr std::array<EngineOnShape, 17> kEnginesOnShapes{{
    {"ftree_on_two_levels", "ftree", "fat-tree:6,2"},
    {"ftree_on_three_levels", "ftree", "fat-tree:4,3"},
    {"dnup_on_two_levels", "dnup", "fat-tree:6,2"},
    {"dnup_on_three_levels", "dnup", "fat-tree:4,3"},
    {"dor_on_a_mesh", "dor", "mesh"},
    {"dor_on_a_torus", "dor", "torus:3,4", Promise::kReachability},
    {"lash_on_a_ring", "lash", "ring:7"},
    {"lash_on_a_torus", "lash", "torus:5,3"},
    {"sssp_on_a_torus", "sssp", "torus:5,3", Promise::kReachability},
    {"sssp_on_a_tree", "sssp", "fat-tree:4,3", Promise::kReachability},
    {"dfsssp_on_a_ring", "dfsssp", "ring:7"},
    {"dfsssp_on_a_torus", "dfsssp", "torus:5,3"},
    {"dfsssp_on_a_tree", "dfsssp", "fat-tree:4,3"},
    {"torus_2qos", "torus-2QoS", "torus:5,5"},
    {"nue_on_a_ring", "nue", "ring:7"},
    {"nue_on_a_torus", "nue", "torus:5,3"},
    {"nue_with_four_layers", "nue", "torus:5,3", Promise::kNoCreditLoop, 4},
}};

// A torus without the links that wrap around.
fabric::Topology Mesh() {
  fabric::Topology mesh = fabric::LoadTopology("torus:4,3");
  std::erase_if(mesh.links, [](const fabric::LinkPlan& link) {
    return link.a.port > 1 && link.a.node > link.b.node;
  });
  return mesh;
}

// The first switch, and its neighbours in both dimensions.
std::string TorusSeed(const fabric::Topology& torus) {
  const auto guid = [&](const char* name) {
    return std::ranges::find(torus.nodes, name, &fabric::NodePlan::description)->guid.value();
  };
  return fmt::format("torus 5 5 1\nxp_link {0:#x} {1:#x}\nyp_link {0:#x} {2:#x}", guid("switch0"),
                     guid("switch1"), guid("switch5"));
}

Subnet& StartEngine(Scenario& test, const EngineOnShape& row) {
  const bool is_mesh = std::string_view(row.shape) == "mesh";
  const fabric::Topology topology = is_mesh ? Mesh() : fabric::LoadTopology(row.shape);
  SmSettings settings = SmSettings().With(setting::kEngine, row.engine).With(setting::kQos, 1);
  if (row.layers > 0) settings = settings.With(setting::kEngineLayers, row.layers);
  if (std::string_view(row.engine) == "torus-2QoS")
    settings = settings.With(setting::kTorus, TorusSeed(topology));
  return test.Start({topology, settings});
}

model::SlOfPairs ExpectEngineKeepsPromise(Subnet& subnet, const EngineOnShape& row) {
  const std::string_view engine = row.engine;
  const bool is_up_down = engine == "ftree" || engine == "dnup";
  return ExpectPromiseKept(subnet, row.promise, is_up_down ? Spines::kApart : Spines::kJoined);
}

void ExpectPromiseOutlastsALink(Scenario& test, const EngineOnShape& row) {
  Subnet& subnet = StartEngine(test, row);
  const model::SlOfPairs before = SlsOfPaths(subnet);
  subnet.control().LinkDown(SwitchPort(subnet, "switch1", 2));
  const model::SlOfPairs after = ExpectEngineKeepsPromise(subnet, row);
  if (std::string_view(row.engine) == "torus-2QoS")
    Expect({req::kTorusKeepsSls, "no path changes its SL"}, after == before);
}

DERIVED_TESTS(engines) {
  for (const EngineOnShape& row : kEnginesOnShapes) {
    DeriveTest("sm_engine", row.name, EngineRules(), EngineNeeds(),
               [&row](Scenario& test) { ExpectEngineKeepsPromise(StartEngine(test, row), row); });
    // The others promise nothing once their topology has lost its form.
    if (!std::string_view(row.shape).starts_with("torus:5")) continue;
    Verifies rules = EngineRules();
    if (std::string_view(row.engine) == "torus-2QoS")
      rules.requirements.push_back(&req::kTorusKeepsSls);
    DeriveTest("sm_engine", fmt::format("{}_loses_a_link", row.name), rules, EngineNeeds(),
               [&row](Scenario& test) { ExpectPromiseOutlastsALink(test, row); });
  }
}

}  // namespace
}  // namespace ibconform::suites
