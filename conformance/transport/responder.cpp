// Executes the requests that arrive on one QP. On a reliable connection, the PSN decides:
//
//   before expected_   a duplicate: it is answered again, and changes no memory
//   expected_          it is executed, or refused with a NAK
//   after expected_    a gap: the first such packet gets a NAK, and all are dropped
//
// Invariant: each request takes effect once, and in the order of PSNs.
#include "conformance/transport/responder.h"

#include <algorithm>

namespace ibconform::transport {
namespace {

constexpr uint32_t kFirstDuplicate = 1U << 23;  // Half of all PSNs lie in the past.
constexpr size_t kResponderResources = 128;
constexpr size_t kGrhBytes = spec::grh::kLayout.bytes;

}  // namespace

void Responder::OnRequest(const Incoming& incoming) {
  if (context_.is_reliable()) {
    OnReliable(incoming.packet);
  } else if (context_.is_connected()) {
    OnUnreliable(incoming.packet);
  } else {
    OnDatagram(incoming);
  }
}

void Responder::OnDatagram(const Incoming& incoming) {
  const std::optional<Headers> request = Parse(incoming.packet, Service::kUd);
  // Nobody is told: a datagram may be lost [transport.datagram-length].
  if (!request || request->data.size() > context_.attributes.mtu) return;
  Outcome outcome = Receive(request->data, kGrhBytes);
  if (outcome == Outcome::kDone && !incoming.grh.empty()) outcome = Receive(incoming.grh, 0);
  if (outcome == Outcome::kDone) {
    CompleteReceive({.length = static_cast<uint32_t>(kGrhBytes + request->data.size()),
                     .immediate = request->immediate});
  } else if (outcome != Outcome::kNotReady) {  // That is only a loss [transport.no-receive].
    Refuse(outcome, request->psn);
  }
}

// What goes wrong costs the message, whose receive is kept for the next one [transport.uc-loss].
void Responder::OnUnreliable(const spec::TransportPacket& packet) {
  const std::optional<Headers> request = Parse(packet, Service::kUc);
  if (!request || request->first || request->psn != expected_) message_.reset();
  if (!request) return;
  expected_ = static_cast<uint32_t>(request->psn);
  const Outcome outcome = Execute(*request);
  if (outcome != Outcome::kDone) message_.reset();
  if (outcome == Outcome::kReceiveTooShort || outcome == Outcome::kReceiveUnusable)
    Refuse(outcome, request->psn);
}

void Responder::OnReliable(const spec::TransportPacket& packet) {
  const std::optional<Headers> request = Parse(packet, Service::kRc);
  const uint64_t psn = packet.psn();
  const uint32_t ahead = PsnDistance(expected_, psn);
  // The PSN is judged before the content, so a stray packet cannot end the connection
  // [transport.sequence-first].
  if (ahead >= kFirstDuplicate) {
    if (request) OnDuplicate(*request);
    return;
  }
  if (ahead > 0) {
    // One NAK is enough. Each further one would cost the requester a retry
    // [transport.sequence-nak].
    if (!awaits_retry_) Acknowledge(expected_, syndrome::kSequenceError);
    awaits_retry_ = true;
    return;
  }
  const Outcome outcome = request ? Execute(*request) : Outcome::kInvalid;
  awaits_retry_ = outcome == Outcome::kNotReady;
  if (outcome == Outcome::kNotReady) {
    Acknowledge(psn, syndrome::kRnr | context_.attributes.rnr_timer);
  } else if (outcome != Outcome::kDone) {
    Refuse(outcome, psn);
  } else if (context_.state == State::kError) {  // The completion was lost.
    Acknowledge(psn, syndrome::kOperationalError);
  } else if (IsSendOrWrite(request->kind) && (request->wants_ack || request->last)) {
    // One ACK stands for all packets before it, so only these need one [transport.responses]
    // [transport.ack-request].
    Acknowledge(psn, syndrome::kAckWithoutCredits);
  }
}

void Responder::OnDuplicate(const Headers& request) {
  if (IsSendOrWrite(request.kind)) {
    // Our ACK was lost. To execute it again would use up a second receive [transport.duplicates].
    Acknowledge(expected_ - 1, syndrome::kAckWithoutCredits);
    return;
  }
  const uint64_t packets = PacketsFor(request.remote.length, context_.attributes.mtu);
  const auto resource = std::ranges::find_if(resources_, [&](const ResponderResource& earlier) {
    return earlier.kind == request.kind &&
           PsnDistance(earlier.psn, request.psn) + packets <= earlier.packets;
  });
  if (resource == resources_.end()) return;
  // A read can be made again. An atomic cannot, so its result was kept
  // [transport.duplicate-fetches].
  if (request.kind != Kind::kRead) {
    context_.SendToPeer({.kind = Kind::kAtomicAcknowledge,
                         .psn = request.psn,
                         .msn = msn_,
                         .original = resource->original});
  } else if (!SendReadResponses(request, msn_)) {
    Refuse(Outcome::kForbidden, request.psn);
  }
}

Responder::Outcome Responder::Execute(const Headers& request) {
  if (!IsWellFormed(request)) return Outcome::kInvalid;
  if (request.kind == Kind::kRead) return Read(request);
  if (!IsSendOrWrite(request.kind)) return Atomic(request);

  if (request.first) message_ = {request.kind, request.remote};
  const bool is_send = request.kind == Kind::kSend;
  const Outcome outcome = is_send ? Receive(request.data, message_->received) : Write(request);
  if (outcome == Outcome::kNotReady && request.first) message_.reset();
  if (outcome != Outcome::kDone) return outcome;

  message_->received += request.data.size();
  expected_ = (expected_ + 1) & kPsnMask;
  if (!request.last) return outcome;
  if (is_send || request.immediate) {
    CompleteReceive(
        {.length = static_cast<uint32_t>(message_->received), .immediate = request.immediate});
  }
  message_.reset();
  // The message sequence number counts whole messages [transport.msn].
  ++msn_;
  return outcome;
}

// Whether the opcode may follow the one before, and the length suits the opcode.
bool Responder::IsWellFormed(const Headers& request) const {
  if (message_ ? request.first || request.kind != message_->kind : !request.first) return false;
  // No message is longer than 2^31 bytes [transport.dma-length].
  if (request.remote.length > kLongestMessage) return false;
  if (!IsSendOrWrite(request.kind)) return request.data.empty();
  // Only the last packet may be short [transport.packet-length], and it is empty only if the whole
  // message is [transport.last-packet-length].
  if (!request.last) return request.data.size() == context_.attributes.mtu;
  return request.data.size() <= context_.attributes.mtu && (request.first || !request.data.empty());
}

Responder::Outcome Responder::Receive(ByteView data, uint64_t offset) {
  if (!HoldReceive()) return Outcome::kNotReady;
  if (held_->defect != Status::kSuccess) return Outcome::kReceiveUnusable;
  if (offset + data.size() > held_->buffer.length()) return Outcome::kReceiveTooShort;
  return context_.Scatter(held_->buffer, offset, data) ? Outcome::kDone : Outcome::kReceiveUnusable;
}

Responder::Outcome Responder::Write(const Headers& request) {
  const Extent& whole = message_->remote;
  const uint32_t domain = context_.attributes.domain;
  const uint64_t end = message_->received + request.data.size();
  // The QP must allow it, as well as the region [verbs.qp-rights].
  if (!context_.attributes.allows_write) return Outcome::kInvalid;
  // The packets must add up to the length that the first has named [transport.short-write].
  if (request.last ? end != whole.length : end >= whole.length) return Outcome::kInvalid;
  if (request.immediate && !HoldReceive()) return Outcome::kNotReady;
  // A write of no bytes touches no memory, and serves as a signal [transport.empty-rdma].
  if (whole.length == 0) return Outcome::kDone;  // Its key is not checked.
  if (request.first && !context_.device.Allows(domain, whole, Access::kRemoteWrite)) {
    return Outcome::kForbidden;
  }
  const Extent piece{whole.key, whole.address + message_->received, request.data.size()};
  return context_.device.Store(domain, piece, Access::kRemoteWrite, request.data.data())
             ? Outcome::kDone
             : Outcome::kForbidden;
}

Responder::Outcome Responder::Read(const Headers& request) {
  if (!context_.attributes.allows_read) return Outcome::kInvalid;
  if (!SendReadResponses(request, msn_ + 1)) return Outcome::kForbidden;
  Remember(
      {request.kind, expected_, PacketsFor(request.remote.length, context_.attributes.mtu), 0});
  return Outcome::kDone;
}

bool Responder::SendReadResponses(const Headers& request, uint32_t msn) {
  const Extent& whole = request.remote;
  const unsigned mtu = context_.attributes.mtu;
  const uint32_t domain = context_.attributes.domain;
  if (whole.length > 0 && !context_.device.Allows(domain, whole, Access::kRemoteRead)) return false;
  const uint64_t packets = PacketsFor(whole.length, mtu);
  Bytes data;
  for (uint64_t i = 0; i < packets; ++i) {
    data.resize(std::min<uint64_t>(mtu, whole.length - i * mtu));
    const Extent piece{whole.key, whole.address + i * mtu, data.size()};
    if (!data.empty() && !context_.device.Load(domain, piece, Access::kRemoteRead, data.data())) {
      return false;
    }
    // Also a read that is repeated from its middle starts with First [transport.repeated-read].
    context_.SendToPeer({.kind = Kind::kReadResponse,
                         .first = i == 0,
                         .last = i + 1 == packets,
                         .psn = request.psn + i,
                         .msn = msn,
                         .data = data});
  }
  return true;
}

Responder::Outcome Responder::Atomic(const Headers& request) {
  const uint32_t domain = context_.attributes.domain;
  std::array<uint8_t, 8> word{};
  if (!context_.attributes.allows_atomics || request.remote.address % word.size() != 0) {
    return Outcome::kInvalid;
  }
  if (!context_.device.Load(domain, request.remote, Access::kAtomic, word.data())) {
    return Outcome::kForbidden;
  }
  const uint64_t original = FromHostOrder(word);
  if (request.kind == Kind::kFetchAdd) {
    word = InHostOrder(original + request.swap_or_add);
  } else if (original == request.compare) {
    word = InHostOrder(request.swap_or_add);
  }
  if (!context_.device.Store(domain, request.remote, Access::kAtomic, word.data())) {
    return Outcome::kForbidden;
  }
  Remember({request.kind, expected_, 1, original});
  context_.SendToPeer(
      {.kind = Kind::kAtomicAcknowledge, .psn = request.psn, .msn = msn_, .original = original});
  return Outcome::kDone;
}

void Responder::Remember(const ResponderResource& resource) {
  if (resources_.size() == kResponderResources) resources_.pop_back();
  resources_.push_front(resource);
  expected_ = static_cast<uint32_t>(expected_ + resource.packets) & kPsnMask;
  ++msn_;
}

bool Responder::HoldReceive() {
  if (held_) return true;
  if (context_.attributes.shares_receives) {
    held_ = context_.device.TakeSharedReceive();
  } else if (!queue_.empty()) {
    held_ = std::move(queue_.front());
    queue_.pop_front();
  }
  return held_.has_value();
}

void Responder::CompleteReceive(Arrival arrival) {
  arrival.tag = held_->tag;
  held_.reset();
  context_.Complete(arrival);
}

// Each caller gives the PSN of a request that has come, or the one that is expected next
// [transport.acks-what-was-sent].
void Responder::Acknowledge(uint64_t psn, uint8_t code) {
  context_.SendToPeer({.kind = Kind::kAcknowledge, .psn = psn, .syndrome = code, .msn = msn_});
}

// The error is reported on the receive that it concerns, or else as an event
// [transport.class-c-errors].
void Responder::Refuse(Outcome outcome, uint64_t psn) {
  uint8_t code = syndrome::kInvalidRequest;
  Status status = Status::kRemoteInvalidRequest;
  if (outcome == Outcome::kForbidden) {
    code = syndrome::kAccessError;
    status = Status::kLocalAccess;
  } else if (outcome == Outcome::kReceiveTooShort) {
    status = Status::kLocalLength;
  } else if (outcome == Outcome::kReceiveUnusable) {
    // The fault is ours, and not the requester's [transport.class-a-errors].
    code = syndrome::kOperationalError;
    status = held_->defect == Status::kSuccess ? Status::kLocalProtection : held_->defect;
  }
  if (context_.is_reliable()) Acknowledge(psn, code);
  if (held_) {
    CompleteReceive({.status = status});
  } else {
    context_.device.Raise(outcome == Outcome::kForbidden ? Event::kAccessViolation
                                                         : Event::kInvalidRequest);
  }
  context_.state = State::kError;
}

// One that a message has taken from an SRQ cannot go back there [transport.taken-receive].
void Responder::Flush() {
  while (held_ || (!queue_.empty() && HoldReceive())) CompleteReceive({.status = Status::kFlushed});
}

}  // namespace ibconform::transport
