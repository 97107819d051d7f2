// Multicast is for datagrams.
#include "conformance/rigs/verbs/verbs_rig.h"
#include "conformance/spec/requirements/group_members.h"

namespace ibconform::suites {
namespace {

CONFORMANCE_TEST(verbs_multicast, only_for_ud, Verifies(req::kOnlyUdAttaches),
                 Needs(Role::kVerbs)) {
  const VerbsRig rig(test);
  const Gid group{0xFF12'1BC0'0000'0000, Guid(1)};
  const Qpn qp = rig.Looped(rig.Plan(verbs::QpType::kRc));
  if (!Expect("an RC QP is refused", !rig.device.Attach(qp, group, kFirstMulticastLid)))
    rig.device.Detach(qp, group, kFirstMulticastLid);
}

}  // namespace
}  // namespace ibconform::suites
