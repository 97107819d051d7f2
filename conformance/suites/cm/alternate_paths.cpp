// LAP and APR, by which a connection that is up gets a new alternate path.
#include "conformance/harness/alternate_paths.h"

#include "conformance/spec/layouts/alternate_path.h"
#include "conformance/spec/requirements/alternate_paths.h"
#include "conformance/suites/cm/dialogue.h"

namespace ibconform::suites {
namespace {

constexpr uint64_t kPathLoaded = 0;
constexpr uint64_t kPathRejected = 3;

// Between the ports' second LIDs.
Record WithAlternate(const Record& lap, const Port& from, const Port& to, Qpn remote_qp) {
  return lap.With(cm_lap::kQpn, remote_qp)
      .With(cm_lap::kRemoteTimeout, kCmTimeoutCode)
      .With(cm_lap::kLocalLid, from.lid() + 1)
      .With(cm_lap::kRemoteLid, to.lid() + 1)
      .With(cm_lap::kLocalGid, from.gid())
      .With(cm_lap::kRemoteGid, to.gid())
      .With(cm_lap::kFlowLabel, 0x9ABCD)
      .With(cm_lap::kTrafficClass, 0xA4)
      .With(cm_lap::kHopLimit, 1)
      .With(cm_lap::kPacketRate, 5)
      .With(cm_lap::kSl, 3)
      .With(cm_lap::kSubnetLocal, 1)
      .With(cm_lap::kAckTimeout, 16);
}

class PathDialogue : public Dialogue {
 public:
  PathDialogue(Scenario& test, CmState state) : Dialogue(test) {
    if (!traits.roce.empty()) NotApplicable("the link is not InfiniBand");
    Reach(state);
  }

  void RequirePaths() const {
    if (!paths) NotApplicable("this CM's user has no alternate paths");
  }
  Record UsersLap() const {
    return WithAlternate(FromUser(cm_lap::kLayout), peer.tested(), peer.own(), kPeersQp);
  }
  Record PeersLap() const {
    return WithAlternate(FromPeer(cm_lap::kLayout), peer.own(), peer.tested(), kTestedQp);
  }
  uint64_t LastTid() const { return last->packet.mad().Get(mad::kTid); }

  // Returns the LAP on the wire.
  Record Offer() {
    RequirePaths();
    Given({req::kLapIsSent, "the user may send a LAP"}, user->Continue(connection, UsersLap()));
    return Await(req::kLapIsSent, cm_lap::kLayout);
  }
  // The user's next news of paths.
  std::optional<Record> AwaitPathNews(req::Rule rule, Duration timeout = kTimeout) {
    if (!Expect({rule, "the user is told"},
                peer.subnet().WaitFor([&] { return paths->path_news().size() > seen_; }, timeout)))
      StopAfterFailure();
    return paths->path_news()[seen_++];
  }
  size_t FurtherPathNews() const {
    peer.subnet().Watch(kQuietTime);
    return paths->path_news().size() - seen_;
  }
  void ExpectStillUp(req::Rule rule) {
    Expect({rule, "the connection stays up"},
           OtherNews().empty() && user->Continue(connection, FromUser(cm_dreq::kLayout)));
  }

  harness::AlternatePathUser* paths = harness::AlternatePathsOf(*user);

