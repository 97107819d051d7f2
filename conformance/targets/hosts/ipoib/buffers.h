// The memory that a plug-in may give to the device: its allocations, and the fragments of the
// frames that it holds.
#pragma once

#include <deque>
#include <map>

#include "conformance/targets/stack/mthca/machine.h"

namespace ibconform::targets::ipoib {

class Buffers {
 public:
  Buffers(Machine& machine, ib::mthca::Pdn pd) : machine_(machine), pd_(pd) {}

  std::span<uint8_t> Take(size_t size);
  std::span<uint8_t> TakeCopyOf(ByteView bytes);
  // Spoils its bytes, so that a send which still needs them shows that on the wire.
  void GiveBack(std::span<uint8_t> buffer);

  // Throws Misuse if the bytes are none, or do not lie in one buffer that is taken.
  ib::mthca::DataSegment SegmentOf(ByteView bytes) const;

 private:
  struct Place {
    uint8_t* start;
    ib::mthca::MemoryKey key;
  };
  struct Taken {
    size_t size;
    ib::mthca::MemoryKey key;
  };

  void Grow(size_t room);

  Machine& machine_;
  ib::mthca::Pdn pd_;
  std::map<size_t, std::deque<Place>> free_;  // By their room.
  std::map<const uint8_t*, Taken> taken_;
};

}  // namespace ibconform::targets::ipoib
