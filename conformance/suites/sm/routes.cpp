// What routes promise beyond getting there, and packets that take them.
#include <fmt/format.h>

#include <map>

#include "conformance/spec/requirements/subnet_setup.h"
#include "conformance/suites/sm/audit.h"
#include "conformance/suites/sm/shapes.h"

namespace ibconform::suites {
namespace {

Subnet& StartRouted(Scenario& test, const char* shape, const char* engine, unsigned lmc = 0) {
  Subnet& subnet =
      test.Start({fabric::LoadTopology(shape),
                  SmSettings().With(setting::kRouting, engine).With(setting::kLmc, lmc)});
  ExpectInOrder(subnet);
  return subnet;
}

void ExpectShortest(const Subnet& subnet) {
  const ManagedSubnet managed(subnet.sm_port());
  for (const Port* from : managed.end_ports) {
    for (const Port* to : managed.end_ports) {
      ExpectEqual({req::kRoutesAreShortAndSpread, "each route is a shortest one"},
                  model::TraceRoute(*from, to->lid()).exits.size(),
                  DirectedRoute::Between(*from, *to).ports().size());
    }
  }
}

DERIVED_TESTS(routes) {
  for (const char* shape : {"ring:6", "torus:3,4", "fat-tree:4,3"}) {
    const std::string name(shape, std::string_view(shape).find(':'));
    DeriveTest("sm_routes", "shortest_on_" + name, InOrderAnd({&req::kRoutesAreShortAndSpread}),
               SmOnFabric(),
               [shape](Scenario& test) { ExpectShortest(StartRouted(test, shape, "minhop")); });
  }
}

void AuditCreditLoopsOfSlZero(const ManagedSubnet& managed, Flaws& flaws) {
  model::AuditCreditLoops(managed, {}, flaws);
}

// Up/down routing promises no credit loop where it can find the roots, as it can on a tree.
CONFORMANCE_TEST(sm_routes, up_down_has_no_credit_loop,
                 Verifies(req::kNoCreditLoop, req::kAllPairsReachable), SmOnFabric()) {
  const SmSettings settings = SmSettings().With(setting::kRouting, "updn").With(setting::kLmc, 1);
  ExpectEventually(test.Start({fabric::LoadTopology("fat-tree:4,3"), settings}),
                   AuditCreditLoopsOfSlZero);
}

// With a cable between neighbouring leaves, the shortest routes go round in a ring.
CONFORMANCE_TEST(sm_routes, up_down_shuns_a_ring_of_leaves,
                 Verifies(req::kNoCreditLoop, req::kAllPairsReachable), SmOnFabric()) {
  constexpr unsigned kLeaves = 6;
  fabric::Topology topology;
  for (unsigned i = 0; i < 2 * kLeaves; ++i) topology.AddHost(fmt::format("host{}", i));
  const auto root = topology.AddSwitch("root");
  for (unsigned i = 0; i < kLeaves; ++i)
    topology.Connect(root, topology.AddSwitch(fmt::format("leaf{}", i)));
  for (unsigned i = 0; i < 2 * kLeaves; ++i) topology.Connect(i, root + 1 + i / 2);
  for (unsigned i = 0; i < kLeaves; ++i)
    topology.Connect(root + 1 + i, root + 1 + (i + 1) % kLeaves);
  Subnet& subnet = test.Start({topology, SmSettings().With(setting::kRouting, "updn")});
  ExpectEventually(subnet, AuditCreditLoopsOfSlZero);
}

CONFORMANCE_TEST(sm_routes, hosts_are_spread_over_uplinks,
                 InOrderAnd({&req::kRoutesAreShortAndSpread}), SmOnFabric()) {
  const Subnet& subnet = StartRouted(test, "fat-tree:8,2", "minhop");
  const ManagedSubnet managed(subnet.sm_port());
  const Node& leaf = subnet.port("leaf1").node();
  std::map<unsigned, unsigned> load{{5, 0}, {6, 0}, {7, 0}, {8, 0}};
  for (const Port* host : HostsIn(managed)) {
    if (&host->peer()->node() != &leaf) ++load[leaf.RouteOf(host->lid()).value_or(0)];
  }
  for (const auto& [uplink, hosts] : load)
    ExpectThat({req::kRoutesAreShortAndSpread, "each uplink has about its share of 28 hosts"},
               hosts, AllOf(Ge(4U), Le(10U)));
}

// A port has several LIDs so that it can be reached in several ways.
CONFORMANCE_TEST(sm_routes, lids_of_a_port_take_different_ways,
                 InOrderAnd({&req::kRoutesAreShortAndSpread}), SmOnFabric()) {
  const Subnet& subnet = StartRouted(test, "fat-tree:4,2", "minhop", 1);
  const Node& leaf = subnet.port("leaf1").node();
  for (const Port* host : HostsIn(ManagedSubnet(subnet.sm_port()))) {
    if (&host->peer()->node() == &leaf) continue;
    Expect({req::kRoutesAreShortAndSpread, "the two LIDs of a port leave by different uplinks"},
           leaf.RouteOf(host->lid()) != leaf.RouteOf(Lid(host->lid() + 1)));
  }
}

// Entries that an earlier SM left behind must not send packets for unused LIDs round in a circle.
CONFORMANCE_TEST(sm_routes, unused_lids_do_not_loop, Verifies(req::kUnusedLidsLeadNowhere),
                 SmOnFabric()) {
  constexpr std::array<uint8_t, 2> kLinkBetweenSwitches{2, 1};
  Subnet& subnet = test.Start(
      {.prepare = [](Fabric& fabric) { fabric.FindEndPort("host1").Set(port_info::kLid, 150); },
       .start_sm = false});
  for (unsigned i = 0; i < 2; ++i) {
    const SmpClient agent = subnet.host(0).smp(
        DirectedRoute::Between(subnet.port("host0"), subnet.port(fmt::format("switch{}", i))));
    for (unsigned block = 0; block < 3; ++block) {
      Given("the switch takes old routes",
            agent.Set(Record(lft::kLayout, Bytes(64, kLinkBetweenSwitches[i])), block));
    }
  }
  subnet.StartSm(subnet.sm_port());
  subnet.AwaitUp();
  for (unsigned lid = 1; lid < 192; ++lid) {
    Expect("no LID is routed in a circle", !model::TraceRoute(subnet.port("host0"), Lid(lid)).loops,
           fmt::format("LID {} is", lid));
  }
}

// Tables that look right may still meet a wrong MTU, VL or key on the way.
void ExpectPacketsArrive(Subnet& subnet) {
  const std::vector<const Port*> hosts = HostsIn(ManagedSubnet(subnet.sm_port()));
  for (const Port* from : hosts) {
    for (const Port* to : hosts) {
      const auto mtu =
          static_cast<Mtu>(std::min(from->Get(port_info::kMtuCap), to->Get(port_info::kMtuCap)));
      Expect("a packet of full size arrives",
             Arrives(subnet, *from, *to, kDefaultPKey, BytesOf(mtu)),
             from->Name() + " to " + to->Name());
    }
  }
}

CONFORMANCE_TEST(sm_routes, packets_pass_between_all_hosts, Verifies(req::kAllPairsReachable),
                 SmOnFabric()) {
  ExpectPacketsArrive(test.Start({Redundant(), SmSettings().With(setting::kLmc, 2)}));
}

CONFORMANCE_TEST(sm_routes, packets_pass_an_ndr_switch, Verifies(req::kAllPairsReachable),
                 SmOnFabric()) {
  ExpectPacketsArrive(test.Start({Star(65, {1, 32, 33, 64, 65}, {Width::k4x, Speed::kNdr})}));
}

}  // namespace
}  // namespace ibconform::suites
