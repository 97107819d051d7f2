// How good the routes are that the engines for trees make, beyond their arriving.
#include <fmt/format.h>

#include <set>

#include "conformance/spec/requirements/corners.h"
#include "conformance/spec/requirements/subnet_setup.h"
#include "conformance/suites/sm/audit.h"

namespace ibconform::suites {
namespace {

// An engine that breaks ties by GUID must not depend on the spines' being the lowest.
fabric::Topology WithSwitchGuidsReversed(fabric::Topology tree) {
  const auto first = std::ranges::find(tree.nodes, NodeType::kSwitch, &fabric::NodePlan::type);
  for (auto low = first, high = tree.nodes.end() - 1; low < high; ++low, --high) {
    std::swap(low->guid, high->guid);
    std::swap(low->end_ports, high->end_ports);
  }
  return tree;
}

void ExpectEachLinkUsed(Scenario& test, const char* engine, const fabric::Topology& tree) {
  Subnet& subnet = test.Start({tree, SmSettings().With(setting::kEngine, engine)});
  const ManagedSubnet managed(subnet.sm_port());
  std::set<const Port*> used;
  size_t longest = 0;
  for (const Port* from : HostsIn(managed)) {
    for (const Port* to : HostsIn(managed)) {
      const model::Route route = model::TraceRoute(*from, to->lid());
      Expect({req::kAllPairsReachable, "each host reaches each other"}, route.end == to);
      used.insert(route.exits.begin(), route.exits.end());
      longest = std::max(longest, route.exits.size());
    }
  }
  ExpectEqual({req::kRoutesAreShortAndSpread, "no route goes further than over a spine"}, longest,
              4);
  ExpectEqual({req::kRoutesAreShortAndSpread, "each link carries routes both ways"}, used.size(),
              managed.linked_ports.size());
}

// None of them is told where the top is.
DERIVED_TESTS(trees_found_unaided) {
  for (const char* engine : {"minhop", "updn", "dnup", "ftree"}) {
    for (const bool reversed : {false, true}) {
      DeriveTest("sm_tree", fmt::format("{}_with_{}_first", engine, reversed ? "leaves" : "spines"),
                 Verifies(req::kRoutesAreShortAndSpread, req::kAllPairsReachable), SmOnFabric(),
                 [=](Scenario& test) {
                   const fabric::Topology tree = fabric::LoadTopology("fat-tree:6,2");
                   ExpectEachLinkUsed(test, engine,
                                      reversed ? WithSwitchGuidsReversed(tree) : tree);
                 });
    }
  }
}

// An absent host keeps its place in the pattern. The order of the leaves or pods is the SM's to
// choose, so shifts are free only if each switch at the top serves one place in all of them.
void ExpectShiftsFree(Scenario& test, unsigned levels, const std::vector<unsigned>& absent) {
  fabric::Topology tree = fabric::LoadTopology(fmt::format("fat-tree:6,{}", levels));
  std::erase_if(tree.links, [&](const fabric::LinkPlan& link) {
    return std::ranges::count(absent, link.b.node) > 0;
  });
  Subnet& subnet = test.Start({tree, SmSettings().With(setting::kEngine, "ftree")});
  const std::vector<const Port*> hosts = HostsIn(ManagedSubnet(subnet.sm_port()));
  const unsigned place_count = levels == 2 ? 3 : 9;
  std::map<const Node*, std::set<unsigned>> places_behind;
  for (const Port* from : hosts) {
    for (const Port* to : hosts) {
      const model::Route route = model::TraceRoute(*from, to->lid());
      if (route.exits.size() / 2 == levels)
        places_behind[&route.exits[levels]->node()].insert(to->node().index() % place_count);
    }
  }
  ExpectEqual("each switch at the top is used", places_behind.size(), place_count);
  for (const auto& [top, places] : places_behind)
    ExpectEqual("each serves one place", places.size(), 1);
}

DERIVED_TESTS(shifts) {
  for (const unsigned levels : {2, 3}) {
    const Verifies rule(req::kShiftsAreFree);
    DeriveTest("sm_tree", fmt::format("shifts_on_{}_full_levels", levels), rule, SmOnFabric(),
               [=](Scenario& test) { ExpectShiftsFree(test, levels, {}); });
    DeriveTest("sm_tree", fmt::format("shifts_on_{}_uneven_levels", levels), rule, SmOnFabric(),
               [=](Scenario& test) { ExpectShiftsFree(test, levels, {5, 7, 8, 13, 14}); });
  }
}

}  // namespace
}  // namespace ibconform::suites
