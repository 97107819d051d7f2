// What the messages of a connection's life contain.
#include "conformance/spec/requirements/connections.h"
#include "conformance/suites/cm/dialogue.h"

namespace ibconform::suites {
namespace {

// No message says how long or how often a SIDR_REQ waits. Linux tries for over a minute.
constexpr Duration kLongestLookup = 300s;

Verifies Contents() { return Verifies(req::kCmMessages, req::kCmTids); }

// What any CM may fill in by itself: delays that are the adapter's, fields that mean nothing to an
// RC connection with one path, and the data of a DREP that no user has given.
std::vector<Field> LeftToTheCm(const Layout& message) {
  if (&message == &cm_req::kLayout)
    return {Inside(cm_req::kPrimary, cm_path::kAckTimeout), cm_req::kQKey, cm_req::kLocalEecn,
            cm_req::kRemoteEecn};
  if (&message == &cm_rep::kLayout)
    return {cm_rep::kAckDelay, cm_rep::kFailoverAccepted, cm_rep::kQKey, cm_rep::kLocalEecn};
  if (&message == &cm_mra::kLayout) return {cm_mra::kPrivateData};
  if (&message == &cm_drep::kLayout) return {cm_drep::kPrivateData};
  return {};
}

// The CM sends what its user gave, with the ids of both sides.
void ExpectAsGiven(Dialogue& dialogue, const Record& given,
                   req::Rule calls_for_it = req::kCmMessages) {
  const Layout& layout = given.layout();
  std::vector<Field> except = LeftToTheCm(layout);
  std::ranges::copy(dialogue.traits.own_choices[&layout], std::back_inserter(except));
  const uint64_t known_id = dialogue.tested_id;
  const Record sent = dialogue.Await(calls_for_it, layout);
  Record expected = given.With(cm_rtu::kLocalId, known_id ? known_id : sent.Get(cm_rtu::kLocalId));
  if (&layout != &cm_req::kLayout) expected.Set(cm_rtu::kRemoteId, dialogue.peers_id);
  ExpectRecord({req::kCmMessages, "the message is as the user gave it"}, sent, expected, except);

  const Record header = dialogue.last->packet.mad();
  ExpectFields(
      {req::kCmMessages, "it is a Send of version 2"}, header,
      header.With(mad::kMethod, Method::kSend).With(mad::kClassVersion, 2).With(mad::kStatus, 0),
      {mad::kMethod, mad::kClassVersion, mad::kStatus});
  // A REQ or a DREQ opens its exchange, with any TID.
  if (&layout == &cm_req::kLayout || &layout == &cm_dreq::kLayout) return;
  ExpectField({req::kCmTids, "it has the TID of its exchange"}, header, mad::kTid, dialogue.tid);
}

void ExpectPassedOn(Dialogue& dialogue, const Record& message, CmNews news) {
  dialogue.PeerSends(message.WithReservedBitsSet());
  const CmEvent event = dialogue.Await(req::kCmMessages, news);
  const auto told = dialogue.traits.told.find(&message.layout());
  const bool whole = told == dialogue.traits.told.end();
  if (!whole && told->second.empty()) return;
  if (!Expect({req::kCmMessages, "the user gets the message"}, event.message.has_value())) return;
  whole ? ExpectRecord({req::kCmMessages, "it is as the peer sent it"}, *event.message, message)
        : ExpectFields({req::kCmMessages, "it is as the peer sent it"}, *event.message, message,
                       told->second);
}

CONFORMANCE_TEST(cm_connect, as_the_active_side, Contents(), CmNeeds()) {
  Dialogue dialogue(test);
  dialogue.Connect();
  ExpectAsGiven(dialogue, dialogue.FromUser(cm_req::kLayout));
  ExpectPassedOn(dialogue, dialogue.FromPeer(cm_rep::kLayout), CmNews::kReplied);
  dialogue.UserSends(cm_rtu::kLayout);
  ExpectAsGiven(dialogue, dialogue.FromUser(cm_rtu::kLayout));
  dialogue.UserSends(cm_dreq::kLayout);
  ExpectAsGiven(dialogue, dialogue.FromUser(cm_dreq::kLayout));
}

CONFORMANCE_TEST(cm_connect, as_the_passive_side, Contents(), CmNeeds()) {
  Dialogue dialogue(test);
  dialogue.Listen();
  ExpectPassedOn(dialogue, dialogue.FromPeer(cm_req::kLayout), CmNews::kRequested);
  if (dialogue.traits.user_sends_mra) {
    dialogue.UserSends(cm_mra::kLayout);
    ExpectAsGiven(dialogue, dialogue.FromUser(cm_mra::kLayout));
  }
  dialogue.UserSends(cm_rep::kLayout);
  ExpectAsGiven(dialogue, dialogue.FromUser(cm_rep::kLayout));
  ExpectPassedOn(dialogue, dialogue.FromPeer(cm_rtu::kLayout), CmNews::kEstablished);
  ++dialogue.tid;
  ExpectPassedOn(dialogue, dialogue.FromPeer(cm_dreq::kLayout), CmNews::kDisconnected);
  ExpectAsGiven(dialogue, Record(cm_drep::kLayout));
}

CONFORMANCE_TEST(cm_reject, of_a_request, Contents(), CmNeeds()) {
  Dialogue dialogue(test);
  dialogue.Reach(CmState::kReqReceived);
  dialogue.UserSends(cm_rej::kLayout);
  ExpectAsGiven(dialogue, dialogue.FromUser(cm_rej::kLayout).With(cm_rej::kSubject, 0));
}

CONFORMANCE_TEST(cm_reject, of_a_reply, Contents(), CmNeeds()) {
  Dialogue dialogue(test);
  dialogue.Reach(CmState::kRepReceived);
  dialogue.UserSends(cm_rej::kLayout);
  ExpectAsGiven(dialogue, dialogue.FromUser(cm_rej::kLayout).With(cm_rej::kSubject, 1));
}

CONFORMANCE_TEST(cm_reject, by_the_peer, Verifies(req::kCmMessages, req::kCmStates), CmNeeds()) {
  Dialogue dialogue(test);
  dialogue.Reach(CmState::kReqSent);
  ExpectPassedOn(dialogue, dialogue.FromPeer(cm_rej::kLayout), CmNews::kRejected);
  Expect({req::kCmStates, "the REQ is not repeated"},
         !dialogue.peer.Next(3 * dialogue.response_timeout));
}

void ExpectRequestRejected(Dialogue& dialogue, req::Rule rule, const Field& field, uint64_t value,
                           unsigned reason) {
  dialogue.Listen();
  dialogue.PeerSends(dialogue.FromPeer(cm_req::kLayout).With(field, value));
  ExpectFields("the REJ names the request and the reason", dialogue.Await(rule, cm_rej::kLayout),
               Record(cm_rej::kLayout)
                   .With(cm_rej::kRemoteId, dialogue.peers_id)
                   .With(cm_rej::kReason, reason),
               {cm_rej::kRemoteId, cm_rej::kSubject, cm_rej::kReason});
  ExpectEqual("the user is not told", dialogue.OtherNews().size(), 0);
}

CONFORMANCE_TEST(cm_reject, unknown_service, Verifies(req::kCmRefuses), CmNeeds()) {
  Dialogue dialogue(test);
  ExpectRequestRejected(dialogue, req::kCmRefuses, cm_req::kServiceId,
                        dialogue.traits.service ^ Mask(63), 8);
}

CONFORMANCE_TEST(cm_reject, undefined_mtu, Verifies(req::kCmChecksRequests), CmNeeds()) {
  Dialogue dialogue(test);
  ExpectRequestRejected(dialogue, req::kCmChecksRequests, cm_req::kMtu, 0, 26);
}

CONFORMANCE_TEST(cm_reject, undefined_transport, Verifies(req::kCmChecksRequests), CmNeeds()) {
  Dialogue dialogue(test);
  ExpectRequestRejected(dialogue, req::kCmChecksRequests, cm_req::kTransport, 3, 9);
}

CONFORMANCE_TEST(cm_disconnect, of_an_unknown_connection,
                 Verifies(req::kCmUnknownDreq, req::kCmMessages, req::kCmTids), CmNeeds()) {
  Dialogue dialogue(test);
  dialogue.tested_id = 0x1234;
  dialogue.PeerSends(dialogue.FromPeer(cm_dreq::kLayout));
  ExpectAsGiven(dialogue, Record(cm_drep::kLayout), req::kCmUnknownDreq);
}

CONFORMANCE_TEST(cm_sidr, is_answered, Verifies(req::kSidrWorks), CmNeeds()) {
  Dialogue dialogue(test);
  dialogue.Listen();
  for (int i = 0; i < 2; ++i) dialogue.PeerSends(dialogue.FromPeer(sidr_req::kLayout));
  dialogue.Await(req::kSidrWorks, CmNews::kAsked);
  ExpectEqual("a repeat is no second question", dialogue.OtherNews().size(), 0);
  dialogue.UserSends(sidr_rep::kLayout);
  ExpectRecord("the answer is as the user gave it",
               dialogue.Await(req::kSidrWorks, sidr_rep::kLayout),
               dialogue.FromUser(sidr_rep::kLayout).With(sidr_rep::kRequestId, dialogue.peers_id),
               dialogue.traits.own_choices[&sidr_rep::kLayout]);
}

CONFORMANCE_TEST(cm_sidr, unknown_service, Verifies(req::kSidrWorks), CmNeeds()) {
  Dialogue dialogue(test);
  dialogue.PeerSends(dialogue.FromPeer(sidr_req::kLayout));
  ExpectFields("the answer says that the service is not supported",
               dialogue.Await(req::kSidrWorks, sidr_rep::kLayout),
               Record(sidr_rep::kLayout)
                   .With(sidr_rep::kRequestId, dialogue.peers_id)
                   .With(sidr_rep::kStatus, 1),
               {sidr_rep::kRequestId, sidr_rep::kStatus});
}

CONFORMANCE_TEST(cm_sidr, is_repeated_until_answered, Verifies(req::kSidrWorks), CmNeeds()) {
  Dialogue dialogue(test);
  dialogue.user->Begin(dialogue.FromUser(sidr_req::kLayout), dialogue.peer.address());
  const Record first = dialogue.Await(req::kSidrWorks, sidr_req::kLayout);
  ExpectRecord("the question is as the user gave it", first, dialogue.FromUser(sidr_req::kLayout),
               {sidr_req::kRequestId});
  ExpectRecord("it is repeated unchanged",
               dialogue.Await(req::kSidrWorks, sidr_req::kLayout, kLongestLookup), first);
  dialogue.peers_id = first.Get(sidr_req::kRequestId);
  ExpectPassedOn(dialogue, dialogue.FromPeer(sidr_rep::kLayout), CmNews::kAnswered);
}

CONFORMANCE_TEST(cm_sidr, ends_with_its_answer, Verifies(req::kSidrWorks),
                 Needs(Role::kCm, Ability::kVirtualTime)) {
  Dialogue dialogue(test);
  dialogue.user->Begin(dialogue.FromUser(sidr_req::kLayout), dialogue.peer.address());
  dialogue.peers_id = dialogue.Await(req::kSidrWorks, sidr_req::kLayout).Get(sidr_req::kRequestId);
  for (int i = 0; i < 2; ++i) dialogue.PeerSends(dialogue.FromPeer(sidr_rep::kLayout));
  dialogue.Await(req::kSidrWorks, CmNews::kAnswered);
  Expect("the question is not repeated", !dialogue.peer.Next(kLongestLookup));
  ExpectEqual("the user is told nothing more", dialogue.OtherNews().size(), 0);
}

CONFORMANCE_TEST(cm_sidr, gives_up, Verifies(req::kSidrWorks), CmNeeds()) {
  Dialogue dialogue(test);
  dialogue.user->Begin(dialogue.FromUser(sidr_req::kLayout), dialogue.peer.address());
  dialogue.Await(req::kSidrWorks, CmNews::kUnreachable, kLongestLookup);
}

}  // namespace
}  // namespace ibconform::suites
