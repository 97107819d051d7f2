// All RMPP transfers that a port is receiving.
//
//   unknown -- first segment --> receiving -- last segment --> lingering -- 10 s --> unknown
//   receiving -- a flaw, STOP, ABORT, no room, or 40 s of silence --> unknown
//
// Invariant: each transfer has a deadline, so a sender that vanishes leaves nothing behind.
#pragma once

#include <map>

#include "reference/access/deadlines.h"
#include "reference/access/mad_router.h"
#include "reference/access/quota.h"
#include "reference/access/rmpp_receiver.h"

namespace ib::access {

class Reassembly {
 public:
  // These are shared out by LID, as Quota does. Past its sender's share, a transfer gets a STOP.
  static constexpr size_t kMaxUnfinished = 1024;
  static constexpr size_t kMaxBytes = size_t{256} << 20;

  explicit Reassembly(MadRouter& router) : router_(router) {}

  // Whether this packet belongs to a transfer that has begun.
  bool Knows(const Message& packet) const { return transfers_.contains(KeyOf(packet)); }
  // Takes a DATA packet without a flaw. Returns the message that it completes, if it does.
  std::optional<Message> OnSegment(const Message& packet, Instant now);
  // Drops the transfer that this packet belongs to.
  void Abandon(const Message& packet) { Forget(KeyOf(packet)); }

  void OnTimer(Instant now);
  std::optional<Instant> NextDeadline() const { return deadlines_.Next(); }

 private:
  // A TID is unique only to its sender and class (C13-18.1.1).
  struct Key {
    uint64_t tid;
    wire::MgmtClass mgmt_class;
    wire::Method method;
    Lid lid;
    Qpn qpn;

    friend auto operator<=>(const Key&, const Key&) = default;
  };
  struct Transfer {
    Message first_segment;
    RmppReceiver receiver{};
  };

  static Key KeyOf(const Message& packet);
  void Forget(const Key& key);

  MadRouter& router_;
  std::map<Key, Transfer> transfers_;
  Deadlines<Key> deadlines_;
  Quota<Lid> unfinished_{kMaxUnfinished};
  Quota<Lid> bytes_{kMaxBytes};
};

}  // namespace ib::access
