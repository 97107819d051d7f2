// How a connection that is up gets a new alternate path (IBA vol. 1, 12.8).
//
// A QP can hold a second path, to which it migrates when the first fails. That uses the path up, so
// the active side offers another with a LAP (load alternate path), and the passive side answers
// with an APR (alternate path response). Each user then gives the path to its QP.
//
//   active:   Idle -- Offer --> LAP Sent -- APR, or a timeout with no retries left --> Idle
//   passive:  Idle -- LAP --> LAP Rcvd -- Answer --> Idle
//
// An MRA makes the wait for the APR longer, as it does that for a REP.
//
// Invariant: one offer is open at a time, and whatever comes of it leaves the connection up.
#pragma once

#include <optional>

#include "reference/access/cm/events.h"

namespace ib::cm {

// The connection fills in the ids, and calls this only while it is established.
class AlternatePaths {
 public:
  // `request` has the connection's timeouts, and gets each path that is agreed on.
  AlternatePaths(CommId id, wire::Req& request, Effects& effects)
      : id_(id), request_(request), effects_(effects) {}

  // --- The active side ---

  bool Offer(const wire::Lap& offer, const access::Address& peer, Instant now);
  void OnMra(const wire::Mra& mra, Instant now);
  void OnApr(const access::Message& message);
  void OnTimer(Instant now);

  // --- The passive side ---

  // With a `refusal`, the user is not asked.
  void OnLap(const access::Message& message, std::optional<wire::ApStatus> refusal);
  bool SendMra(uint8_t service_timeout);
  bool Answer(wire::Apr answer);

  // The connection is no longer established.
  void Stop();
  std::optional<Instant> NextDeadline() const { return deadline_; }

 private:
  enum class State : uint8_t { kIdle, kLapSent, kLapRcvd };

  void SendLap(Instant now);
  template <class Body>
  void Reply(Body body);
  void Settle(wire::ApStatus status);

  CommId id_;
  wire::Req& request_;
  Effects& effects_;

  State state_ = State::kIdle;
  std::optional<access::Message> lap_;    // The latest, whichever side sent it.
  std::optional<access::Message> reply_;  // Our latest MRA or APR for it.
  uint32_t offers_made_ = 0;
  unsigned retries_left_ = 0;
  std::optional<Instant> deadline_;
};

}  // namespace ib::cm
