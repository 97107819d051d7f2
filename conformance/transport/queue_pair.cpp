#include "conformance/transport/queue_pair.h"

#include <utility>

namespace ibconform::transport {

QueuePair::QueuePair(fabric::Fabric& fabric, fabric::Node& node, Surroundings& device)
    : context_{fabric, node, device},
      soon_(fabric.scheduler(), [this] { Settle(); }),
      deadline_(fabric.scheduler(), [this] {
        requester_.OnDeadline();
        Settle();
      }) {}

void QueuePair::Enter(State state, const Attributes& attributes) {
  context_.attributes = attributes;
  context_.state = state;
  if (state != State::kSqDrain) announces_drain_ = false;
  state == State::kError ? Settle() : soon_.Set(context_.fabric.now());
}

void QueuePair::Post(SendRequest request) {
  requester_.Post(std::move(request));
  soon_.Set(context_.fabric.now());
}

void QueuePair::Post(ReceiveRequest request) {
  responder_.Post(std::move(request));
  if (state() == State::kError) soon_.Set(context_.fabric.now());
}

void QueuePair::OnPacket(const spec::Packet& packet) {
  if (!Admits(packet)) return;
  if (context_.is_reliable() && IsResponse(packet)) {
    if (const auto response = Parse(packet, Service::kRc)) requester_.OnResponse(*response);
  } else {
    if (state() == State::kRtr && context_.is_connected() &&
        !std::exchange(announced_arrival_, true)) {
      context_.device.Raise(Event::kEstablished);
    }
    responder_.OnRequest(packet);
  }
  Settle();
}

// The checks of 9.6, all of which drop a packet in silence.
bool QueuePair::Admits(const spec::Packet& packet) {
  const Attributes& own = attributes();
  if (state() < State::kRtr || state() == State::kError) return false;
  if (!IsOfService(packet, own.service) || spec::Read(packet.bth(), spec::bth::kVersion) != 0) {
    return false;
  }
  if (own.service == Service::kManagement) return packet.is_mad();  // The port checked its keys.
  fabric::Port& port = context_.port();
  if (!PKeysMatch(packet.pkey(), port.pkey(own.pkey_index))) {
    context_.fabric.ReportBadPKey(port, packet);
    return false;
  }
  if (context_.is_connected()) return packet.source() == own.path.destination;
  if (spec::Read(packet.deth(), spec::deth::kQKey) == own.qkey) return true;
  context_.fabric.ReportBadQKey(port, packet);
  return false;
}

void QueuePair::Settle() {
  requester_.Work();
  if (state() == State::kSqError || state() == State::kError) requester_.Flush();
  if (state() == State::kError) {
    responder_.Flush();
    if (attributes().shares_receives && !std::exchange(announced_last_receive_, true)) {
      context_.device.Raise(Event::kLastReceiveReached);
    }
  }
  if (state() == State::kSqDrain && !is_draining() && std::exchange(announces_drain_, false)) {
    context_.device.Raise(Event::kSendQueueDrained);
  }
  deadline_.Set(requester_.deadline());
}

}  // namespace ibconform::transport
