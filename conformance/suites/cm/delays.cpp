// How a connection that its peer has asked to wait can end, and which timeout a REP waits for.
#include "conformance/suites/cm/dialogue.h"

namespace ibconform::suites {
namespace {

constexpr unsigned kServiceTimeoutCode = kCmTimeoutCode + 1;

using Ending = void (*)(Dialogue& dialogue, unsigned subject);

void ExpectRejectionEnds(Dialogue& dialogue, unsigned subject) {
  dialogue.PeerSends(dialogue.FromPeer(cm_rej::kLayout).With(cm_rej::kSubject, subject));
  dialogue.Await(CmNews::kRejected);
  Expect("nothing is repeated", !dialogue.peer.Next(2 * TimeoutOf(kServiceTimeoutCode)));
}

void ExpectSilenceEnds(Dialogue& dialogue, unsigned /*subject*/) {
  const Duration one_try = TimeoutOf(kServiceTimeoutCode) + dialogue.response_timeout;
  dialogue.Await(req::kCmRetries, CmNews::kUnreachable, 2 * (dialogue.retries + 2) * one_try);
}

void ExpectDestructionEnds(Dialogue& dialogue, unsigned /*subject*/) {
  dialogue.user->Destroy(dialogue.connection);
  dialogue.Await(req::kCmTellsOfDestruction, cm_rej::kLayout);
  Expect({req::kCmTellsOfDestruction, "nothing is repeated"},
         !dialogue.peer.Next(2 * TimeoutOf(kServiceTimeoutCode)));
}

// An MRA or a REJ names a REQ by 0, and a REP by 1.
void DelayReqAndRep(Ending ending, Scenario& test) {
  Dialogue dialogue(test);
  for (const unsigned subject : {0, 1}) {
    dialogue.Reach(subject == 0 ? CmState::kReqSent : CmState::kRepSent);
    dialogue.PeerSends(dialogue.FromPeer(cm_mra::kLayout)
                           .With(cm_mra::kSubject, subject)
                           .With(cm_mra::kServiceTimeout, kServiceTimeoutCode));
    ExpectEqual({req::kCmStates, "an MRA ends nothing"}, dialogue.OtherNews().size(), 0);
    ending(dialogue, subject);
    dialogue.peer.Rest();
    ++dialogue.peers_id;
    ++dialogue.tid;
    dialogue.tested_id = 0;
  }
}

DERIVED_TESTS(cm_delays) {
  const auto derive = [](const char* name, Verifies verifies, Ending ending) {
    DeriveTest("cm_delayed", name, std::move(verifies), InfinibandCmNeeds(),
               std::bind_front(DelayReqAndRep, ending));
  };
  derive("is_rejected", Verifies(req::kCmStates), ExpectRejectionEnds);
  derive("gets_no_answer", Verifies(req::kCmRetries, req::kCmStates), ExpectSilenceEnds);
  derive("is_destroyed", Verifies(req::kCmTellsOfDestruction, req::kCmStates),
         ExpectDestructionEnds);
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
