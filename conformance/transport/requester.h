// The send queue: turns requests into packets, and responses into completions.
#pragma once

#include <deque>

#include "conformance/transport/context.h"

namespace ibconform::transport {

// PSNs are counted here without wrapping. Invariant: oldest_ <= next_ <= unused_.
class Requester {
 public:
  explicit Requester(Context& context) : context_(context) {}

  void Start(Psn first);
  void Post(SendRequest request) { queue_.push_back({std::move(request)}); }
  // Sends what the state, the window and fences allow.
  void Work();
  void OnResponse(const Headers& response);
  void OnDeadline();
  void Flush();

  std::optional<Instant> deadline() const { return deadline_; }
  Psn next_psn() const { return Psn(unused_ & kPsnMask); }
  size_t size() const { return queue_.size(); }
  bool is_drained() const { return queue_.empty() || !queue_.front().started(); }

 private:
  struct Message {
    SendRequest request;
    uint64_t length = 0;
    uint64_t first_psn = 0;
    uint64_t packets = 0;

    bool started() const { return packets > 0; }
    uint64_t end_psn() const { return first_psn + packets; }
  };

  void Bind(const SendRequest& request);
  Status Send(Message& message);
  bool MayBegin(const SendRequest& request) const;
  Status Check(const SendRequest& request) const;
  void Begin(Message& message);
  Status SendNextPacket(const Message& message);
  Status SendPrebuilt(const Message& message);

  // Takes all packets before `psn` as acknowledged. False if data for one of them is missing.
  bool AcknowledgeBefore(uint64_t psn);
  void Advance(uint64_t psn);
  void OnNak(uint8_t code);
  void OnFetched(const Headers& response);
  void Retry();
  void Rewind();
  void RestartTimer();
  // Completes the oldest request in error.
  void Fail(Status status);

  Context& context_;
  std::deque<Message> queue_;
  size_t cursor_ = 0;    // No message before this one holds next_.
  uint64_t oldest_ = 0;  // The first PSN that is not acknowledged.
  uint64_t next_ = 0;    // The one to send now.
  uint64_t unused_ = 0;  // The first that was never sent.
  unsigned fetches_ = 0;
  unsigned retries_used_ = 0;
  unsigned rnr_retries_used_ = 0;
  bool waits_for_receiver_ = false;
  std::optional<Instant> deadline_;
  Bytes payload_;
};

}  // namespace ibconform::transport
