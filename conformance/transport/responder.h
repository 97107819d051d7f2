// The receive queue: executes the requests that arrive, and on RC answers them.
#pragma once

#include <deque>

#include "conformance/transport/context.h"

namespace ibconform::transport {

class Responder {
 public:
  explicit Responder(Context& context) : context_(context) {}

  void Start(Psn expected) { expected_ = expected; }
  void Post(ReceiveRequest request) { queue_.push_back(std::move(request)); }
  // The packet is of the queue pair's service, and its keys are right.
  void OnRequest(const Incoming& incoming);
  void Flush();

  Psn expected_psn() const { return Psn(expected_); }
  size_t size() const { return queue_.size(); }

 private:
  enum class Outcome : uint8_t {
    kDone,
    kNotReady,
    kInvalid,
    kForbidden,
    kReceiveTooShort,
    kReceiveUnusable,
  };
  // A send or a write whose last packet is still to come.
  struct Message {
    Kind kind;
    Extent remote;
    uint64_t received = 0;
  };
  // A read or an atomic that the requester may ask for again.
  struct ResponderResource {
    Kind kind;
    uint32_t psn;
    uint64_t packets;
    uint64_t original;
  };

  void OnDatagram(const Incoming& incoming);
  void OnUnreliable(const spec::TransportPacket& packet);
  void OnReliable(const spec::TransportPacket& packet);
  void OnDuplicate(const Headers& request);

  Outcome Execute(const Headers& request);
  bool IsWellFormed(const Headers& request) const;
  Outcome Receive(ByteView data, uint64_t offset);
  Outcome Write(const Headers& request);
  Outcome Read(const Headers& request);
  Outcome Atomic(const Headers& request);
  bool SendReadResponses(const Headers& request, uint32_t msn);
  void Remember(const ResponderResource& resource);

  bool HoldReceive();
  void CompleteReceive(Arrival arrival);
  void Acknowledge(uint64_t psn, uint8_t code);
  void Refuse(Outcome outcome, uint64_t psn);

  Context& context_;
  std::deque<ReceiveRequest> queue_;
  std::optional<ReceiveRequest> held_;
  std::optional<Message> message_;
  std::deque<ResponderResource> resources_;  // The newest first.
  uint32_t expected_ = 0;
  uint32_t msn_ = 0;
  bool awaits_retry_ = false;  // A NAK is out, so later PSNs are dropped in silence.
};

}  // namespace ibconform::transport
