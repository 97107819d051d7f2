// One queue pair of the transport engine (IBA vol. 1, chapter 9).
#pragma once

#include "conformance/transport/requester.h"
#include "conformance/transport/responder.h"

namespace ibconform::transport {

// It starts in Reset. To reset it again, make a new one.
class QueuePair {
 public:
  QueuePair(fabric::Scheduler& scheduler, Link& link, ChannelAdapter& device);
  QueuePair(const QueuePair&) = delete;
  QueuePair& operator=(const QueuePair&) = delete;

  const Attributes& attributes() const { return context_.attributes; }
  State state() const { return context_.state; }
  bool is_draining() const { return state() == State::kSqDrain && !requester_.is_drained(); }
  Psn next_send_psn() const { return requester_.next_psn(); }
  Psn next_receive_psn() const { return responder_.expected_psn(); }
  size_t waiting_sends() const { return requester_.size(); }
  size_t waiting_receives() const { return responder_.size(); }

  // The caller has checked that the step is legal.
  void Enter(State state, const Attributes& attributes);
  void SetSendPsn(Psn psn) { requester_.Start(psn); }
  void SetReceivePsn(Psn psn) { responder_.Start(psn); }
  // Asks for an event when the send queue has drained.
  void AnnounceDrain() { announces_drain_ = true; }

  // The work is done on the scheduler. Sends wait for RTS.
  void Post(SendRequest request);
  void Post(ReceiveRequest request);

  // A packet that is not valid is dropped.
  Validation OnPacket(const Incoming& incoming);

 private:
  // A valid packet may migrate the queue pair.
  Validation Validate(const Incoming& incoming);
  // Does what follows from any change: sends, flushes, raises events and sets the timer.
  void Settle();

  Context context_;
  Requester requester_{context_};
  Responder responder_{context_};
  fabric::Timer soon_;
  fabric::Timer deadline_;
  bool announces_drain_ = false;
  bool announced_arrival_ = false;
  bool announced_last_receive_ = false;
};

}  // namespace ibconform::transport
