// Peers that are slow, silent, have rebooted, or connect at the same moment.
#include "conformance/spec/requirements/connections.h"
#include "conformance/suites/cm/dialogue.h"

namespace ibconform::suites {
namespace {

void ExpectRetries(Dialogue& dialogue, CmState state, const Layout& message, CmNews in_the_end) {
  dialogue.Reach(state);
  const Record first = dialogue.last->packet.mad();
  // A CM adds the packets' life time to the timeout.
  const Duration timeout = 2 * dialogue.response_timeout + kTimeout;
  for (unsigned i = 0; i < dialogue.retries; ++i) {
    const Instant before = dialogue.last->at;
    dialogue.Await(message, timeout);
    ExpectRecord("it is repeated unchanged", dialogue.last->packet.mad(), first);
    Expect("it waits for the response timeout",
           dialogue.last->at - before >= dialogue.response_timeout * 9 / 10);
  }
  dialogue.Await(in_the_end, timeout);
}

void ExpectOnlyRetries(Scenario& test, CmState state, const Layout& message, CmNews in_the_end) {
  Dialogue dialogue(test);
  ExpectRetries(dialogue, state, message, in_the_end);
  for (const Frame& frame : dialogue.peer.Rest())
    Expect("it is repeated no more", AttributeIn(frame) != message.attribute);
}

CONFORMANCE_TEST(cm_retry, req, Verifies(req::kCmRetries), CmNeeds()) {
  ExpectOnlyRetries(test, CmState::kReqSent, cm_req::kLayout, CmNews::kUnreachable);
}

CONFORMANCE_TEST(cm_retry, rep, Verifies(req::kCmRetries), CmNeeds()) {
  ExpectOnlyRetries(test, CmState::kRepSent, cm_rep::kLayout, CmNews::kUnreachable);
}

CONFORMANCE_TEST(cm_retry, dreq, Verifies(req::kCmRetries), CmNeeds()) {
  ExpectOnlyRetries(test, CmState::kDreqSent, cm_dreq::kLayout, CmNews::kDisconnected);
}

CONFORMANCE_TEST(cm_retry, ends_with_a_rej, Verifies(req::kCmTimeoutReject), CmNeeds()) {
  Dialogue dialogue(test);
  ExpectRetries(dialogue, CmState::kReqSent, cm_req::kLayout, CmNews::kUnreachable);
  const Record reject = dialogue.Await(cm_rej::kLayout);
  ExpectField("its reason is the timeout", reject, cm_rej::kReason, 4);
  ExpectField("it names the CA", reject, {"CAGUID", cm_rej::kInfo.bit, 64},
              dialogue.peer.tested().node().guid());
  ExpectThat("its RejectInfoLength covers the GUID", reject.Get(cm_rej::kInfoLength), Ge(8U));
}

// The answer has come, so no timer may be left running.
DERIVED_TESTS(cm_answered) {
  for (const CmState state :
       {CmState::kEstablishedActive, CmState::kEstablishedPassive, CmState::kTimeWait}) {
    DeriveTest("cm_retry", "none_in_" + std::string(NameOfCmState(state)),
               Verifies(req::kCmRetries), CmNeeds(), [state](Scenario& test) {
                 Dialogue dialogue(test);
                 dialogue.Reach(state);
                 Expect("nothing is repeated", !dialogue.peer.Next(std::min<Duration>(
                                                   3 * dialogue.response_timeout, kTimeout)));
                 ExpectEqual("the user is told nothing more", dialogue.OtherNews().size(), 0);
               });
  }
}

void ExpectMraExtends(Scenario& test, CmState state, unsigned subject, const Layout& answer,
                      CmNews news) {
  Dialogue dialogue(test);
  dialogue.Reach(state);
  unsigned code = 0;
  while (TimeoutOf(code) < 4 * dialogue.response_timeout) ++code;
  dialogue.PeerSends(dialogue.FromPeer(cm_mra::kLayout)
                         .With(cm_mra::kSubject, subject)
                         .With(cm_mra::kServiceTimeout, code));
  Expect("nothing is repeated within the service timeout",
         !dialogue.peer.Next(3 * dialogue.response_timeout));
  dialogue.PeerSends(dialogue.FromPeer(answer));
  dialogue.Await(news);
}

CONFORMANCE_TEST(cm_retry, mra_extends_a_req, Verifies(req::kCmRetries), CmNeeds()) {
  ExpectMraExtends(test, CmState::kReqSent, 0, cm_rep::kLayout, CmNews::kReplied);
}

CONFORMANCE_TEST(cm_retry, mra_extends_a_rep, Verifies(req::kCmRetries), CmNeeds()) {
  ExpectMraExtends(test, CmState::kRepSent, 1, cm_rtu::kLayout, CmNews::kEstablished);
}

// The REJ and the DREQ may come in either order.
void ExpectStale(Dialogue& dialogue, uint64_t old_id, bool with_dreq) {
  const std::vector<Frame> frames = dialogue.peer.Rest();
  const auto sent = [&](const Layout& layout, const Field& field, uint64_t value) {
    return std::ranges::any_of(frames, [&](const Frame& frame) {
      return AttributeIn(frame) == layout.attribute &&
             frame.packet.mad().Part(gmp::kData, layout).Get(field) == value;
    });
  };
  Expect("the new connection is rejected as stale", sent(cm_rej::kLayout, cm_rej::kReason, 10));
  if (with_dreq)
    Expect({req::kCmStaleIsEnded, "the old connection gets a DREQ"},
           sent(cm_dreq::kLayout, cm_dreq::kRemoteId, old_id));
}

// The peer has rebooted and reuses its QPN. Without the DREQ it would be refused for minutes.
CONFORMANCE_TEST(cm_stale, req_for_a_connected_qp, Verifies(req::kCmStale, req::kCmStaleIsEnded),
                 CmNeeds()) {
  Dialogue dialogue(test);
  dialogue.Reach(CmState::kEstablishedPassive);
  const Record farewell = dialogue.FromPeer(cm_drep::kLayout);
  const uint64_t old_id = dialogue.peers_id++;
  dialogue.PeerSends(dialogue.FromPeer(cm_req::kLayout));
  ExpectStale(dialogue, old_id, true);

  dialogue.PeerSends(farewell);
  dialogue.peer.subnet().Watch(2s);
  dialogue.OtherNews();
  ++dialogue.peers_id;
  dialogue.PeerSends(dialogue.FromPeer(cm_req::kLayout));
  Expect({req::kCmStaleIsEnded, "a try after the time-wait gets through"},
         dialogue.OtherNews() == std::vector{CmNews::kRequested});
}

CONFORMANCE_TEST(cm_stale, rep_for_a_connected_qp, Verifies(req::kCmStale, req::kCmStaleIsEnded),
                 CmNeeds()) {
  Dialogue dialogue(test);
  dialogue.Reach(CmState::kEstablishedActive);
  const uint64_t old_id = dialogue.peers_id++;
  dialogue.user->Begin(dialogue.FromUser(cm_req::kLayout).WithBitFlipped(cm_req::kQpn),
                       dialogue.peer.address());
  dialogue.Await(cm_req::kLayout);
  dialogue.PeerSends(dialogue.FromPeer(cm_rep::kLayout));
  ExpectStale(dialogue, old_id, true);
}

CONFORMANCE_TEST(cm_stale, old_connection_ends_as_a_disconnection, Verifies(req::kCmStaleIsEnded),
                 CmNeeds()) {
  Dialogue dialogue(test);
  dialogue.Reach(CmState::kEstablishedPassive);
  ++dialogue.peers_id;
  dialogue.PeerSends(dialogue.FromPeer(cm_req::kLayout));
  dialogue.peer.Rest();
  dialogue.Await(cm_dreq::kLayout, 2 * dialogue.response_timeout + kTimeout);  // Its repeat.
}

// Nothing may be left of a connection that has ended, whichever way.
DERIVED_TESTS(cm_reuse) {
  for (const bool rejected : {true, false}) {
    DeriveTest("cm_stale",
               rejected ? "numbers_return_after_a_rej" : "numbers_return_after_time_wait",
               Verifies(req::kCmForgets), CmNeeds(), [rejected](Scenario& test) {
                 Dialogue dialogue(test);
                 dialogue.Reach(rejected ? CmState::kReqReceived : CmState::kTimeWait);
                 if (rejected) dialogue.UserSends(cm_rej::kLayout);
                 dialogue.peer.subnet().Watch(3s);
                 dialogue.OtherNews();
                 dialogue.PeerSends(dialogue.FromPeer(cm_req::kLayout), dialogue.tid + 1);
                 Expect("a REQ with the same id and QPN is a new connection",
                        dialogue.OtherNews() == std::vector{CmNews::kRequested});
               });
  }
}

CONFORMANCE_TEST(cm_stale, req_for_a_qp_in_time_wait, Verifies(req::kCmTimeWait), CmNeeds()) {
  Dialogue dialogue(test);
  dialogue.Reach(CmState::kTimeWait);
  const uint64_t old_id = dialogue.peers_id++;
  dialogue.PeerSends(dialogue.FromPeer(cm_req::kLayout));
  ExpectStale(dialogue, old_id, false);
}

CONFORMANCE_TEST(cm_stale, same_numbers_on_another_ca_are_new, Verifies(req::kCmStale), CmNeeds()) {
  Dialogue dialogue(test);
  dialogue.Reach(CmState::kEstablishedPassive);
  dialogue.PeerSends(dialogue.FromPeer(cm_req::kLayout).WithBitFlipped(cm_req::kCaGuid, 40));
  dialogue.Await(CmNews::kRequested);
  ExpectEqual("the old connection is left alone", dialogue.peer.Rest().size(), 0);
}

void CrossRequests(Dialogue& dialogue, int peers_guid_offset) {
  if (!dialogue.user->BeginAsPeer(dialogue.FromUser(cm_req::kLayout), dialogue.peer.address()))
    NotApplicable("this CM does not connect peer to peer");
  dialogue.Await(cm_req::kLayout);
  dialogue.PeerSends(
      dialogue.FromPeer(cm_req::kLayout)
          .With(cm_req::kCaGuid, dialogue.peer.tested().node().guid() + peers_guid_offset),
      0x77);
}

CONFORMANCE_TEST(cm_crossing, lower_guid_turns_passive, Verifies(req::kCmCrossing), CmNeeds()) {
  Dialogue dialogue(test);
  CrossRequests(dialogue, 1);
  dialogue.Await(CmNews::kRequested);
  if (dialogue.traits.user_sends_mra) {
    dialogue.UserSends(cm_mra::kLayout);
    ExpectField("its MRA is of the peer's REQ", dialogue.Await(cm_mra::kLayout), cm_mra::kSubject,
                0);
  }
  dialogue.UserSends(cm_rep::kLayout);
  ExpectField("its REP answers the peer's REQ", dialogue.Await(cm_rep::kLayout), cm_rep::kRemoteId,
              dialogue.peers_id);
  dialogue.PeerSends(dialogue.FromPeer(cm_rtu::kLayout), 0x77);
  dialogue.Await(CmNews::kEstablished);
}

CONFORMANCE_TEST(cm_crossing, higher_guid_stays_active, Verifies(req::kCmCrossing), CmNeeds()) {
  Dialogue dialogue(test);
  CrossRequests(dialogue, -1);
  ExpectEqual("the peer's REQ is no news", dialogue.OtherNews().size(), 0);
  dialogue.PeerSends(dialogue.FromPeer(cm_rep::kLayout));
  dialogue.Await(CmNews::kReplied);
}

}  // namespace
}  // namespace ibconform::suites
