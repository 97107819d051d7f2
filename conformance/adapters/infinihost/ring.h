// The ring in host memory that the device fills for an EQ or a CQ.
#pragma once

#include <array>

#include "conformance/adapters/infinihost/memory.h"

namespace ibconform::infinihost {

// Its last byte stays zero, which gives the entry to software.
using RingEntry = std::array<uint8_t, 32>;

class Ring {
 public:
  enum class Health : uint8_t { kOk = 0, kOverflowed = 9, kWriteFailed = 10 };

  Ring(Memory& memory, ByteView context, uint32_t pd);

  // One entry always stays free. A ring that has failed takes no more.
  bool Push(const RingEntry& entry);
  void Consume(uint64_t count);
  void ConsumeUpTo(uint32_t index);
  // Goes on in another buffer, to which software copies what it has not consumed.
  void Move(ByteView context);

  void CheckUar(uint32_t page) const;
  Bytes Query() const;
  Health health() const { return health_; }
  // Counted since the ring was made.
  uint64_t produced() const { return produced_; }
  uint64_t consumed() const { return consumed_; }

 private:
  Extent BufferOf(ByteView context) const;
  uint64_t size() const { return buffer_.length / sizeof(RingEntry); }

  Memory& memory_;
  Bytes context_;
  uint32_t pd_;
  Extent buffer_;
  uint64_t index_ = 0;
  uint64_t produced_ = 0;
  uint64_t consumed_ = 0;
  Health health_ = Health::kOk;
};

}  // namespace ibconform::infinihost
