#include "reference/mthca/entry_ring.h"

#include <algorithm>
#include <bit>

namespace ib::mthca {
namespace {

constexpr uint8_t kOwnedByAdapter = 0x80;  // In an entry's last byte.

}  // namespace

EntryRing::EntryRing(Adapter& adapter, uint32_t entries)
    : buffer_(adapter, adapter.own_pd, entries * kEntrySize, {.local_write = true}),
      place_{.log_entries = static_cast<uint8_t>(std::countr_zero(entries)),
             .uar = adapter.uar(),
             .pd = adapter.own_pd,
             .key = buffer_.key()} {
  for (uint32_t i = 0; i < entries; ++i) GiveBackOldest();
}

std::span<uint8_t> EntryRing::operator[](uint32_t position) const {
  return buffer_.At((oldest_ + position) % size() * kEntrySize, kEntrySize);
}

bool EntryRing::IsWritten(uint32_t position) const {
  return position < size() && !((*this)[position].back() & kOwnedByAdapter);
}

uint32_t EntryRing::CountWritten() const {
  uint32_t count = 0;
  while (IsWritten(count)) ++count;
  return count;
}

void EntryRing::GiveBackOldest() {
  (*this)[0].back() = kOwnedByAdapter;
  oldest_ = (oldest_ + 1) % size();
}

// The adapter goes on writing at the index that it had reached, so the entries must end there.
void EntryRing::Succeed(const EntryRing& old) {
  const uint32_t count = old.CountWritten();
  const uint32_t reached = (old.oldest_ + count) % old.size();
  oldest_ = (reached - count) % size();
  for (uint32_t i = 0; i < count; ++i) std::ranges::copy(old[i], (*this)[i].begin());
}

}  // namespace ib::mthca
