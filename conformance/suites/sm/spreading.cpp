// Routes are spread over equal ways also where each switch has a single host behind it.
#include <fmt/format.h>

#include <set>

#include "conformance/spec/requirements/subnet_setup.h"
#include "conformance/suites/sm/audit.h"

namespace ibconform::suites {
namespace {

constexpr unsigned kSparseLeaves = 9;

fabric::Topology OneHostOnEachLeaf() {
  fabric::Topology topology;
  for (unsigned i = 0; i < kSparseLeaves; ++i)
    topology.AddHost(i == 0 ? "sm" : fmt::format("host{}", i - 1));
  const std::array spines{topology.AddSwitch("spine0", 12), topology.AddSwitch("spine1", 12)};
  for (fabric::NodeIndex host = 0; host < kSparseLeaves; ++host) {
    const fabric::NodeIndex leaf = topology.AddSwitch(fmt::format("leaf{}", host), 4);
    for (const fabric::NodeIndex spine : spines) topology.Connect(leaf, spine);
    topology.Connect(host, leaf);
  }
  return topology;
}

CONFORMANCE_TEST(sm_routes, lone_hosts_are_spread_over_uplinks,
                 Verifies(req::kRoutesAreShortAndSpread), SmOnFabric()) {
  Subnet& subnet =
      test.Start({OneHostOnEachLeaf(), SmSettings().With(setting::kRouting, "minhop")});
  std::set<std::optional<uint8_t>> exits;
  for (unsigned i = 0; i + 1 < kSparseLeaves; ++i)
    exits.insert(subnet.port("leaf0").node().RouteOf(subnet.host(i).lid()));
  ExpectThat("both uplinks carry hosts", exits, ElementsAre(1, 2));
}

}  // namespace
}  // namespace ibconform::suites
