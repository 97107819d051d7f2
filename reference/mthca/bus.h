// All that the driver needs of the machine. The machine, in turn, calls Device::OnInterrupt.
#pragma once

#include "reference/wire/types.h"

namespace ib::mthca {

inline constexpr size_t kPageSize = 4096;

enum class Bar : uint8_t { kRegisters = 0, kDoorbells = 2 };

// Writes to memory reach the adapter before any later write to a register does.
class Bus {
 public:
  virtual ~Bus() = default;

  virtual uint32_t ReadConfig(unsigned offset) = 0;
  virtual void WriteConfig(unsigned offset, uint16_t value) = 0;

  // The adapter's registers are big-endian. These take and give plain numbers.
  virtual uint32_t Read(Bar bar, uint32_t offset) = 0;
  virtual void Write(Bar bar, uint32_t offset, uint32_t value) = 0;

  // Zeroed memory that the adapter can reach. It starts on a page, but on the bus its pages need
  // not lie together.
  virtual std::span<uint8_t> AllocatePages(size_t size) = 0;
  virtual void FreePages(std::span<uint8_t> pages) = 0;
  virtual uint64_t BusAddressOf(const uint8_t* byte) = 0;
};

// Owns what AllocatePages gives.
class Pages {
 public:
  Pages(Bus& bus, size_t size) : bus_(bus), bytes_(bus.AllocatePages(size)) {}
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages() { bus_.FreePages(bytes_); }

  std::span<uint8_t> bytes() const { return bytes_; }
  uint64_t bus_address() const { return bus_.BusAddressOf(bytes_.data()); }

 private:
  Bus& bus_;
  std::span<uint8_t> bytes_;
};

}  // namespace ib::mthca
