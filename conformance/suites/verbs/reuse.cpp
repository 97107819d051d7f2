// A QP that is reset with its queues full is as good as new.
#include "conformance/rigs/verbs/verbs_rig.h"
#include "conformance/spec/requirements/verbs.h"
#include "conformance/spec/requirements/verbs_qp.h"

namespace ibconform::suites {
namespace {

using verbs::QpState;
using verbs::QpType;

constexpr uint32_t kReusedDepth = 7;

// Returns whether all were taken. Sends and receives both have the ids from `first`.
bool FillBothQueues(const VerbsRig& rig, Qpn qp, uint64_t first) {
  std::vector<verbs::SendRequest> sends;
  std::vector<verbs::ReceiveRequest> receives;
  for (const uint64_t id : Sequence(first, kReusedDepth)) {
    sends.push_back(rig.SendTo(qp, id));
    receives.push_back(rig.Receive(id));
  }
  return rig.device.PostReceives(qp, receives) == kReusedDepth &&
         rig.device.PostSends(qp, sends) == kReusedDepth;
}

CONFORMANCE_TEST(verbs_post, full_queues_are_empty_after_reset, Verifies(req::kResetDiscards),
                 Needs(Role::kVerbs, Ability::kFabricControl)) {
  const VerbsRig rig(test);
  verbs::QpPlan plan = rig.Plan(QpType::kRc);
  plan.receive_cq = rig.NewCq(63);
  plan.capacity = {.sends = kReusedDepth, .receives = kReusedDepth};
  const Qpn qp = rig.NewQp(plan);
  rig.Bring(qp, QpType::kRc, QpState::kRts, /*peer=*/Qpn(0xABCDE));  // Nobody answers there.
  Given({req::kModestRequests, "the queues take their work"}, FillBothQueues(rig, qp, 100));
  Given({req::kQpSteps, "the QP can be reset"},
        rig.device.ModifyQp(qp, {.state = QpState::kReset}));
  // A driver may leave completions of the old work, which other tests are there to see.
  for (const verbs::Cq cq : {rig.cq, plan.receive_cq}) rig.Completions(cq, 0);

  rig.Bring(qp, QpType::kRc, QpState::kRts);
  for (const uint64_t first : {200, 300, 400}) {
    if (!Expect("the queues take as much again", FillBothQueues(rig, qp, first))) return;
    for (const verbs::Cq cq : {rig.cq, plan.receive_cq}) {
      const std::vector<verbs::Completion> done = rig.Completions(cq, kReusedDepth);
      Expect("just the new work completes", IdsOf(done) == Sequence(first, kReusedDepth) &&
                                                AllEndWith(done, verbs::WcStatus::kSuccess));
    }
  }
}

}  // namespace
}  // namespace ibconform::suites
