#include "conformance/rigs/ipoib/connection.h"

#include <utility>

#include "conformance/spec/opcodes.h"

namespace ibconform::suites::ipoib {
namespace {

using spec::Operation;

constexpr uint8_t kUcOpcodes = 0x20;
constexpr uint8_t kPlainAck = 0x1F;  // Without flow control.
constexpr uint8_t kSequenceError = 0x60;
constexpr Duration kAckTimeout = 500ms;
constexpr Duration kPauseAfterNak = 20ms;

Operation SendOperation(bool first, bool last) {
  if (first) return last ? Operation::kSendOnly : Operation::kSendFirst;
  return last ? Operation::kSendLast : Operation::kSendMiddle;
}

}  // namespace

Connection::Connection(fabric::Fabric& fabric, fabric::Port& port)
    : fabric_(fabric), port_(port), retry_(fabric.scheduler(), [this] { SendAgain(); }) {}

void Connection::Send(ByteView message) {
  for (bool first = true; first || !message.empty(); first = false) {
    const ByteView part = message.first(std::min<size_t>(message.size(), path_mtu));
    message = message.subspan(part.size());
    route.opcode = static_cast<uint8_t>(SendOperation(first, message.empty()));
    if (!is_reliable) route.opcode |= kUcOpcodes;
    spec::Packet packet(route, part);
    packet.SetInBth(spec::bth::kMigrated, 1);
    packet.SetInBth(spec::bth::kAckRequest, is_reliable && message.empty());
    if (is_reliable) unacknowledged_.push_back(packet);
    fabric_.Send(port_, packet);
    route.psn = spec::PsnAfter(route.psn, 1);
  }
  retry_.Set(fabric_.now() + kAckTimeout);
}

void Connection::SendAgain() {
  if (!open || unacknowledged_.empty()) return;
  for (const spec::Packet& packet : unacknowledged_) fabric_.Send(port_, packet);
  retry_.Set(fabric_.now() + kAckTimeout);
}

std::optional<Bytes> Connection::OnPacket(const spec::Packet& packet) {
  if (!is_reliable) return OnUnreliablePacket(packet);
  const Operation operation = spec::OperationOf(packet.opcode());
  if (operation == Operation::kAcknowledge) {
    OnAcknowledgement(packet);
    return std::nullopt;
  }
  const int32_t ahead = spec::PsnDistance(expected, packet.envelope().psn);
  if (ahead < 0) Acknowledge(kPlainAck, expected - 1);
  if (ahead > 0 && !std::exchange(awaits_retry_, true)) Acknowledge(kSequenceError, expected);
  if (ahead != 0) return std::nullopt;

  awaits_retry_ = false;
  expected = spec::PsnAfter(expected, 1);
  partial_.insert(partial_.end(), packet.payload().begin(), packet.payload().end());
  const bool last = operation == Operation::kSendLast || operation == Operation::kSendOnly;
  messages_received += last;
  if (last || Read(packet.bth(), spec::bth::kAckRequest)) Acknowledge(kPlainAck, expected - 1);
  return last ? std::optional(std::exchange(partial_, {})) : std::nullopt;
}

// A message with a gap is dropped, and the next starts at whatever PSN it has.
std::optional<Bytes> Connection::OnUnreliablePacket(const spec::Packet& packet) {
  const Operation operation = spec::OperationOf(packet.opcode());
  if (packet.opcode() != (kUcOpcodes | static_cast<uint8_t>(operation))) return std::nullopt;
  if (operation == Operation::kSendFirst || operation == Operation::kSendOnly) {
    partial_.clear();
  } else if (packet.envelope().psn != expected || partial_.empty()) {
    return std::nullopt;
  }
  expected = spec::PsnAfter(packet.envelope().psn, 1);
  partial_.insert(partial_.end(), packet.payload().begin(), packet.payload().end());
  if (operation != Operation::kSendLast && operation != Operation::kSendOnly) return std::nullopt;
  ++messages_received;
  return std::exchange(partial_, {});
}

void Connection::OnAcknowledgement(const spec::Packet& packet) {
  if (packet.payload().size() < spec::aeth::kLayout.bytes) return;
  const bool nak = Read(packet.payload(), spec::aeth::kSyndrome) > kPlainAck;
  const Psn first_open = spec::PsnAfter(packet.envelope().psn, nak ? 0 : 1);
  while (!unacknowledged_.empty() &&
         spec::PsnDistance(unacknowledged_.front().envelope().psn, first_open) > 0) {
    unacknowledged_.pop_front();
  }
  if (nak) retry_.Set(fabric_.now() + kPauseAfterNak);
}

void Connection::Acknowledge(uint8_t syndrome, uint64_t psn) {
  if (holds_) return;
  spec::Envelope envelope = route;
  envelope.opcode = static_cast<uint8_t>(Operation::kAcknowledge);
  envelope.psn = Psn(psn);
  const spec::Record aeth = spec::Record(spec::aeth::kLayout)
                                .Set(spec::aeth::kSyndrome, syndrome)
                                .Set(spec::aeth::kMsn, messages_received);
  spec::Packet packet(envelope, {}, aeth.bytes());
  packet.SetInBth(spec::bth::kMigrated, 1);
  fabric_.Send(port_, std::move(packet));
}

void Connection::HoldAcknowledgements(bool hold) {
  holds_ = hold;
  Acknowledge(kPlainAck, expected - 1);
}

}  // namespace ibconform::suites::ipoib
