#include "reference/access/cm/connection.h"

namespace ib::cm {

using Kind = Event::Kind;
using wire::CmSubject;
using wire::RejectReason;

void Connection::Request(wire::ConnectRequest request, const access::Address& peer, Instant now) {
  request.local_id = id_;
  request.ca_guid = ca_guid_;
  request_ = request;
  active_ = true;
  local_qpn_ = request.qpn;
  peer_ = peer;
  tid_ = uint64_t{Raw(id_)} << 1;
  SendUntilAnswered(request, State::kRequestSent, now);
}

bool Connection::Accept(wire::ConnectReply reply, Instant now) {
  if (state_ != State::kRequestReceived) return false;
  reply.ca_guid = ca_guid_;
  local_qpn_ = reply.qpn;
  SendUntilAnswered(reply, State::kReplySent, now);
  return true;
}

bool Connection::Confirm(wire::ReadyToUse ready) {
  if (state_ != State::kReplyReceived) return false;
  Enter(State::kEstablished);
  Send(ready);
  return true;
}

bool Connection::Delay(uint8_t service_timeout) {
  if (state_ != State::kRequestReceived && state_ != State::kReplyReceived) return false;
  Send(wire::ReceiptAck{.subject = active_ ? CmSubject::kReply : CmSubject::kRequest,
                        .service_timeout = service_timeout});
  return true;
}

bool Connection::Reject(wire::ConnectReject reject, Instant now) {
  if (state_ >= State::kEstablished) return false;
  SendReject(reject);
  EndUnconnected(now);
  return true;
}

bool Connection::NoteTraffic() {
  if (state_ != State::kReplySent) return false;
  OnReady({});
  return true;
}

bool Connection::Disconnect(wire::DisconnectRequest request, Instant now) {
  if (state_ != State::kEstablished) return false;
  request.remote_qpn = remote_->qpn;
  tid_ = uint64_t{Raw(id_)} << 1 | 1;  // A new exchange.
  SendUntilAnswered(request, State::kDisconnectSent, now);
  return true;
}

void Connection::OnRequest(const access::Message& message) {
  request_ = BodyOf<wire::ConnectRequest>(message);
  active_ = false;
  remote_ = {request_.ca_guid, request_.local_id, request_.qpn};
  peer_ = message.peer;
  tid_ = message.header().tid;
  Enter(State::kRequestReceived);
  Tell(Kind::kRequested, request_);
}

// Our MRA or REP may have been lost.
void Connection::OnRepeatedRequest(const access::Message& message) {
  if (state_ == State::kTimeWait) {
    effects_.Send(AnswerTo(message, wire::ConnectReject{.local_id = id_,
                                                        .remote_id = remote_->id,
                                                        .reason = RejectReason::kStaleConnection}));
  } else if (last_sent_ && (state_ == State::kRequestReceived || state_ == State::kReplySent)) {
    effects_.Send(*last_sent_);
  }
}

void Connection::OnReply(const access::Message& message) {
  if (state_ == State::kRequestSent) {
    const auto reply = BodyOf<wire::ConnectReply>(message);
    remote_ = {reply.ca_guid, reply.local_id, reply.qpn};
    Enter(State::kReplyReceived);
    Tell(Kind::kReplied, reply);
  } else if (active_ && last_sent_ &&
             (state_ == State::kReplyReceived || state_ == State::kEstablished)) {
    effects_.Send(*last_sent_);  // Our MRA or RTU may have been lost.
  }
}

void Connection::OnReceiptAck(const wire::ReceiptAck& ack, Instant now) {
  const bool awaited = (state_ == State::kRequestSent && ack.subject == CmSubject::kRequest) ||
                       (state_ == State::kReplySent && ack.subject == CmSubject::kReply);
  if (awaited)
    deadline_ = now + TimeoutOf(ack.service_timeout) + TimeoutOf(request_.primary.ack_timeout);
}

void Connection::OnReject(const wire::ConnectReject& reject, Instant now) {
  if (state_ >= State::kTimeWait) return;
  Tell(Kind::kRejected, reject);
  if (reject.reason == RejectReason::kStaleConnection) {
    EnterTimeWait(now);
  } else {
    EndUnconnected(now);
  }
}

void Connection::OnReady(const wire::ReadyToUse& ready) {
  if (state_ != State::kReplySent) return;
  Enter(State::kEstablished);
  Tell(Kind::kEstablished, ready);
}

// A DREQ can overtake a lost RTU, and it can cross our own DREQ.
void Connection::OnDisconnectRequest(const access::Message& message, Instant now) {
  const auto request = BodyOf<wire::DisconnectRequest>(message);
  if (state_ < State::kReplySent || request.remote_qpn != local_qpn_) return;
  effects_.Send(
      AnswerTo(message, wire::DisconnectReply{{.local_id = id_, .remote_id = request.local_id}}));
  if (state_ == State::kTimeWait) return;
  Tell(Kind::kDisconnected, request);
  EnterTimeWait(now);
}

void Connection::OnDisconnectReply(Instant now) {
  if (state_ != State::kDisconnectSent) return;
  Tell(Kind::kDisconnected);
  EnterTimeWait(now);
}

// Without the DREQ, our user would go on sending into the void until its QP timed out.
void Connection::OnStale(Instant now) {
  if (Disconnect({}, now) || state_ >= State::kDisconnectSent) return;
  OnReject({.reason = RejectReason::kStaleConnection}, now);
}

void Connection::OnTimer(Instant now) {
  if (state_ == State::kTimeWait) {
    Enter(State::kClosed);
  } else if (retries_left_ > 0) {
    --retries_left_;
    deadline_ = now + Patience();
    effects_.Send(*last_sent_);
  } else if (state_ == State::kDisconnectSent) {
    OnDisconnectReply(now);
  } else {
    Tell(Kind::kUnreachable);
    Reject({.reason = RejectReason::kTimeout}, now);
  }
}

template <class Body>
void Connection::Send(Body body) {
  body.local_id = id_;
  if constexpr (requires { body.remote_id; }) body.remote_id = remote_ ? remote_->id : CommId{};
  last_sent_ = MessageOf(body, tid_, peer_);
  effects_.Send(*last_sent_);
}

template <class Body>
void Connection::SendUntilAnswered(Body body, State next, Instant now) {
  Enter(next);
  Send(body);
  retries_left_ = request_.max_retries;
  deadline_ = now + Patience();
}

void Connection::SendReject(wire::ConnectReject reject) {
  reject.subject = CmSubject::kOther;
  if (state_ == State::kRequestReceived) reject.subject = CmSubject::kRequest;
  if (state_ == State::kReplyReceived) reject.subject = CmSubject::kReply;
  // Until we know the peer's id, it can find the connection only by our CA, as for a timeout.
  if (!remote_) reject.reason = RejectReason::kTimeout;
  if (reject.reason == RejectReason::kTimeout) {
    wire::EncodeInto(reject.info, wire::TimeoutInfo{ca_guid_});
    reject.info_length = wire::TimeoutInfo::kSize;
  }
  Send(reject);
}

void Connection::Tell(Kind kind, decltype(Event::message) message) {
  effects_.events.push_back({kind, id_, message, peer_});
}

void Connection::Enter(State state) {
  state_ = state;
  deadline_.reset();
  last_sent_.reset();
  if (state == State::kClosed) Tell(Kind::kClosed);
}

void Connection::EnterTimeWait(Instant now) {
  Enter(State::kTimeWait);
  deadline_ = now + TimeoutOf(request_.primary.ack_timeout);
}

// Before a REP is sent, neither QP can have been used.
void Connection::EndUnconnected(Instant now) {
  if (state_ == State::kRequestSent || state_ == State::kRequestReceived) {
    Enter(State::kClosed);
  } else {
    EnterTimeWait(now);
  }
}

// The peer's time to answer, and the way there and back.
Duration Connection::Patience() const {
  return TimeoutOf(active_ ? request_.remote_timeout : request_.local_timeout) +
         TimeoutOf(request_.primary.ack_timeout);
}

}  // namespace ib::cm
