// The numbers by which a CM tells its connections and its questions apart.
#include "conformance/spec/requirements/connection_ends.h"
#include "conformance/spec/requirements/connections.h"
#include "conformance/suites/cm/dialogue.h"

namespace ibconform::suites {
namespace {

CONFORMANCE_TEST(cm_identity, req_names_the_ca, Verifies(req::kCmNamesItsCa), CmNeeds()) {
  Dialogue dialogue(test);
  dialogue.user->Begin(dialogue.FromUser(cm_req::kLayout).With(cm_req::kCaGuid, 0),
                       dialogue.peer.address());
  ExpectField("the REQ has the node's GUID", dialogue.Await(cm_req::kLayout), cm_req::kCaGuid,
              dialogue.tested_ca());
}

CONFORMANCE_TEST(cm_identity, rep_names_the_ca, Verifies(req::kCmNamesItsCa), CmNeeds()) {
  Dialogue dialogue(test);
  dialogue.Reach(CmState::kReqReceived);
  dialogue.user->Continue(dialogue.connection,
                          dialogue.FromUser(cm_rep::kLayout).With(cm_rep::kCaGuid, 0));
  ExpectField("the REP has the node's GUID", dialogue.Await(cm_rep::kLayout), cm_rep::kCaGuid,
              dialogue.tested_ca());
}

// No packet has been sent on either QP, so there is nothing to wait out.
CONFORMANCE_TEST(cm_stale, qp_is_free_at_once_after_a_rej, Verifies(req::kCmForgets), CmNeeds()) {
  Dialogue dialogue(test);
  dialogue.Reach(CmState::kReqReceived);
  dialogue.UserSends(cm_rej::kLayout);
  dialogue.Await(cm_rej::kLayout);
  ++dialogue.peers_id;
  dialogue.PeerSends(dialogue.FromPeer(cm_req::kLayout), dialogue.tid + 1);
  dialogue.Await(req::kCmForgets, CmNews::kRequested);
}

// Each side numbers its own questions.
CONFORMANCE_TEST(cm_sidr, question_with_the_same_id_is_no_answer, Verifies(req::kSidrWorks),
                 CmNeeds()) {
  Dialogue dialogue(test);
  dialogue.user->Begin(dialogue.FromUser(sidr_req::kLayout), dialogue.peer.address());
  dialogue.peers_id = dialogue.Await(req::kSidrWorks, sidr_req::kLayout).Get(sidr_req::kRequestId);
  dialogue.PeerSends(dialogue.FromPeer(sidr_req::kLayout));
  ExpectThat("the user is not told of an answer", dialogue.OtherNews(),
             Not(Contains(CmNews::kAnswered)));
}

CONFORMANCE_TEST(cm_sidr, ends_when_it_gives_up, Verifies(req::kSidrWorks),
                 Needs(Role::kCm, Ability::kVirtualTime)) {
  constexpr Duration kLongestTrying = 300s;
  Dialogue dialogue(test);
  dialogue.user->Begin(dialogue.FromUser(sidr_req::kLayout), dialogue.peer.address());
  dialogue.peers_id = dialogue.Await(req::kSidrWorks, sidr_req::kLayout).Get(sidr_req::kRequestId);
  dialogue.Await(req::kSidrWorks, CmNews::kUnreachable, kLongestTrying);
  dialogue.PeerSends(dialogue.FromPeer(sidr_rep::kLayout));
  dialogue.peer.subnet().Watch(kLongestTrying);
  ExpectEqual("the user is told nothing more", dialogue.OtherNews().size(), 0);
}

CONFORMANCE_TEST(cm_sidr, answer_names_the_service, Verifies(req::kSidrWorks), CmNeeds()) {
  Dialogue dialogue(test);
  dialogue.Listen();
  dialogue.PeerSends(dialogue.FromPeer(sidr_req::kLayout));
  dialogue.Await(req::kSidrWorks, CmNews::kAsked);
  dialogue.user->Continue(dialogue.connection,
                          dialogue.FromUser(sidr_rep::kLayout).With(sidr_rep::kServiceId, 0));
  ExpectField("the answer has the question's service id",
              dialogue.Await(req::kSidrWorks, sidr_rep::kLayout), sidr_rep::kServiceId,
              dialogue.traits.service);
}

CONFORMANCE_TEST(cm_sidr, refusal_passes_both_ways, Verifies(req::kSidrWorks), CmNeeds()) {
  constexpr uint64_t kRefused = 2;
  const std::vector<Field> fields{sidr_rep::kStatus, sidr_rep::kPrivateData};
  Dialogue dialogue(test);
  dialogue.Listen();
  dialogue.PeerSends(dialogue.FromPeer(sidr_req::kLayout));
  dialogue.Await(req::kSidrWorks, CmNews::kAsked);
  const Record own = dialogue.FromUser(sidr_rep::kLayout).With(sidr_rep::kStatus, kRefused);
  dialogue.user->Continue(dialogue.connection, own);
  ExpectFields("the user's refusal is sent", dialogue.Await(req::kSidrWorks, sidr_rep::kLayout),
               own, fields);

  dialogue.user->Begin(dialogue.FromUser(sidr_req::kLayout), dialogue.peer.address());
  dialogue.peers_id = dialogue.Await(req::kSidrWorks, sidr_req::kLayout).Get(sidr_req::kRequestId);
  const Record peers = dialogue.FromPeer(sidr_rep::kLayout).With(sidr_rep::kStatus, kRefused);
  dialogue.PeerSends(peers);
  const CmEvent answer = dialogue.Await(req::kSidrWorks, CmNews::kAnswered);
  ExpectFields("the peer's is passed on", answer.message.value_or(Record(sidr_rep::kLayout)), peers,
               fields);
}

}  // namespace
}  // namespace ibconform::suites
