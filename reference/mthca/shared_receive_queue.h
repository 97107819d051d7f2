// A receive queue that several QPs draw on.
#pragma once

#include "reference/mthca/work_queue.h"

namespace ib::mthca {

class SharedReceiveQueue {
 public:
  SharedReceiveQueue(Adapter& adapter, Pdn pd, uint32_t depth, uint32_t sges);
  ~SharedReceiveQueue();

  Srqn number() const { return Srqn{*number_}; }
  Pdn pd() const { return pd_; }
  uint32_t depth() const { return shape_.depth; }
  uint32_t sges() const { return sges_; }

  // Returns how many were taken before one was refused.
  size_t Post(std::span<const ReceiveRequest> requests);

  // Asks for one event when fewer receives than this are left. The limit is then zero again.
  void SetLimit(uint32_t limit);
  uint32_t QueryLimit();

  // For QPs.
  uint64_t Retire(uint32_t address) { return queue_.RetireOnly(address); }

 private:
  Adapter& adapter_;
  Pdn pd_;
  uint32_t sges_;
  QueueShape shape_;
  Lease number_;
  Buffer buffer_;
  WorkQueue queue_;
};

}  // namespace ib::mthca
