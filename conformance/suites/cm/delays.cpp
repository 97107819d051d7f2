// How a connection that its peer has asked to wait can end, and which timeout a REP waits for.
#include <fmt/format.h>

#include "conformance/suites/cm/dialogue.h"

namespace ibconform::suites {
namespace {

constexpr unsigned kServiceTimeoutCode = kCmTimeoutCode + 1;

void ReachDelayed(Dialogue& dialogue, CmState state) {
  dialogue.Reach(state);
  dialogue.PeerSends(dialogue.FromPeer(cm_mra::kLayout)
                         .With(cm_mra::kSubject, state == CmState::kReqSent ? 0 : 1)
                         .With(cm_mra::kServiceTimeout, kServiceTimeoutCode));
  ExpectEqual({req::kCmStates, "an MRA ends nothing"}, dialogue.OtherNews().size(), 0);
}

void ExpectRejectionEnds(CmState state, Scenario& test) {
  Dialogue dialogue(test);
  ReachDelayed(dialogue, state);
  dialogue.PeerSends(dialogue.FromPeer(cm_rej::kLayout)
                         .With(cm_rej::kSubject, state == CmState::kReqSent ? 0 : 1));
  dialogue.Await(CmNews::kRejected);
  Expect("nothing is repeated", !dialogue.peer.Next(2 * TimeoutOf(kServiceTimeoutCode)));
}

void ExpectSilenceEnds(CmState state, Scenario& test) {
  Dialogue dialogue(test);
  ReachDelayed(dialogue, state);
  const Duration one_try = TimeoutOf(kServiceTimeoutCode) + dialogue.response_timeout;
  dialogue.Await(req::kCmRetries, CmNews::kUnreachable, 2 * (dialogue.retries + 2) * one_try);
}

void ExpectDestructionEnds(CmState state, Scenario& test) {
  Dialogue dialogue(test);
  ReachDelayed(dialogue, state);
  dialogue.user->Destroy(dialogue.connection);
  dialogue.Await(req::kCmTellsOfDestruction, cm_rej::kLayout);
  Expect("nothing is repeated", !dialogue.peer.Next(2 * TimeoutOf(kServiceTimeoutCode)));
}

DERIVED_TESTS(cm_delays) {
  for (const CmState state : {CmState::kReqSent, CmState::kRepSent}) {
    const auto derive = [&](const char* how, req::Rule rule, void (*body)(CmState, Scenario&)) {
      DeriveTest("cm_delayed",
                 fmt::format("{}_{}", state == CmState::kReqSent ? "req" : "rep", how),
                 Verifies(rule), InfinibandCmNeeds(), std::bind_front(body, state));
    };
    derive("is_rejected", req::kCmStates, ExpectRejectionEnds);
    derive("gets_no_answer", req::kCmRetries, ExpectSilenceEnds);
    derive("is_destroyed", req::kCmTellsOfDestruction, ExpectDestructionEnds);
  }
}

// The REQ has the time that its sender needs for an answer, and the time that it gives for one.
CONFORMANCE_TEST(cm_retry, rep_waits_as_long_as_the_caller_needs, Verifies(req::kCmRetries),
                 InfinibandCmNeeds()) {
  Dialogue dialogue(test);
  dialogue.Listen();
  dialogue.PeerSends(dialogue.FromPeer(cm_req::kLayout)
                         .With(cm_req::kLocalTimeout, kCmTimeoutCode + 2)
                         .With(cm_req::kRemoteTimeout, kCmTimeoutCode - 2));
  dialogue.Await(CmNews::kRequested);
  dialogue.UserSends(cm_rep::kLayout);
  dialogue.Await(cm_rep::kLayout);
  const Instant first = dialogue.last->at;
  const Duration needed = TimeoutOf(kCmTimeoutCode + 2);
  dialogue.Await(req::kCmRetries, cm_rep::kLayout, 2 * needed + kTimeout);
  Expect("it waits for the caller's own response timeout",
         dialogue.last->at - first >= needed * 9 / 10);
}

}  // namespace
}  // namespace ibconform::suites