 private:
  size_t seen_ = 0;
};

CONFORMANCE_TEST(cm_alternate, offer_and_answer, Verifies(req::kLapIsSent), CmNeeds()) {
  PathDialogue dialogue(test, CmState::kEstablishedActive);
  for (const uint64_t status : {kPathRejected, kPathLoaded}) {
    const Record expected = dialogue.UsersLap()
                                .With(cm_lap::kLocalId, dialogue.tested_id)
                                .With(cm_lap::kRemoteId, dialogue.peers_id);
    ExpectRecord("the LAP has the ids, and what the user gave", dialogue.Offer(), expected);
    const Record answer = dialogue.FromPeer(cm_apr::kLayout).With(cm_apr::kStatus, status);
    dialogue.PeerSends(answer, dialogue.LastTid());
    const std::optional<Record> told = dialogue.AwaitPathNews(req::kLapIsSent);
    if (Expect("the user gets an APR", told.has_value()))
      ExpectRecord("it is the peer's", *told, answer);
  }
  Expect("nothing is repeated", !dialogue.peer.Next(3 * dialogue.response_timeout));
  dialogue.ExpectStillUp(req::kLapIsSent);
}

CONFORMANCE_TEST(cm_alternate, unanswered_offer_is_given_up, Verifies(req::kLapIsSent), CmNeeds()) {
  PathDialogue dialogue(test, CmState::kEstablishedActive);
  const Record first = dialogue.Offer();
  ExpectRecord("the LAP is repeated", dialogue.Await(req::kLapIsSent, cm_lap::kLayout), first);
  Expect("the user hears that no APR has come",
         !dialogue.AwaitPathNews(req::kLapIsSent, 4 * kTimeout));
  dialogue.ExpectStillUp(req::kLapIsSent);
}

CONFORMANCE_TEST(cm_alternate, mra_extends_a_lap, Verifies(req::kLapIsSent), CmNeeds()) {
  constexpr uint64_t kOfLap = 2;
  PathDialogue dialogue(test, CmState::kEstablishedActive);
  dialogue.Offer();
  dialogue.PeerSends(dialogue.FromPeer(cm_mra::kLayout).With(cm_mra::kSubject, kOfLap),
                     dialogue.LastTid());
  dialogue.peer.subnet().Watch(3 * dialogue.response_timeout);
  Expect("nothing is repeated within the service timeout", !dialogue.peer.Next(0s));
  dialogue.PeerSends(dialogue.FromPeer(cm_apr::kLayout), dialogue.LastTid());
  Expect("the user gets an APR", dialogue.AwaitPathNews(req::kLapIsSent).has_value());
}

// The first offer's APR comes twice, and must not pass for the answer to the second.
CONFORMANCE_TEST(cm_alternate, late_answer_is_not_the_next_offers,
                 Verifies(req::kLapIsAnswered, req::kLapIsSent), CmNeeds()) {
  PathDialogue dialogue(test, CmState::kEstablishedActive);
  dialogue.Offer();
  const uint64_t first = dialogue.LastTid();
  dialogue.PeerSends(dialogue.FromPeer(cm_apr::kLayout), first);
  dialogue.AwaitPathNews(req::kLapIsSent);
  dialogue.Offer();
  dialogue.PeerSends(dialogue.FromPeer(cm_apr::kLayout), first);
  ExpectEqual({req::kLapIsSent, "the user is told nothing more"}, dialogue.FurtherPathNews(), 0);
}

CONFORMANCE_TEST(cm_alternate, offer_ends_with_its_connection,
                 Verifies(req::kLapIsSent, req::kCmStates), CmNeeds()) {
  PathDialogue dialogue(test, CmState::kEstablishedActive);
  dialogue.Offer();
  dialogue.PeerSends(dialogue.FromPeer(cm_dreq::kLayout), ++dialogue.tid);
  dialogue.Await(cm_drep::kLayout);
  Expect({req::kLapIsSent, "nothing is repeated"},
         !dialogue.peer.Next(3 * dialogue.response_timeout));
}

CONFORMANCE_TEST(cm_alternate, one_offer_at_a_time,
                 Verifies(req::kLapIsOfActiveSide, req::kLapIsSent), CmNeeds()) {
  PathDialogue dialogue(test, CmState::kEstablishedActive);
  dialogue.Offer();
  Expect({req::kLapIsOfActiveSide, "a second LAP is refused"},
         !dialogue.user->Continue(dialogue.connection, dialogue.UsersLap()));
}

CONFORMANCE_TEST(cm_alternate, passive_side_makes_no_offer, Verifies(req::kLapIsOfActiveSide),
                 CmNeeds()) {
  PathDialogue dialogue(test, CmState::kEstablishedPassive);
  dialogue.RequirePaths();
  Expect("the LAP is refused", !dialogue.user->Continue(dialogue.connection, dialogue.UsersLap()));
}

// A CM whose user has no alternate paths answers by itself.
CONFORMANCE_TEST(cm_alternate, offer_is_answered, Verifies(req::kLapIsAnswered), CmNeeds()) {
  PathDialogue dialogue(test, CmState::kEstablishedPassive);
  dialogue.PeerSends(dialogue.PeersLap(), ++dialogue.tid);
  if (dialogue.paths) {
    ExpectRecord("the user gets the LAP", dialogue.AwaitPathNews(req::kLapIsAnswered).value(),
                 dialogue.PeersLap());
    dialogue.PeerSends(dialogue.PeersLap());
    ExpectEqual("a repeat is no second offer", dialogue.FurtherPathNews(), 0);
    Expect("the user may send an APR",
           dialogue.user->Continue(dialogue.connection, dialogue.FromUser(cm_apr::kLayout)));
  }
  const Record answer = dialogue.Await(req::kLapIsAnswered, cm_apr::kLayout);
  ExpectEqual("the APR has the LAP's TID", dialogue.LastTid(), dialogue.tid);
  ExpectField("it names the peer's id", answer, cm_apr::kRemoteId, dialogue.peers_id);
  dialogue.PeerSends(dialogue.PeersLap());
  ExpectRecord("a repeat gets the same APR", dialogue.Await(req::kLapIsAnswered, cm_apr::kLayout),
               answer);
  if (dialogue.paths) ExpectEqual("a repeat is no second offer", dialogue.FurtherPathNews(), 0);
  dialogue.ExpectStillUp(req::kLapIsAnswered);
}

CONFORMANCE_TEST(cm_alternate, offer_for_another_qp, Verifies(req::kLapIsAnswered), CmNeeds()) {
  PathDialogue dialogue(test, CmState::kEstablishedPassive);
  dialogue.RequirePaths();
  dialogue.PeerSends(dialogue.PeersLap().With(cm_lap::kQpn, kTestedQp + 1), ++dialogue.tid);
  Expect("the APR refuses it",
         dialogue.Await(req::kLapIsAnswered, cm_apr::kLayout).Get(cm_apr::kStatus) != kPathLoaded);
}

}  // namespace
}  // namespace ibconform::suites
