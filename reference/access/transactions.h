// All sends of a port that are not over: requests that await a response, and RMPP transfers that
// await an ACK (IBA vol. 1, 13.4.6).
//
//   state      on                                        next
//   Segments   the last ACK                              Awaiting, or over if no response is due
//   Segments   STOP, ABORT, or the sender gives up       failed
//   Awaiting   the response                              over
//   Awaiting   a timeout, with retries left              sent again, from its first state
//   Awaiting   a timeout with none left, STOP or ABORT   failed
//
// A single MAD starts in Awaiting.
// Invariant: each has one deadline, and is forgotten when it ends, so it fails at most once.
#pragma once

#include <map>

#include "reference/access/agents.h"
#include "reference/access/deadlines.h"
#include "reference/access/mad_router.h"
#include "reference/access/quota.h"
#include "reference/access/rmpp_sender.h"

namespace ib::access {

class Transactions {
 public:
  // A requester may ask for long answers and never acknowledge them. These limits are shared out
  // by LID, as Quota does, and past its share of either it gets the status Busy in their place.
  static constexpr size_t kMaxResponses = 16384;
  static constexpr size_t kMaxResponseBytes = size_t{256} << 20;

  // A request that will get no response.
  struct Failure {
    AgentId agent;
    Message request;
  };

  explicit Transactions(MadRouter& router) : router_(router) {}

  // Returns false if the message cannot be sent, finds no room, or its TID is still in use.
  bool Start(AgentId agent, Message message, RetryPolicy retry, bool segmented, Instant now);
  void CancelAllOf(AgentId agent);
  // Ends a request as failed, if it is one of ours.
  void GiveUp(const Message& request);

  // Each of these takes a MAD from the peer, and acts on the transaction that it answers.
  bool Awaits(const Message& answer) const { return pending_.contains(KeyAnsweredBy(answer)); }
  void Complete(const Message& response) { Forget(KeyAnsweredBy(response)); }
  // Part of a long response has come, so the request was not lost.
  void Prolong(const Message& segment, Instant now);
  void OnAck(const Message& ack, Instant now);
  void Abort(const Message& answer);

  void OnTimer(Instant now);
  std::optional<Instant> NextDeadline() const { return deadlines_.Next(); }
  std::optional<Failure> TakeFailure();

 private:
  // Our requests differ in TID or class (C13-19.1.1). A response bears its requester's TID, so the
  // requester's address is part of its key.
  struct Key {
    uint64_t tid;
    wire::MgmtClass mgmt_class;
    std::optional<std::pair<Lid, Qpn>> requester;

    friend auto operator<=>(const Key&, const Key&) = default;
  };
  struct Transaction {
    AgentId agent;
    Message message;
    RetryPolicy retry;
    bool segmented;
    std::optional<RmppSender> sender{};  // While segments await their ACKs.
  };

  static Key KeyOf(const Message& ours);
  static Key KeyAnsweredBy(const Message& answer);
  void SayBusy(const Message& response);
  bool Transmit(const Key& key, Transaction& transaction, Instant now);
  void SendSegments(const Key& key, Transaction& transaction, Packets packets, Instant now);
  void Fail(const Key& key);
  void Forget(const Key& key);

  MadRouter& router_;
  std::map<Key, Transaction> pending_;
  Deadlines<Key> deadlines_;
  std::deque<Failure> failures_;
  Quota<Lid> responses_{kMaxResponses};
  Quota<Lid> response_bytes_{kMaxResponseBytes};
};

}  // namespace ib::access
