#include "conformance/transport/queue_pair.h"

#include <utility>

#include "conformance/transport/migration.h"

namespace ibconform::transport {

QueuePair::QueuePair(fabric::Scheduler& scheduler, Link& link, ChannelAdapter& device)
    : context_{scheduler, link, device},
      soon_(scheduler, [this] { Settle(); }),
      deadline_(scheduler, [this] {
        requester_.OnDeadline();
        Settle();
      }) {}

void QueuePair::Enter(State state, const Attributes& attributes) {
  const bool was_armed = context_.attributes.migration == Migration::kArmed;
  context_.attributes = attributes;
  // This is how a user moves a connection before its path fails [transport.migration-started].
  if (was_armed && attributes.migration == Migration::kMigrated) Migrate(context_);
  context_.state = state;
  if (state != State::kSqDrain) announces_drain_ = false;
  state == State::kError ? Settle() : soon_.Set(context_.scheduler.now());
}

void QueuePair::Post(SendRequest request) {
  requester_.Post(std::move(request));
  soon_.Set(context_.scheduler.now());
}

void QueuePair::Post(ReceiveRequest request) {
  responder_.Post(std::move(request));
  if (state() == State::kError) soon_.Set(context_.scheduler.now());
}

Validation QueuePair::OnPacket(const Incoming& incoming) {
  if (const Validation result = Validate(incoming); result != Validation::kValid) return result;
  const spec::TransportPacket& packet = incoming.packet;
  ArmIfPeerIsReady(context_, packet);
  if (context_.is_reliable() && IsResponse(packet)) {
    if (const auto response = Parse(packet, Service::kRc)) requester_.OnResponse(*response);
  } else {
    // Its user may be waiting for an RTU that was lost [transport.established-event]
    // [transport.established-once].
    if (state() == State::kRtr && context_.is_connected() &&
        !std::exchange(announced_arrival_, true)) {
      context_.device.Raise(Event::kEstablished);
    }
    responder_.OnRequest(incoming);
  }
  Settle();
  return Validation::kValid;
}

Validation QueuePair::Validate(const Incoming& incoming) {
  using enum Validation;
  const spec::TransportPacket& packet = incoming.packet;
  const Attributes& own = attributes();
  // Before RTR it knows no peer, and in Error it has given up its buffers
  // [transport.receiving-states].
  if (state() == State::kReset || state() == State::kInit || state() == State::kError)
    return kInvalid;
  // Whoever sent these is not our peer, so it gets no answer and cannot harm the connection
  // [transport.header-checks].
  if (!IsOfService(packet, own.service) || spec::Read(packet.bth(), spec::bth::kVersion) != 0) {
    return kInvalid;
  }
  // The port has checked the keys of a MAD.
  if (own.service == Service::kManagement) return packet.is_mad() ? kValid : kInvalid;
  if (AsksForMigration(context_, incoming)) return FollowPeer(context_, incoming);
  // A key of partition 0 matches nothing, not even itself [transport.zero-pkey].
  if (!PKeysMatch(packet.pkey(), context_.link.PKeyOf(own))) return kPKeyViolation;
  if (context_.is_connected()) return incoming.is_from_peer ? kValid : kInvalid;
  // Anybody can send to a datagram QP, so a Q_Key is its only guard [transport.qkey].
  return spec::Read(packet.deth(), spec::deth::kQKey) == own.qkey ? kValid : kQKeyViolation;
}

void QueuePair::Settle() {
  requester_.Work();
  if (state() == State::kSqError || state() == State::kError) requester_.Flush();
  if (state() == State::kError) {
    responder_.Flush();
    // The shared receives stay for other QPs. The event says that this one will take no more
    // [verbs.srq-last-wqe].
    if (attributes().shares_receives && !std::exchange(announced_last_receive_, true)) {
      context_.device.Raise(Event::kLastReceiveReached);
    }
  }
  // A program drains the queue in order to change the QP with nothing under way
  // [verbs.send-queue-drains].
  if (state() == State::kSqDrain && !is_draining() && std::exchange(announces_drain_, false)) {
    context_.device.Raise(Event::kSendQueueDrained);
  }
  deadline_.Set(requester_.deadline());
}

}  // namespace ibconform::transport
