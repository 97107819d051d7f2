#include "reference/access/cm/sidr.h"

namespace ib::cm {

void Sidr::Ask(CommId id, wire::SidrReq request, const access::Address& peer,
               access::RetryPolicy retry, Instant now) {
  request.request_id = Raw(id);
  const access::Message message = MessageOf(request, uint64_t{Raw(id)} << 1, peer);
  asked_.emplace(id, Question{message, retry});
  deadlines_.Set(id, now + retry.timeout);
  effects_.Send(message);
}

void Sidr::OnRep(const access::Message& message) {
  const auto reply = BodyOf<wire::SidrRep>(message);
  const CommId id{reply.request_id};
  if (!asked_.erase(id)) return;
  deadlines_.Clear(id);
  effects_.events.push_back({Event::Kind::kSidrReplied, id, reply, message.peer});
}

bool Sidr::OnReq(CommId id, const access::Message& message) {
  const auto request = BodyOf<wire::SidrReq>(message);
  // The asker repeats itself while our user thinks. That is no second question [cm.sidr].
  // Each asker numbers its own [cm.sidr-askers-apart].
  for (const auto& [other_id, other] : open_) {
    if (other.peer.lid == message.peer.lid &&
        BodyOf<wire::SidrReq>(other).request_id == request.request_id)
      return false;
  }
  open_.emplace(id, message);
  effects_.events.push_back({Event::Kind::kSidrRequested, id, request, message.peer});
  return true;
}

bool Sidr::Answer(CommId id, wire::SidrRep reply) {
  const auto open = open_.extract(id);
  if (!open) return false;
  const auto request = BodyOf<wire::SidrReq>(open.mapped());
  reply.request_id = request.request_id;
  reply.service = request.service;
  effects_.Send(AnswerTo(open.mapped(), reply));
  return true;
}

void Sidr::OnTimer(Instant now) {
  while (const std::optional<CommId> id = deadlines_.TakeDue(now)) {
    auto& [message, retry] = asked_.at(*id);
    if (retry.retries == 0) {
      effects_.events.push_back({Event::Kind::kUnreachable, *id, {}, message.peer});
      asked_.erase(*id);
      continue;
    }
    --retry.retries;
    deadlines_.Set(*id, now + retry.timeout);
    effects_.Send(message);
  }
}

}  // namespace ib::cm
