// A queue pair. Its states are in queue_pair.cpp, and its work is in posting.cpp.
//
// It is a send queue and a receive queue, and the end point of all traffic.
//
//   Reset --> Init --> RTR --> RTS <--> SQD       Modify takes these steps
//   RTS -- a send fails on RC --> Error
//   RTS -- a send fails on UC or UD --> SQE -- Modify --> RTS
//   any --> Reset, and any but Reset --> Error    Modify takes these too
//
//   Init  takes receives       RTR  ready to receive        RTS    ready to send
//   SQD   starts no new send   SQE  sends are flushed       Error  all work is flushed
//
// A connected QP may have an alternate path too, to which the adapter moves it if its own fails.
//
//   Migrated -- Modify, with a path --> Rearm -- the peer has one too --> Armed
//   Armed -- no retries left, the peer has migrated, or Modify --> Migrated, with an event
//
// Invariant: the adapter knows the QP just while it is not in Reset, and a refused Modify changes
// nothing.
#pragma once

#include "reference/mthca/qp_attributes.h"
#include "reference/mthca/shared_receive_queue.h"

namespace ib::mthca {

struct QpCapacity {
  uint32_t sends = 0;
  uint32_t receives = 0;
  uint32_t send_sges = 0;
  uint32_t receive_sges = 0;
  uint32_t inline_bytes = 0;
};

// The queues that it names must outlive the QP.
struct QpInitAttributes {
  Service service;
  Pdn pd;
  CompletionQueue& send_cq;
  CompletionQueue& receive_cq;
  SharedReceiveQueue* srq = nullptr;
  QpCapacity capacity{};
  bool signal_all = false;
};

class QueuePair : private WorkSource {
 public:
  // It starts in Reset. Only QP0 and QP1 are given their number.
  QueuePair(Adapter& adapter, const QpInitAttributes& plan,
            std::optional<Qpn> special = std::nullopt);
  ~QueuePair() override;

  Qpn number() const { return number_; }
  const QpInitAttributes& plan() const { return plan_; }

  void Modify(QpAttributes attributes);
  // The state may be kDraining, which is the first part of SQD.
  QpAttributes Query();

  // Each returns how many requests were taken before one was refused.
  size_t PostSends(std::span<const SendRequest> requests);
  size_t PostReceives(std::span<const ReceiveRequest> requests);
  // For QP0 and QP1, whose WQEs are of another kind. The queue must have room.
  void PostPrepared(uint64_t id, const Wqe& wqe);
  bool CanSend() const;

 private:
  Retired Retire(const Cqe& entry) override;
  QpContext CurrentContext();
  QpContext NewContext() const;
  void DiscardWork();
  bool Allows(const SendRequest& request) const;
  void AnnounceSends(const Link& first);

  Adapter& adapter_;
  QpInitAttributes plan_;
  std::unique_ptr<Lease> lease_;
  Qpn number_;
  QueueShape receive_shape_;
  QueueShape send_shape_;
  Buffer buffer_;
  WorkQueue receives_;
  WorkQueue sends_;
  // As last set. The adapter may since have moved on to SQE or Error.
  // A new QP can do nothing until it is told its port and keys [verbs.qp-starts-in-reset].
  QpState state_ = QpState::kReset;
  Access granted_{};
  uint8_t responder_resources_ = 0;
};

}  // namespace ib::mthca
