#include "reference/access/cm/connection.h"

#include <algorithm>
#include <utility>

#include "reference/access/redirection.h"

namespace ib::cm {

using Kind = Event::Kind;
using wire::CmSubject;
using wire::RejectReason;

void Connection::Request(wire::Req request, const access::Address& peer, Instant now) {
  request.local_comm_id = id_;
  // Ids and QP numbers are unique only within one channel adapter (CA), so its GUID goes with them
  // [cm.names-its-ca].
  request.ca_guid = ca_guid_;
  request_ = request;
  active_ = true;
  local_qpn_ = request.qpn;
  peer_ = peer;
  // All messages up to the RTU have this TID. The low bit is left for the DREQ's exchange
  // [cm.tids].
  tid_ = uint64_t{Raw(id_)} << 1;
  SendUntilAnswered(request, State::kReqSent, now);
}

// Here and below, a message out of turn would confuse the peer, so the user is refused
// [cm.user-keeps-order].
bool Connection::Accept(wire::Rep reply, Instant now) {
  if (state_ != State::kReqRcvd) return false;
  reply.ca_guid = ca_guid_;
  local_qpn_ = reply.qpn;
  if (reply.failover_accepted != 0) request_.alternate = {};  // Zero is "accepted".
  SendUntilAnswered(reply, State::kRepSent, now);
  return true;
}

bool Connection::Confirm(wire::Rtu rtu) {
  if (state_ != State::kRepRcvd) return false;
  Enter(State::kEstablished);
  Send(rtu);
  return true;
}

bool Connection::SendMra(uint8_t service_timeout) {
  if (state_ == State::kEstablished) return paths_.SendMra(service_timeout);
  if (state_ != State::kReqRcvd && state_ != State::kRepRcvd) return false;
  Send(wire::Mra{.subject = active_ ? CmSubject::kRep : CmSubject::kReq,
                 .service_timeout = service_timeout});
  return true;
}

bool Connection::Reject(wire::Rej reject, Instant now) {
  if (!IsConnecting()) return false;
  SendRej(reject);
  EndUnconnected(now);
  return true;
}

bool Connection::NoteTraffic() {
  if (state_ != State::kRepSent) return false;
  OnRtu({});
  return true;
}

bool Connection::Disconnect(wire::Dreq request, Instant now) {
  if (state_ != State::kEstablished) return false;
  request.remote_qpn = remote_->qpn;
  tid_ = uint64_t{Raw(id_)} << 1 | 1;  // A new exchange.
  SendUntilAnswered(request, State::kDreqSent, now);
  return true;
}

// Whichever of the two the state allows tells the peer [cm.destruction-is-told].
bool Connection::Abandon(Instant now) {
  return Reject({.reason = RejectReason::kConsumerReject}, now) || Disconnect({}, now);
}

// If both sides could offer, two offers could cross and each QP end up with another path
// [cm.alternate-path-from-active-side].
bool Connection::OfferPath(wire::Lap offer, Instant now) {
  if (state_ != State::kEstablished || !active_) return false;
  offer.local_comm_id = id_;
  offer.remote_comm_id = remote_->id;
  offer.remote_qpn = remote_->qpn;
  return paths_.Offer(offer, peer_, now);
}

bool Connection::WelcomePaths() {
  welcomes_paths_ = !active_;
  return welcomes_paths_;
}

// The old path may be dead, and the next LAP or the DREQ would be lost on it.
bool Connection::NoteMigration(const access::Address& peer) {
  if (state_ != State::kEstablished || request_.alternate.local_lid == kNoLid) return false;
  request_.primary = std::exchange(request_.alternate, {});
  peer_ = peer;
  return true;
}

void Connection::OnReq(const access::Message& message) {
  request_ = BodyOf<wire::Req>(message);
  active_ = false;
  remote_ = {request_.ca_guid, request_.local_comm_id, request_.qpn};
  // All our answers go where this came from, whatever path it names for the QPs
  // [cm.answer-goes-to-the-sender] [cm.messages-keep-to-the-path].
  peer_ = message.peer;
  tid_ = message.header().tid;
  Enter(State::kReqRcvd);
  Tell(Kind::kRequested, request_);
}

// Our MRA or REP may have been lost. The repeat gets the same answer, and the user does not hear of
// it again [cm.states].
void Connection::OnDuplicateReq(const access::Message& message) {
  if (state_ == State::kTimeWait) {
    // This connection is over, but its packets may still be on their way [cm.time-wait].
    effects_.Send(AnswerTo(message, wire::Rej{.local_comm_id = id_,
                                              .remote_comm_id = remote_->id,
                                              .reason = RejectReason::kStaleConnection}));
  } else if (last_sent_ && (state_ == State::kReqRcvd || state_ == State::kRepSent)) {
    effects_.Send(*last_sent_);
  }
}

void Connection::OnRep(const access::Message& message) {
  if (state_ == State::kReqSent) {
    const auto reply = BodyOf<wire::Rep>(message);
    remote_ = {reply.ca_guid, reply.local_comm_id, reply.qpn};
    if (reply.failover_accepted != 0) request_.alternate = {};
    Enter(State::kRepRcvd);
    Tell(Kind::kReplied, reply);
  } else if (active_ && last_sent_ &&
             (state_ == State::kRepRcvd || state_ == State::kEstablished)) {
    effects_.Send(*last_sent_);  // Our MRA or RTU may have been lost.
  }
}

void Connection::OnMra(const wire::Mra& mra, Instant now) {
  // The peer has the message and needs time, so to repeat it sooner would only use up retries
  // [cm.retries].
  const bool awaited = (state_ == State::kReqSent && mra.subject == CmSubject::kReq) ||
                       (state_ == State::kRepSent && mra.subject == CmSubject::kRep);
  if (awaited)
    deadline_ =
        now + TimeoutOf(mra.service_timeout) + TimeoutOf(request_.primary.local_ack_timeout);
  if (mra.subject == CmSubject::kOther) paths_.OnMra(mra, now);
}

void Connection::OnRej(const wire::Rej& reject, Instant now) {
  // A REJ counts in any live state: our peer may have given up just as we went on [cm.early-end].
  if (HasEnded() || FollowRedirection(reject, now)) return;
  Tell(Kind::kRejected, reject);
  // The peer knew our QP from an earlier connection, whose packets may still arrive.
  if (reject.reason == RejectReason::kStaleConnection) {
    EnterTimeWait(now);
  } else {
    EndUnconnected(now);
  }
}

// The service is at another port, or behind another QP than QP1. If the REJ does not give the whole
// way there, the user gets it, and can ask the SA for a path and call again [cm.redirection].
bool Connection::FollowRedirection(const wire::Rej& reject, Instant now) {
  if (state_ != State::kReqSent || reject.reason != RejectReason::kPortAndCmRedirection)
    return false;
  const auto where = wire::Decode<wire::ClassPortInfo>(reject.ari);
  const std::optional<access::Address> peer = Redirected(peer_, request_.pkey, where);
  if (!peer || ++redirections_ > access::kMostRedirections) return false;
  peer_ = *peer;
  request_.primary.remote_lid = where.redirect_lid;
  if (where.redirect_gid != Gid{}) request_.primary.remote_gid = where.redirect_gid;
  request_.alternate = {};  // It leads to the adapter that has turned us away.
  SendUntilAnswered(request_, State::kReqSent, now);
  return true;
}

void Connection::OnRtu(const wire::Rtu& rtu) {
  if (state_ != State::kRepSent) return;
  Enter(State::kEstablished);
  Tell(Kind::kEstablished, rtu);
}

// A DREQ can overtake a lost RTU, and it can cross our own DREQ [cm.early-end].
void Connection::OnDreq(const access::Message& message, Instant now) {
  const auto request = BodyOf<wire::Dreq>(message);
  if (!PeerMayBeEstablished() || request.remote_qpn != local_qpn_) return;
  effects_.Send(AnswerTo(
      message, wire::Drep{{.local_comm_id = id_, .remote_comm_id = request.local_comm_id}}));
  // A repeat, since our DREP was lost. It has been answered again, and the user already knows.
  if (state_ == State::kTimeWait) return;
  Tell(Kind::kDisconnected, request);
  EnterTimeWait(now);
}

void Connection::OnDrep(Instant now) {
  if (state_ != State::kDreqSent) return;
  Tell(Kind::kDisconnected);
  EnterTimeWait(now);
}

void Connection::OnLap(const access::Message& message) {
  if (state_ != State::kEstablished || active_) return;
  std::optional<wire::ApStatus> refusal;
  if (BodyOf<wire::Lap>(message).remote_qpn != local_qpn_) refusal = wire::ApStatus::kWrongQp;
  if (!welcomes_paths_) refusal = wire::ApStatus::kUnsupported;
  paths_.OnLap(message, refusal);
}

// Without the DREQ, our user would go on sending into the void until its QP timed out
// [cm.stale-connection-ended].
void Connection::OnStale(Instant now) {
  if (IsConnecting()) {
    OnRej({.reason = RejectReason::kStaleConnection}, now);
  } else {
    Disconnect({}, now);
  }
}

void Connection::OnTimer(Instant now) {
  if (state_ == State::kTimeWait) {
    Enter(State::kIdle);
  } else if (state_ == State::kEstablished) {
    paths_.OnTimer(now);
  } else if (retries_left_ > 0) {
    // MADs can be lost. The REQ says how often both sides try again [cm.retries]
    // [cm.all-retries-used].
    --retries_left_;
    deadline_ = now + ResponseTimeout();
    effects_.Send(*last_sent_);
  } else if (state_ == State::kDreqSent) {
    // A peer that is silent cannot keep us connected.
    OnDrep(now);
  } else {
    // Perhaps only its answers were lost, and it is still holding a QP for us [cm.timeout-reject].
    Tell(Kind::kUnreachable);
    Reject({.reason = RejectReason::kTimeout}, now);
  }
}

template <class Body>
void Connection::Send(Body body) {
  // Each side finds the connection by its own id, so a message has both once they are known
  // [cm.messages].
  body.local_comm_id = id_;
  if constexpr (requires { body.remote_comm_id; })
    body.remote_comm_id = remote_ ? remote_->id : CommId{};
  last_sent_ = MessageOf(body, tid_, peer_);
  effects_.Send(*last_sent_);
}

template <class Body>
void Connection::SendUntilAnswered(Body body, State next, Instant now) {
  Enter(next);
  Send(body);
  retries_left_ = request_.max_cm_retries;
  deadline_ = now + ResponseTimeout();
}

void Connection::SendRej(wire::Rej reject) {
  reject.subject = CmSubject::kOther;
  if (state_ == State::kReqRcvd) reject.subject = CmSubject::kReq;
  if (state_ == State::kRepRcvd) reject.subject = CmSubject::kRep;
  // Until we know the peer's id, it can find the connection only by our CA, as for a timeout.
  if (!remote_) reject.reason = RejectReason::kTimeout;
  if (reject.reason == RejectReason::kTimeout) {
    wire::EncodeInto(reject.ari, wire::TimeoutAri{ca_guid_});
    reject.reject_info_length = wire::TimeoutAri::kSize;
  }
  Send(reject);
}

bool Connection::IsConnecting() const {
  return state_ == State::kReqSent || state_ == State::kRepRcvd || state_ == State::kReqRcvd ||
         state_ == State::kRepSent;
}

// The active side is established once it sends the RTU, and the passive side no sooner.
bool Connection::PeerMayBeEstablished() const {
  return !IsConnecting() || state_ == State::kRepSent;
}

bool Connection::HasEnded() const { return state_ == State::kTimeWait || state_ == State::kIdle; }

void Connection::Tell(Kind kind, decltype(Event::message) message) {
  effects_.events.push_back({kind, id_, message, peer_});
}

void Connection::Enter(State state) {
  state_ = state;
  deadline_.reset();
  last_sent_.reset();
  paths_.Stop();
  if (state == State::kIdle) Tell(Kind::kClosed);
}

void Connection::EnterTimeWait(Instant now) {
  Enter(State::kTimeWait);
  // The fabric drops a packet that has outlived its path's packet lifetime, and an ACK timeout is
  // more than two of those. Packets may be on their way along either path.
  deadline_ = now + TimeoutOf(std::max(request_.primary.local_ack_timeout,
                                       request_.alternate.local_ack_timeout));
}

// Before a REP is sent, neither QP can have been used.
void Connection::EndUnconnected(Instant now) {
  if (state_ == State::kReqSent || state_ == State::kReqRcvd) {
    Enter(State::kIdle);
  } else {
    EnterTimeWait(now);
  }
}

// The peer's time to answer, and the way there and back.
Duration Connection::ResponseTimeout() const {
  return TimeoutOf(active_ ? request_.remote_cm_response_timeout
                           : request_.local_cm_response_timeout) +
         TimeoutOf(request_.primary.local_ack_timeout);
}

}  // namespace ib::cm
