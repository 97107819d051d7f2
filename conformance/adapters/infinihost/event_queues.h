// Event queues, and the interrupt that they share.
#pragma once

#include "conformance/adapters/infinihost/ring.h"

namespace ibconform::infinihost {

enum class EventType : uint8_t {
  kCompletion = 0x00,
  kPathMigrated = 0x01,
  kEstablished = 0x02,
  kSendQueueDrained = 0x03,
  kCqError = 0x04,
  kQpCatastrophe = 0x05,
  kPathMigrationError = 0x07,
  kDeviceCatastrophe = 0x08,
  kPortChange = 0x09,
  kCommand = 0x0A,
  kInvalidRequest = 0x10,
  kAccessViolation = 0x11,
  kLastReceiveReached = 0x13,
  kSrqLimit = 0x14,
};

enum class EqCommand : uint8_t {
  kConsumeOne = 1,
  kArm = 2,
  kDisarmCq = 3,
  kSetConsumer = 4,
  kArmForGood = 5,
};

// An event about a QP, a CQ or an SRQ, or one to be filled in further.
RingEntry EventOf(EventType type, uint32_t queue = 0);

// The line stays up until the driver clears it, and each cause until the driver clears that.
class Interrupt {
 public:
  explicit Interrupt(HostBus& bus) : bus_(bus) {}

  void Raise(uint32_t eq);
  void Lower();
  uint64_t causes() const { return causes_; }
  void ClearCauses(uint64_t causes) { causes_ &= ~causes; }

 private:
  HostBus& bus_;
  uint64_t causes_ = 0;
  bool asserted_ = false;
};

class EventQueues {
 public:
  EventQueues(Memory& memory, Interrupt& interrupt, Diagnostics& diagnostics, unsigned log_count);

  void Add(uint32_t number, ByteView context);
  Bytes Query(uint32_t number) { return queues_.At(number).ring.Query(); }
  void Remove(uint32_t number) { queues_.Remove(number); }
  bool Has(uint32_t number) { return queues_.Find(number) != nullptr; }
  void Map(uint32_t number, uint64_t types, bool mapped);
  void OnDoorbell(uint32_t page, uint32_t number, EqCommand command, uint32_t parameter);

  // To the queue that the event's type is mapped to, if there is one.
  void Post(const RingEntry& event);
  void PostTo(uint32_t number, const RingEntry& event);
  // Raises the interrupt of that queue, but writes no entry.
  void Signal(EventType type);

 private:
  enum class Arming : uint8_t { kArmed = 1, kFired = 2, kAlways = 3 };
  struct Queue {
    Ring ring;
    Arming arming;
  };

  void FireIfDue(uint32_t number, Queue& queue);

  Memory& memory_;
  Interrupt& interrupt_;
  Diagnostics& diagnostics_;
  Table<Queue> queues_;
  std::array<std::optional<uint32_t>, 64> queue_of_type_{};
};

}  // namespace ibconform::infinihost
