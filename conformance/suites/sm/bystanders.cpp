// A multicast group's traffic flows on while other groups change.
#include "conformance/spec/requirements/bystanders.h"

#include "conformance/model/multicast_trees.h"
#include "conformance/rigs/multicast/groups.h"
#include "conformance/spec/requirements/multicast_trees.h"
#include "conformance/suites/sm/audit.h"

namespace ibconform::suites {
namespace {

// Two switches leave no choice of tree, and the two groups share a block of their tables.
CONFORMANCE_TEST(sm_multicast, tree_stands_while_another_changes, Verifies(req::kOtherTreesStand),
                 Needs(Role::kSm, Role::kSa, Ability::kFabricControl, Hosts(4))) {
  Subnet& subnet = test.subnet();
  const Lid mlid(CreateGroup(subnet.host(0), TestMgid(1)).Get(mc_member::kMlid));
  JoinGroup(subnet.host(1), TestMgid(1));
  const std::vector<const Port*> members{&subnet.host(0).port(), &subnet.host(1).port()};
  const auto stands = [&] {
    Flaws flaws;
    model::AuditTree(mlid, members, flaws);
    return flaws.empty();
  };
  Given({req::kTreeSpansMembers, "the first group has its tree"}, subnet.Poll(stands));
  subnet.AwaitQuiet();

  // A switch answers each Set of its table, so every state of the tables is seen here.
  bool stood = true;
  subnet.control().Intercept(fabric::Stage::kLeavingSource, [&](const Port& port, Packet&) {
    if (port.node().is_switch()) stood = stood && stands();
    return fabric::Disposition{};
  });
  CreateGroup(subnet.host(2), TestMgid(2));
  JoinGroup(subnet.host(3), TestMgid(2));
  subnet.AwaitQuiet();
  LeaveGroup(subnet.host(3), TestMgid(2));
  subnet.AwaitQuiet();
  Expect("the first group's tree is whole at each moment", stood);
}

}  // namespace
}  // namespace ibconform::suites
