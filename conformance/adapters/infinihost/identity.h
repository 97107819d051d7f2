// What the device says of itself: its config space, and its answers to the queries.
#pragma once

#include <array>

#include "conformance/adapters/infinihost/ports.h"

namespace ibconform::infinihost {

// A PCI header with two 32-bit BARs and no capabilities.
class ConfigSpace {
 public:
  ConfigSpace();

  uint32_t Read(unsigned offset, unsigned size) const;
  void Write(unsigned offset, unsigned size, uint32_t value);
  uint64_t registers_address() const { return Read(0x10, 4) & ~0xFU; }

 private:
  void Define(unsigned offset, uint32_t value, uint32_t writable);

  std::array<uint8_t, 256> bytes_{};
  std::array<uint8_t, 256> writable_{};
};

Bytes DescribeFirmware(uint64_t registers_address);
Bytes DescribeDdr();
Bytes DescribeAdapter();
Bytes DescribeLimits(const Ports& ports);

}  // namespace ibconform::infinihost
