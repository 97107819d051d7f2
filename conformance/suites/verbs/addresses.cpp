// The later entries of a port's tables, and paths with a GRH.
#include "conformance/rigs/verbs/verbs_rig.h"
#include "conformance/spec/requirements/verbs.h"
#include "conformance/spec/requirements/verbs_qp.h"

namespace ibconform::suites {
namespace {

CONFORMANCE_TEST(verbs_port, alias_gid, Verifies(req::kPortQuery),
                 Needs(Role::kVerbs, Ability::kFabricControl)) {
  constexpr Guid kAlias{0x0200'1BC0'0000'0001};
  const VerbsRig rig(test);
  if (rig.port.Get(port_info::kGuidCap) < 2) NotApplicable("the port has room for one GUID");
  Given("the port takes a second GUID", test.host(1)
                                            .smp(rig.port.lid())
                                            .Set(Record(guid_info::kLayout)
                                                     .With(guid_info::kGuids[0], rig.port.guid())
                                                     .With(guid_info::kGuids[1], kAlias)));
  // Not every driver looks at once. Each does when the port next comes up.
  rig.subnet.control().LinkDown(rig.port);
  rig.subnet.Watch(kQuietTime);
  rig.subnet.control().LinkUp(rig.port);
  rig.subnet.AwaitUp();
  Expect("entry 1 of the GID table has the port's second GUID", rig.subnet.Poll([&] {
    return rig.device.QueryPort(rig.port.number()).value().gids.at(1).guid == rig.port.guid(1);
  }));
}

CONFORMANCE_TEST(verbs_qp, query_gives_a_global_path, Verifies(req::kQpQuery),
                 Needs(Role::kVerbs, Ability::kFabricControl)) {
  const VerbsRig rig(test);
  const Qpn qp = rig.NewQp(rig.Plan(verbs::QpType::kRc));
  rig.Bring(qp, verbs::QpType::kRc, verbs::QpState::kInit);
  verbs::QpAttributes given = rig.StepTo(verbs::QpState::kRtr, verbs::QpType::kRc, qp);
  given.path->global = {rig.port.gid(), 0, 0xA4, 0x9ABCD, 7};
  Given({req::kQpSteps, "the QP takes a path with a GRH"}, rig.device.ModifyQp(qp, given));
  const std::optional<verbs::AddressVector> path = rig.device.QueryQp(qp).value().attributes.path;
  Expect("the path has its GRH", path && path->global == given.path->global);
}

CONFORMANCE_TEST(verbs_port, key_in_the_second_block, Verifies(req::kPortQuery),
                 Needs(Role::kVerbs, Ability::kFabricControl, Ability::kSmLifeCycle)) {
  constexpr PKey kKey{0x8123};
  constexpr size_t kIndex = 32 + 3;
  const VerbsRig rig(test);
  if (rig.port.pkey_capacity() <= kIndex) NotApplicable("the port has one block of keys");
  rig.subnet.StopSm(rig.subnet.sm_port());
  Given("the port takes the key",
        test.host(1)
            .smp(rig.port.lid())
            .Set(Record(pkey_table::kLayout).With(pkey_table::kKeys[3], kKey), /*modifier=*/1));
  Expect("the P_Key table has the key at its index", rig.subnet.Poll([&] {
    return rig.device.QueryPort(rig.port.number()).value().pkeys.at(kIndex) == kKey;
  }));
}

}  // namespace
}  // namespace ibconform::suites
