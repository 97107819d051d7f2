// Many services and connections at once, whose numbers come in no order.
#include "conformance/suites/cm/dialogue.h"

namespace ibconform::suites {
namespace {

struct Caller {
  Record request;
  uint64_t tid = 0;
  uint32_t connection = 0;
  uint64_t tested_id = 0;
};

// Three CAs use the same ids and QPNs. Each number differs from the next in two of its bytes.
std::vector<Caller> Callers(const Dialogue& dialogue) {
  std::vector<Caller> callers;
  for (const uint64_t n : {4, 7, 1, 8, 0, 5, 2, 6, 3}) {
    const uint64_t ca = n % 3;
    const uint64_t number = n / 3;
    callers.push_back({.request = dialogue.FromPeer(cm_req::kLayout)
                                      .Set(cm_req::kServiceId, dialogue.traits.service + 0xFF * n)
                                      .Set(cm_req::kCaGuid, dialogue.peers_ca() + 0xFF * ca)
                                      .Set(cm_req::kLocalId, dialogue.peers_id + 0xFF * number)
                                      .Set(cm_req::kLocalTimeout,
                                           kCmTimeoutCode + 4)  // No REP is repeated meanwhile.
                                      .Set(cm_req::kQpn, kPeersQp - 0xFF * number),
                       .tid = dialogue.tid + n});
  }
  return callers;
}

void TurnTo(Dialogue& dialogue, const Caller& caller) {
  dialogue.peers_id = caller.request.Get(cm_req::kLocalId);
  dialogue.tid = caller.tid;
  dialogue.connection = caller.connection;
  dialogue.tested_id = caller.tested_id;
}

void ReplyToAll(Dialogue& dialogue, std::vector<Caller>& callers) {
  for (const Caller& caller : callers)
    dialogue.user->Listen(caller.request.Get(cm_req::kServiceId));
  for (Caller& caller : callers) {
    dialogue.PeerSends(caller.request, caller.tid);
    caller.connection = dialogue.Await(CmNews::kRequested).connection;
  }
  for (const Caller& caller : callers) dialogue.PeerSends(caller.request, caller.tid);
  ExpectEqual({req::kCmStates, "no repeat is a new request"}, dialogue.OtherNews().size(), 0);
  for (Caller& caller : callers) {
    TurnTo(dialogue, caller);
    dialogue.UserSends(cm_rep::kLayout);
    ExpectField({req::kCmMessages, "each REP names its caller"}, dialogue.Await(cm_rep::kLayout),
                cm_rep::kRemoteId, dialogue.peers_id);
    caller.tested_id = dialogue.tested_id;
  }
}

// The CM may find the connection of such a REJ by the CA that it names.
void GiveUp(Dialogue& dialogue, const Caller& caller) {
  constexpr uint64_t kTimedOut = 4;
  TurnTo(dialogue, caller);
  dialogue.PeerSends(
      dialogue.FromPeer(cm_rej::kLayout)
          .Set(cm_rej::kSubject, 2)
          .Set(cm_rej::kReason, kTimedOut)
          .Set(cm_rej::kInfoLength, 8)
          .Set(Field{"CAGUID", cm_rej::kInfo.bit, 64}, caller.request.Get(cm_req::kCaGuid)));
  ExpectEqual({req::kCmMessages, "each REJ for a timeout finds its connection"},
              dialogue.Await(CmNews::kRejected).connection, caller.connection);
}

CONFORMANCE_TEST(cm_identity, many_callers,
                 Verifies(req::kCmStates, req::kCmMessages, req::kCmStale), InfinibandCmNeeds()) {
  constexpr uint64_t kStale = 10;
  Dialogue dialogue(test);
  std::vector<Caller> callers = Callers(dialogue);
  ReplyToAll(dialogue, callers);
  for (; callers.size() > 5; callers.pop_back()) GiveUp(dialogue, callers.back());
  for (const Caller& caller : callers) {
    TurnTo(dialogue, caller);
    dialogue.PeerSends(dialogue.FromPeer(cm_rtu::kLayout));
    ExpectEqual({req::kCmMessages, "each RTU finds its connection"},
                dialogue.Await(CmNews::kEstablished).connection, caller.connection);
  }

  std::vector<uint64_t> new_ids;
  for (const Caller& caller : callers) {
    new_ids.push_back(0x5000 + new_ids.size());
    dialogue.PeerSends(caller.request.With(cm_req::kLocalId, new_ids.back()), caller.tid + 0x100);
  }
  std::vector<uint64_t> stale;
  for (const Frame& frame : dialogue.peer.Rest()) {
    const Record reject = frame.packet.mad().Part(gmp::kData, cm_rej::kLayout);
    if (AttributeIn(frame) == cm_rej::kLayout.attribute && reject.Get(cm_rej::kReason) == kStale &&
        reject.Get(cm_rej::kSubject) == 0)
      stale.push_back(reject.Get(cm_rej::kRemoteId));
  }
  ExpectThat({req::kCmStale, "a new REQ for each QP is rejected as stale"}, stale,
             UnorderedElementsAreArray(new_ids));
}

}  // namespace
}  // namespace ibconform::suites
