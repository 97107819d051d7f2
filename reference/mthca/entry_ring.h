// A ring that the adapter fills and the driver empties. A bit in each entry says whose it is.
#pragma once

#include "reference/mthca/region.h"

namespace ib::mthca {

class EntryRing {
 public:
  static constexpr size_t kEntrySize = 32;

  // `entries` is a power of two.
  EntryRing(Adapter& adapter, uint32_t entries);

  const RingPlace& place() const { return place_; }
  uint32_t size() const { return 1U << place_.log_entries; }
  uint32_t oldest() const { return oldest_; }

  // Entries are counted from the oldest that has not been given back.
  std::span<uint8_t> operator[](uint32_t position) const;
  bool IsWritten(uint32_t position) const;
  uint32_t CountWritten() const;
  void GiveBackOldest();

  // Takes over the unread entries of the ring that this one replaces.
  void Succeed(const EntryRing& old);

 private:
  Buffer buffer_;
  RingPlace place_;
  uint32_t oldest_ = 0;
};

}  // namespace ib::mthca
