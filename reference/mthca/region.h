// Registered memory, and windows on it.
//
// The adapter reads and writes a program's memory without the CPU. To register it gives the adapter
// the list of its pages, and gives the program a key that each access must show: as the L_Key in
// its own work requests, or as the R_Key in the packets of a peer that it has told the key.
#pragma once

#include "reference/mthca/adapter.h"
#include "reference/mthca/formats/wqe.h"

namespace ib::mthca {

class MemoryRegion {
 public:
  // Work requests will know the first byte by `address`, which must lie as far into its page.
  MemoryRegion(Adapter& adapter, Pdn pd, std::span<uint8_t> bytes, uint64_t address, Access access);
  ~MemoryRegion();

  Pdn pd() const { return pd_; }
  MemoryKey key() const { return key_; }

  // Takes the region back from the adapter, which refuses while a window shows a part of it.
  [[nodiscard]] bool Withdraw();

 private:
  void WritePageList(const uint8_t* first_page, size_t count);

  Adapter& adapter_;
  Pdn pd_;
  Lease index_;
  Lease segments_;
  MemoryKey key_;
  bool withdrawn_ = false;
};

enum class WindowNumber : uint32_t {};

// A type 1 window: a key with remote rights of its own, which a work request binds to a part of a
// region. That is much quicker than registering the part.
class MemoryWindow {
 public:
  MemoryWindow(Adapter& adapter, Pdn pd);
  ~MemoryWindow();

  Pdn pd() const { return pd_; }
  WindowNumber number() const { return WindowNumber{*index_}; }
  // Each binding has a new key, so that peers who hold the last one are shut out.
  MemoryKey NextKey();

 private:
  Adapter& adapter_;
  Pdn pd_;
  Lease index_;
  MemoryKey key_{};
};

// Memory of the driver's own, registered from address 0.
class Buffer {
 public:
  Buffer(Adapter& adapter, Pdn pd, size_t size, Access access = {})
      : pages_(adapter.bus, size), region_(adapter, pd, pages_.bytes(), 0, access) {}

  MemoryKey key() const { return region_.key(); }
  std::span<uint8_t> At(size_t address, size_t size) const {
    return pages_.bytes().subspan(address, size);
  }
  DataSegment Part(size_t address, size_t size) const {
    return {address, static_cast<uint32_t>(size), key()};
  }

 private:
  Pages pages_;
  MemoryRegion region_;
};

}  // namespace ib::mthca
