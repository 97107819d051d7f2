// Paths that a peer names, and that are not the one on which its message has come.
#include "conformance/spec/layouts/alternate_path.h"
#include "conformance/spec/requirements/connections.h"
#include "conformance/suites/cm/dialogue.h"

namespace ibconform::suites {
namespace {

constexpr Gid kNobodysGid{0xFE80ULL << 48, Guid(0x0BAD)};

Record WithPath(const Record& request, const Field& which, const Field& field, const auto& value) {
  return request.With(which, request.Part(cm_req::kPrimary).With(field, value));
}

CONFORMANCE_TEST(cm_path, answer_goes_to_the_sender, Verifies(req::kCmAnswersTheSender),
                 CmNeeds()) {
  Dialogue dialogue(test);
  if (!dialogue.traits.roce.empty()) NotApplicable("the link is not InfiniBand");
  dialogue.Listen();
  const Lid own = dialogue.peer.own().lid();
  dialogue.PeerSends(
      WithPath(dialogue.FromPeer(cm_req::kLayout), cm_req::kPrimary, cm_path::kLocalLid, own + 1));
  dialogue.Await(CmNews::kRequested);
  dialogue.UserSends(cm_rep::kLayout);
  // A REP to the path's LID may be lost on the way, which is no breach of another rule.
  dialogue.Await(req::kCmAnswersTheSender, cm_rep::kLayout);
  ExpectEqual("the REP goes to the LID from which the REQ has come",
              dialogue.last->packet.envelope().destination, own);
}

// Whether the CM takes the message or refuses it, nothing of it may be left over. A reference that
// has leaked shows when the connection is destroyed.
void ExpectNoTrace(Dialogue& dialogue) {
  dialogue.peer.Rest();
  if (dialogue.HasNews(kQuietTime))
    dialogue.user->Destroy(dialogue.user->events().back().connection);
  dialogue.OtherNews();
  dialogue.peer.Rest();
  ++dialogue.peers_id;
  dialogue.PeerSends(dialogue.FromPeer(cm_req::kLayout).With(cm_req::kQpn, kPeersQp + 1),
                     ++dialogue.tid);
  dialogue.Await(req::kCmStates, CmNews::kRequested);
}

DERIVED_TESTS(cm_paths_of_a_request) {
  struct Row {
    const char* name;
    Field which;
    Gid remote;
  };
  for (const Row& row : {Row{"primary_to_another_gid", cm_req::kPrimary, kNobodysGid},
                         Row{"primary_to_no_gid", cm_req::kPrimary, {}},
                         Row{"alternate_to_another_gid", cm_req::kAlternate, kNobodysGid},
                         Row{"alternate_to_no_gid", cm_req::kAlternate, {}}}) {
    DeriveTest("cm_path", row.name, Verifies(req::kCmStates), CmNeeds(), [row](Scenario& test) {
      Dialogue dialogue(test);
      dialogue.Listen();
      dialogue.PeerSends(
          WithPath(dialogue.FromPeer(cm_req::kLayout), row.which, cm_path::kRemoteGid, row.remote));
      ExpectNoTrace(dialogue);
    });
  }
}

// A LAP offers an alternate path for a connection that is up.
void SendLap(Dialogue& dialogue, const Gid& to) {
  const Record path = dialogue.FromPeer(cm_req::kLayout).Part(cm_req::kPrimary);
  dialogue.PeerSends(dialogue.FromPeer(cm_lap::kLayout)
                         .With(cm_lap::kQpn, kTestedQp)
                         .With(cm_lap::kLocalLid, path.Get(cm_path::kLocalLid))
                         .With(cm_lap::kRemoteLid, path.Get(cm_path::kRemoteLid))
                         .With(cm_lap::kLocalGid, path.GetGid(cm_path::kLocalGid))
                         .With(cm_lap::kRemoteGid, to),
                     ++dialogue.tid);
}

DERIVED_TESTS(cm_alternate_paths) {
  for (const bool is_own_gid : {true, false}) {
    DeriveTest(
        "cm_path", is_own_gid ? "lap_leaves_the_connection_up" : "lap_to_another_gid",
        Verifies(req::kCmStates), CmNeeds(), [is_own_gid](Scenario& test) {
          Dialogue dialogue(test);
          dialogue.Reach(CmState::kEstablishedPassive);
          const Gid own =
              dialogue.FromPeer(cm_req::kLayout).Part(cm_req::kPrimary).GetGid(cm_path::kRemoteGid);
          SendLap(dialogue, is_own_gid ? own : kNobodysGid);
          dialogue.peer.Rest();
          dialogue.UserSends(cm_dreq::kLayout);
          dialogue.Await(cm_dreq::kLayout);
          dialogue.PeerSends(dialogue.FromPeer(cm_drep::kLayout));
          dialogue.Await(CmNews::kDisconnected);
          dialogue.user->Destroy(dialogue.connection);
          ExpectNoTrace(dialogue);
        });
  }
}

}  // namespace
}  // namespace ibconform::suites
