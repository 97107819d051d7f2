// Routers and switches as the members of a group, and as nodes that come and go.
#include <fmt/format.h>

#include "conformance/model/multicast_trees.h"
#include "conformance/rigs/multicast/groups.h"
#include "conformance/spec/requirements/convergence.h"
#include "conformance/spec/requirements/multicast_trees.h"
#include "conformance/suites/convergence/site.h"
#include "conformance/suites/sm/shapes.h"

namespace ibconform::suites {
namespace {

// Whether a packet for the group gets from this host to the switch's port 0.
bool ReachesPort0(Subnet& subnet, const Port& from, const Port& port0, const Record& group) {
  const size_t before = subnet.wire().arrived().size();
  const Envelope envelope{.source = from.lid(),
                          .destination = group.Get<Lid>(mc_member::kMlid),
                          .global = GlobalRoute{.source = from.gid(), .destination = TestMgid()},
                          .destination_qp = kMulticastQp,
                          .source_qp = Qpn(0x42)};
  subnet.control().Send(from.node().port(from.number()), Packet(envelope, Bytes(8)));
  subnet.Watch(1ms);
  const std::deque<Frame>& arrived = subnet.wire().arrived();
  return std::any_of(
      arrived.begin() + static_cast<ptrdiff_t>(before), arrived.end(),
      [&](const Frame& frame) { return frame.port == &port0 && !frame.packet.is_mad(); });
}

void ExpectSwitchAsMember(Scenario& test, const char* name) {
  fabric::Topology topology = Redundant();
  for (fabric::NodePlan& node : topology.nodes) node.enhanced_port0 = node.description == name;
  Subnet& subnet = test.Start({topology});
  Host& member = subnet.host(subnet.port(name));
  const Port& sender = subnet.port("host0");
  const Record group = CreateGroup(subnet.host(0));
  const auto is_reached = [&] { return ReachesPort0(subnet, sender, member.port(), group); };

  JoinGroup(member);
  Expect({req::kTreeSpansMembers, "a switch that has joined gets the packets"},
         subnet.Poll(is_reached));
  JoinGroup(subnet.host(3));
  subnet.AwaitQuiet();
  Expect({req::kTreeSpansMembers, "it still does when a host joins"}, subnet.Poll(is_reached));
  LeaveGroup(member);
  Expect({req::kTreeSpansMembers, "it gets none when it has left"},
         subnet.Poll([&] { return !is_reached(); }));
  ExpectEventually(subnet, [&](const ManagedSubnet&, Flaws& flaws) {
    model::AuditTree(group.Get<Lid>(mc_member::kMlid), {&sender, &subnet.port("host3")}, flaws);
  });
}

DERIVED_TESTS(switches_as_members) {
  for (const char* name : {"leaf0", "leaf1", "spine1"}) {
    DeriveTest("sm_multicast", fmt::format("{}_is_a_member", name),
               Verifies(req::kTreeSpansMembers), SiteNeeds(),
               [name](Scenario& test) { ExpectSwitchAsMember(test, name); });
  }
}

// The SA must not go on sending other subnets' traffic to a router that has gone.
CONFORMANCE_TEST(sm_site, router_leaves_and_returns, Verifies(req::kSettingsOutlastChanges),
                 SiteNeeds()) {
  fabric::Topology topology = TwoSwitches(2);
  topology.nodes[2].type = NodeType::kRouter;
  Subnet& subnet = test.Start(
      {topology, SmSettings().With(setting::kRoutedPrefix, fmt::format("{:#x}", kSitePrefix))});
  Port& router = subnet.port("host1");
  const auto next_hop = [&] {
    const Reply reply =
        subnet.host(0).sa().Get(Record(path_record::kLayout)
                                    .Set(path_record::kSgid, subnet.host(0).gid())
                                    .Set(path_record::kDgid, Gid{kSitePrefix, Guid(1)}));
    return reply.ok() ? reply.record().Get(path_record::kDlid) : 0;
  };
  subnet.control().LinkDown(router);
  ExpectConverged(req::kSettingsOutlastChanges, subnet.host(0));
  ExpectEqual({req::kSettingsOutlastChanges, "no path leads to a lost router"}, next_hop(), 0);
  subnet.control().LinkUp(router);
  ExpectConverged(req::kSettingsOutlastChanges, subnet.host(0));
  ExpectEqual({req::kSettingsOutlastChanges, "one does when it is back"}, next_hop(), router.lid());
}

}  // namespace
}  // namespace ibconform::suites
