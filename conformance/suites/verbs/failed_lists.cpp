// What becomes of the requests behind one that fails.
#include "conformance/rigs/verbs/verbs_rig.h"
#include "conformance/spec/requirements/verbs.h"
#include "conformance/spec/requirements/verbs_qp.h"

namespace ibconform::suites {
namespace {

CONFORMANCE_TEST(verbs_post, sends_behind_a_bad_one_are_flushed,
                 Verifies(req::kPostLists, req::kPostSendStates), Needs(Role::kVerbs)) {
  const VerbsRig rig(test);
  const Qpn qp = rig.Looped(rig.Plan(verbs::QpType::kRc));
  std::vector<verbs::SendRequest> sends{rig.SendTo(qp, 1), rig.SendTo(qp, 2), rig.SendTo(qp, 3)};
  sends[0].gather[0].address += rig.memory.buffer.size;
  if (rig.device.PostSends(qp, sends) != sends.size())
    NotApplicable("the device checks a send as it is posted");
  const std::vector<verbs::Completion> done = rig.Completions(rig.cq, sends.size());
  if (!Expect({req::kPostLists, "each completes once, in order"}, IdsOf(done) == Sequence(1, 3)))
    return;
  Expect({req::kPostSendStates, "the later ones are flushed"},
         AllEndWith({done[1], done[2]}, verbs::WcStatus::kFlushed));
}

}  // namespace
}  // namespace ibconform::suites
