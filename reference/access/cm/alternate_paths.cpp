#include "reference/access/cm/alternate_paths.h"

namespace ib::cm {

bool AlternatePaths::Offer(const wire::Lap& offer, const access::Address& peer, Instant now) {
  if (state_ != State::kIdle) return false;
  state_ = State::kLapSent;
  // Each offer has a TID of its own, above those of the REQ and the DREQ. The peer tells a repeat
  // from a new offer by nothing else.
  lap_ = MessageOf(offer, uint64_t{++offers_made_} << 33 | uint64_t{Raw(id_)} << 1, peer);
  retries_left_ = request_.max_cm_retries;
  SendLap(now);
  return true;
}

// The LAP itself says how long the peer may take.
void AlternatePaths::SendLap(Instant now) {
  deadline_ = now + TimeoutOf(BodyOf<wire::Lap>(*lap_).remote_cm_response_timeout) +
              TimeoutOf(request_.primary.local_ack_timeout);
  effects_.Send(*lap_);
}

void AlternatePaths::OnMra(const wire::Mra& mra, Instant now) {
  if (state_ != State::kLapSent) return;
  deadline_ = now + TimeoutOf(mra.service_timeout) + TimeoutOf(request_.primary.local_ack_timeout);
}

void AlternatePaths::OnApr(const access::Message& message) {
  // A late answer to an earlier offer says nothing of this one's path.
  if (state_ != State::kLapSent || message.header().tid != lap_->header().tid) return;
  const auto answer = BodyOf<wire::Apr>(message);
  Settle(answer.status);
  effects_.events.push_back({Event::Kind::kPathAnswered, id_, answer, message.peer});
}

void AlternatePaths::OnTimer(Instant now) {
  if (retries_left_ > 0) {
    --retries_left_;
    SendLap(now);
    return;
  }
  // Some CMs never answer a LAP, and the primary path may be as good as ever. So only the offer
  // ends [cm.alternate-path-offered].
  Stop();
  effects_.events.push_back({Event::Kind::kPathUnanswered, id_, {}, lap_->peer});
}

void AlternatePaths::OnLap(const access::Message& message, std::optional<wire::ApStatus> refusal) {
  // Our answer may have been lost. The repeat gets the same one, and the user does not hear of it
  // again [cm.alternate-path-answered].
  if (lap_ && message.header().tid == lap_->header().tid) {
    if (reply_) effects_.Send(*reply_);
    return;
  }
  if (state_ != State::kIdle) return;  // The peer repeats it when our user is done with the last.
  state_ = State::kLapRcvd;
  lap_ = message;
  reply_.reset();
  if (refusal) {
    Answer({.status = *refusal});
  } else {
    effects_.events.push_back(
        {Event::Kind::kPathOffered, id_, BodyOf<wire::Lap>(message), message.peer});
  }
}

bool AlternatePaths::SendMra(uint8_t service_timeout) {
  if (state_ != State::kLapRcvd) return false;
  Reply(wire::Mra{.subject = wire::CmSubject::kOther, .service_timeout = service_timeout});
  return true;
}

bool AlternatePaths::Answer(wire::Apr answer) {
  if (state_ != State::kLapRcvd) return false;
  Reply(answer);
  Settle(answer.status);
  return true;
}

// It goes back the way that the LAP came, which may be the only one that still works.
template <class Body>
void AlternatePaths::Reply(Body body) {
  body.local_comm_id = id_;
  body.remote_comm_id = BodyOf<wire::Lap>(*lap_).local_comm_id;
  reply_ = AnswerTo(*lap_, body);
  effects_.Send(*reply_);
}

void AlternatePaths::Settle(wire::ApStatus status) {
  if (status == wire::ApStatus::kLoaded) request_.alternate = BodyOf<wire::Lap>(*lap_).path;
  Stop();
}

void AlternatePaths::Stop() {
  state_ = State::kIdle;
  deadline_.reset();
}

}  // namespace ib::cm
