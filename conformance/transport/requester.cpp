// Sends the messages of one QP. Each packet has a sequence number (PSN), and on a reliable
// connection (RC) a message is kept until the responder has acknowledged its last one.
//
//   PSNs:   acknowledged | oldest_ ... sent ... | next_ ... to be sent again ... | unused_
//
//   sending -- a timeout, or a NAK for a gap --> back to oldest_, while retries are left
//   sending -- no retries left, but an armed alternate path --> back to oldest_, along that
//   sending -- a NAK for "receiver not ready" (RNR) --> waiting -- its delay --> back to oldest_
//   any -- another NAK, or no retries left --> the oldest request fails, and the rest is flushed
//
// Invariant: requests complete in the order in which they were posted.
#include "conformance/transport/requester.h"

#include <algorithm>

#include "conformance/transport/migration.h"

namespace ibconform::transport {
namespace {

constexpr uint64_t kWindow = 256;
constexpr uint64_t kAckInterval = kWindow / 4;
constexpr uint8_t kEndlessRnrRetries = 7;
constexpr uint32_t kUseOwnQKey = 0x80000000;
constexpr size_t kLongestUdHeaders = 76;  // LRH, GRH, BTH, DETH, immediate data and ICRC.

// A bind sends no packet, and never comes here.
Kind KindOf(Operation operation) {
  if (operation == Operation::kSend) return Kind::kSend;
  if (operation == Operation::kWrite) return Kind::kWrite;
  if (operation == Operation::kRead) return Kind::kRead;
  return operation == Operation::kCompareSwap ? Kind::kCompareSwap : Kind::kFetchAdd;
}

bool Supports(const Attributes& attributes, Operation operation) {
  if (operation == Operation::kSend) return true;
  if (operation == Operation::kWrite || operation == Operation::kBind)
    return attributes.service == Service::kRc || attributes.service == Service::kUc;
  return attributes.service == Service::kRc && attributes.fetches_in_flight > 0;
}

uint64_t LongestMessageOf(const Attributes& attributes) {
  if (attributes.service == Service::kManagement) return attributes.mtu + kLongestUdHeaders;
  return attributes.service == Service::kUd ? attributes.mtu : kLongestMessage;
}

}  // namespace

void Requester::Start(Psn first) { oldest_ = next_ = unused_ = first; }

void Requester::Work() {
  while (cursor_ < queue_.size() && !waits_for_receiver_ && next_ - oldest_ < kWindow &&
         (context_.state == State::kRts || context_.state == State::kSqDrain)) {
    Message& message = queue_[cursor_];
    if (message.started() && next_ >= message.end_psn()) {
      ++cursor_;
      continue;
    }
    if (!message.started() && !MayBegin(message.request)) return;
    if (message.request.operation == Operation::kBind) {
      Bind(message.request);
      continue;
    }
    if (const Status status = Send(message); status != Status::kSuccess) {
      // Completions keep their order, so the error waits for the messages before it.
      if (cursor_ == 0) Fail(status);
      return;
    }
    unused_ = std::max(unused_, next_);
    if (!context_.is_reliable()) Advance(next_);
    if (!deadline_) RestartTimer();
  }
}

// It is the oldest request, and takes no PSN.
void Requester::Bind(const SendRequest& request) {
  Status status = Check(request);
  if (status == Status::kSuccess &&
      !context_.device.Bind(context_.attributes.domain, request.binding))
    status = Status::kBind;
  if (status != Status::kSuccess) {
    Fail(status);
    return;
  }
  context_.Complete(request, status);
  queue_.pop_front();
}

Status Requester::Send(Message& message) {
  if (!message.started()) {
    if (const Status status = Check(message.request); status != Status::kSuccess) return status;
    Begin(message);
  }
  return context_.attributes.service == Service::kManagement ? SendPrebuilt(message)
                                                             : SendNextPacket(message);
}

bool Requester::MayBegin(const SendRequest& request) const {
  if (context_.state != State::kRts) return false;
  // A bind waits for all before it, and all after it can use its key [verbs.bind-keeps-order].
  if (request.operation == Operation::kBind) return cursor_ == 0;
  if (fetches_ == 0) return true;
  // The responder remembers only so many reads and atomics, and a fence waits for their data
  // [transport.fetch-limits].
  return !request.fenced &&
         (!Fetches(request.operation) || fetches_ < context_.attributes.fetches_in_flight);
}

Status Requester::Check(const SendRequest& request) const {
  if (request.defect != Status::kSuccess) return request.defect;
  if (!Supports(context_.attributes, request.operation)) return Status::kLocalOperation;
  const uint64_t length = request.buffer.length();
  // A datagram is one packet, and is never cut [verbs.oversized-datagram].
  if (length > LongestMessageOf(context_.attributes) ||
      (IsAtomic(request.operation) && length != sizeof(uint64_t))) {
    return Status::kLocalLength;
  }
  const Access access = Fetches(request.operation) ? Access::kLocalWrite : Access::kLocalRead;
  // The key is the program's only proof that this memory is its own [verbs.protection-status].
  return context_.Allows(request.buffer, access) ? Status::kSuccess : Status::kLocalProtection;
}

void Requester::Begin(Message& message) {
  message.length = message.request.buffer.length();
  message.first_psn = next_;
  message.packets =
      context_.is_connected() ? PacketsFor(message.length, context_.attributes.mtu) : 1;
  if (Fetches(message.request.operation)) ++fetches_;
}

Status Requester::SendNextPacket(const Message& message) {
  const SendRequest& request = message.request;
  const Attributes& attributes = context_.attributes;
  const uint64_t offset = (next_ - message.first_psn) * attributes.mtu;
  Headers headers{
      .kind = KindOf(request.operation),
      .psn = next_,
      .remote = {request.remote.key, request.remote.address + offset, message.length - offset},
      .swap_or_add = request.swap_or_add,
      .compare = request.compare};
  if (!Fetches(request.operation)) {
    // Each packet but the last is full, so its PSN alone says where its data belongs
    // [transport.segmentation].
    payload_.resize(std::min<uint64_t>(attributes.mtu, message.length - offset));
    if (!context_.Gather(request.buffer, offset, payload_)) return Status::kLocalProtection;
    headers.data = payload_;
    headers.first = offset == 0;
    headers.last = next_ + 1 == message.end_psn();
    if (headers.last) headers.immediate = request.immediate;
    // The bit goes with the packet that completes a receive [transport.solicited-bit].
    headers.solicited = headers.last && request.solicited &&
                        (request.operation == Operation::kSend || request.immediate);
  }
  headers.wants_ack = context_.is_reliable() && (headers.last || (next_ + 1) % kAckInterval == 0);
  if (context_.is_connected()) {
    context_.SendToPeer(headers);
  } else {
    // A Q_Key with the top bit set stands for the QP's own [verbs.controlled-q-key].
    const uint32_t qkey = request.qkey & kUseOwnQKey ? attributes.qkey : request.qkey;
    context_.SendTo(request.path, request.remote_qp, qkey, headers);
  }
  // A read takes the PSNs of all its responses.
  next_ = Fetches(request.operation) ? message.end_psn() : next_ + 1;
  return Status::kSuccess;
}

Status Requester::SendPrebuilt(const Message& message) {
  Bytes frame(message.length);
  if (!context_.Gather(message.request.buffer, 0, frame)) return Status::kLocalProtection;
  if (!context_.link.SendFrame(context_.attributes, message.request, std::move(frame)))
    return Status::kLocalLength;
  ++next_;
  return Status::kSuccess;
}

void Requester::OnResponse(const Headers& response) {
  // An answer to what was never sent must complete nothing [transport.stray-ack-ignored], and an
  // old one has been overtaken by better news [transport.old-responses].
  const uint64_t psn = oldest_ + PsnDistance(oldest_, response.psn);
  if (psn >= unused_) return;  // A duplicate, or a ghost.
  const bool is_nak = (response.syndrome & syndrome::kTypeMask) != 0;
  const bool is_ack = response.kind == Kind::kAcknowledge && !is_nak;
  if (!AcknowledgeBefore(is_ack ? psn + 1 : psn)) {
    // Each response after a lost one shows the same gap, which is worth one retry.
    if (retries_used_ == 0 && !waits_for_receiver_) Retry();
    return;
  }
  if (is_ack || context_.state == State::kError) return;
  is_nak ? OnNak(response.syndrome) : OnFetched(response);
}

bool Requester::AcknowledgeBefore(uint64_t psn) {
  while (oldest_ < psn) {
    // An ACK stands for all before it, but cannot bring the data that a read is waiting for
    // [transport.acknowledgements].
    if (Fetches(queue_.front().request.operation)) return false;
    Advance(std::min(psn, queue_.front().end_psn()));
  }
  return true;
}

// The PSN lies within the oldest message, or at its end.
void Requester::Advance(uint64_t psn) {
  oldest_ = psn;
  next_ = std::max(next_, psn);
  retries_used_ = rnr_retries_used_ = 0;
  waits_for_receiver_ = false;
  RestartTimer();
  const Message& message = queue_.front();
  if (psn < message.end_psn()) return;
  if (Fetches(message.request.operation)) --fetches_;
  context_.Complete(message.request, Status::kSuccess);
  queue_.pop_front();
  if (cursor_ > 0) --cursor_;
}

void Requester::OnNak(uint8_t code) {
  if ((code & syndrome::kTypeMask) == syndrome::kRnr) {
    if (waits_for_receiver_) return;
    // The peer has posted no buffer yet. That is no fault of the path, and has a count of its own
    // [transport.rnr].
    const unsigned allowed = context_.attributes.rnr_retries;
    if (allowed != kEndlessRnrRetries && rnr_retries_used_++ >= allowed) {
      Fail(Status::kRnrRetriesExceeded);
      return;
    }
    retries_used_ = 0;  // The path works.
    waits_for_receiver_ = true;
    deadline_ = context_.scheduler.now() + RnrDelayOf(code & 0x1F);
  } else if (code == syndrome::kSequenceError) {
    if (!waits_for_receiver_) Retry();
  } else if (code == syndrome::kInvalidRequest) {
    // To try again would get the same answer, here and below [transport.fatal-naks].
    Fail(Status::kRemoteInvalidRequest);
  } else if (code == syndrome::kAccessError) {
    Fail(Status::kRemoteAccess);
  } else if (code == syndrome::kOperationalError) {
    Fail(Status::kRemoteOperation);
  }
}

// A read that is retried from its middle is answered from First again, so only Last is checked
// [transport.bad-responses].
void Requester::OnFetched(const Headers& response) {
  const Message& message = queue_.front();
  const Operation operation = message.request.operation;
  const uint64_t offset = (oldest_ - message.first_psn) * context_.attributes.mtu;
  const std::array<uint8_t, 8> original = InHostOrder(response.original);
  const bool atomic = response.kind == Kind::kAtomicAcknowledge;
  const ByteView data = atomic ? ByteView(original) : response.data;
  if (!Fetches(operation) || atomic != IsAtomic(operation) ||
      response.last != (oldest_ + 1 == message.end_psn())) {
    Fail(Status::kBadResponse);
  } else if (data.size() != std::min<uint64_t>(context_.attributes.mtu, message.length - offset)) {
    Fail(Status::kLocalLength);
  } else if (!context_.Scatter(message.request.buffer, offset, data)) {
    Fail(Status::kLocalProtection);
  } else {
    Advance(oldest_ + 1);
  }
}

void Requester::OnDeadline() { waits_for_receiver_ ? Rewind() : Retry(); }

void Requester::Retry() {
  // Progress sets the count back. Unlike for RNR, 7 is just seven [transport.retries]
  // [transport.seven-retries].
  if (retries_used_++ < context_.attributes.retries) {
    Rewind();
  } else if (context_.attributes.migration == Migration::kArmed) {
    // The fault was the old path's, so the new one gets all the tries
    // [transport.migration-started].
    Migrate(context_);
    retries_used_ = 0;
    Rewind();
  } else {
    Fail(Status::kRetriesExceeded);
  }
}

// The responder keeps nothing that comes after a gap, so all from there goes again
// [transport.reliable-delivery].
void Requester::Rewind() {
  waits_for_receiver_ = false;
  // Not to the start of the message, or a long one might never get through [transport.go-back-n].
  next_ = oldest_;
  cursor_ = 0;
  RestartTimer();
}

void Requester::RestartTimer() {
  deadline_.reset();
  // A lost last packet or a lost ACK draws no NAK, so only a timer finds it [transport.timer].
  if (context_.is_reliable() && oldest_ < unused_ && context_.attributes.ack_timeout != 0) {
    deadline_ = context_.scheduler.now() + TimeoutOf(context_.attributes.ack_timeout);
  }
}

void Requester::Fail(Status status) {
  context_.Complete(queue_.front().request, status);
  queue_.pop_front();
  if (context_.state == State::kError) return;
  // Without reliability, the receive queue is not affected and can go on [verbs.send-error-state].
  context_.state = context_.is_reliable() ? State::kError : State::kSqError;
}

void Requester::Flush() {
  for (const Message& message : queue_) context_.Complete(message.request, Status::kFlushed);
  queue_.clear();
  cursor_ = 0;
  fetches_ = 0;
  oldest_ = unused_;
  Rewind();
}

}  // namespace ibconform::transport
