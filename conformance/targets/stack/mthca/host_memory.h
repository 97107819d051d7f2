// The memory of a simulated host. Addresses do not depend on the run, so a seed replays it.
#pragma once

#include <map>
#include <memory>

#include "conformance/spec/types.h"

namespace ibconform::targets {

// On the bus each page is followed by a hole, so that a wrong translation is found at once.
class HostMemory {
 public:
  static constexpr size_t kPageSize = 4096;

  std::span<uint8_t> Allocate(size_t size);
  void Free(std::span<uint8_t> bytes);

  bool Holds(ByteView bytes) const;
  // As a program would know a byte that this holds, and as a device would.
  uint64_t VirtualAddressOf(const uint8_t* byte) const { return kVirtualBase + OffsetOf(byte); }
  uint64_t BusAddressOf(const uint8_t* byte) const;
  // Null unless all the bytes are memory.
  uint8_t* AtBusAddress(uint64_t address, size_t size) const;

 private:
  static constexpr uint64_t kVirtualBase = 0x7F00'0000'0000;
  static constexpr uint64_t kBusBase = 0x1'0000'0000;

  struct Block {
    Bytes bytes;
    size_t first_page;
  };

  uint64_t OffsetOf(const uint8_t* byte) const;

  std::map<const uint8_t*, Block> blocks_;
  std::vector<uint8_t*> pages_;  // Null once freed.
};

}  // namespace ibconform::targets
