// Shared receive queues.
#pragma once

#include <deque>

#include "conformance/adapters/infinihost/event_queues.h"

namespace ibconform::infinihost {

class SharedQueues {
 public:
  SharedQueues(Memory& memory, EventQueues& events, Diagnostics& diagnostics, unsigned log_count);

  void Add(uint32_t number, ByteView context);
  Bytes Query(uint32_t number);
  // Asks for one event when fewer than `limit` receives are left.
  void Arm(uint32_t number, uint64_t limit);
  void Remove(uint32_t number) { queues_.Remove(number); }
  bool Has(uint32_t number) { return queues_.Find(number) != nullptr; }

  void OnDoorbell(uint32_t page, ByteView doorbell);
  std::optional<transport::ReceiveRequest> Take(uint32_t number);

 private:
  struct Queue {
    Bytes context;
    std::deque<transport::ReceiveRequest> receives{};
  };

  Memory& memory_;
  EventQueues& events_;
  Diagnostics& diagnostics_;
  Table<Queue> queues_;
};

}  // namespace ibconform::infinihost
