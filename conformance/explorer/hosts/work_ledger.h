// All work that is outstanding on some RC connections, and what its completions have to be.
//
// Invariant: each request has memory of its own on both sides, so it is judged when its completion
// is polled, however much later that is.
#pragma once

#include <deque>
#include <set>

#include "conformance/explorer/hosts/packet_faults.h"
#include "conformance/rigs/verbs/verbs_rig.h"

namespace ibconform::explorer {

// A part of memory that is larger than a page, so that each lies differently across pages.
inline constexpr uint32_t kSlotSize = 4200;

struct WorkRequest {
  verbs::Opcode opcode = verbs::Opcode::kSend;
  uint32_t size = 8;
  unsigned pieces = 1;
  bool signaled = true;
  bool has_bad_key = false;
  // The ledger fills these in.
  uint64_t id = 0;
  unsigned slot = 0;
  Bytes data{};  // What has to arrive, or to be fetched.
};

// That of one QP, or an SRQ.
struct ReceiveQueue {
  verbs::Mr memory;
  std::optional<verbs::Srq> srq{};
  std::map<uint64_t, unsigned> slots{};  // Of the receives that have not been polled, by their ids.
};

struct RcEnd {
  VerbsRig* rig = nullptr;
  Qpn qp{};
  verbs::Mr local{};    // The slots of its own requests.
  verbs::Mr exposed{};  // Those that its peer reads and writes, and after them a counter.
  std::shared_ptr<ReceiveQueue> receives{};
  std::deque<WorkRequest> sends{};
  std::deque<WorkRequest> inbound{};  // The peer's, for which it owes a receive's completion.
  unsigned posted = 0;
  uint8_t additions = 0;
  bool has_failed = false;
};

struct RcConnection {
  std::array<RcEnd, 2> ends{};
  bool may_fail = false;
  bool is_in_error = false;
};

class WorkLedger {
 public:
  WorkLedger(Scenario& test, unsigned depth) : test_(test), depth_(depth) {}

  void PostSends(RcConnection& connection, unsigned side, std::vector<WorkRequest> requests);
  void PostReceives(RcEnd& end, size_t count);
  // Posts the receives that any message is waiting for.
  void ProvideReceives();
  // Judges all that is on this side's CQ.
  void Collect(VerbsRig& rig);
  // The first check that does not hold yet, but has to in the end.
  std::optional<Check> Unfinished() const;
  // For QPs that are reset or destroyed, whose work may or may not have completed.
  void Discard(RcConnection& connection);
  static void MoveToError(RcConnection& connection, unsigned first_side = 0);

  std::map<unsigned, RcConnection> connections;

 private:
  verbs::SendRequest Prepare(RcEnd& own, RcEnd& peer, WorkRequest& request);
  void Judge(VerbsRig& rig, const verbs::Completion& completion);
  static void JudgeSend(RcConnection& connection, unsigned side,
                        const verbs::Completion& completion);
  static void JudgeReceive(const RcConnection& connection, RcEnd& end,
                           const verbs::Completion& completion);

  Scenario& test_;
  unsigned depth_;
  uint64_t last_id_ = 0;
  std::set<uint64_t> discarded_;
};

}  // namespace ibconform::explorer
