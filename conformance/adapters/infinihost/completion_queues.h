// Completion queues and their notifications.
#pragma once

#include "conformance/adapters/infinihost/event_queues.h"

namespace ibconform::infinihost {

enum class CqCommand : uint8_t { kConsume = 1, kArm = 2, kArmSolicited = 3, kSetConsumer = 4 };

class CompletionQueues {
 public:
  CompletionQueues(Memory& memory, EventQueues& events, unsigned log_count);

  void Add(uint32_t number, ByteView context);
  Bytes Query(uint32_t number) { return queues_.At(number).ring.Query(); }
  void Resize(uint32_t number, ByteView context) { queues_.At(number).ring.Move(context); }
  void Remove(uint32_t number) { queues_.Remove(number); }
  bool Has(uint32_t number) { return queues_.Find(number) != nullptr; }

  void OnDoorbell(uint32_t page, uint32_t number, CqCommand command, uint32_t parameter);
  // A CQ raises no second event until the driver has said, through the EQ, that it saw the first.
  void Disarm(uint32_t number);

  // False if the queue is gone, full or unwritable.
  bool Push(uint32_t number, const RingEntry& entry, bool solicited);

 private:
  struct Queue {
    Ring ring;
    uint32_t completion_eq;
    uint32_t error_eq;
    bool wants_any = false;
    bool wants_solicited = false;
    bool fired = false;
    // What the ring had produced at the last event, and with the last solicited entry.
    uint64_t notified = 0;
    uint64_t solicited = 0;
  };

  void NotifyIfDue(uint32_t number, Queue& queue);

  Memory& memory_;
  EventQueues& events_;
  Table<Queue> queues_;
};

}  // namespace ibconform::infinihost
