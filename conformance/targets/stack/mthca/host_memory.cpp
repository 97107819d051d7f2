#include "conformance/targets/stack/mthca/host_memory.h"

#include <algorithm>

namespace ibconform::targets {

std::span<uint8_t> HostMemory::Allocate(size_t size) {
  const size_t count = std::max<size_t>(1, (size + kPageSize - 1) / kPageSize);
  Block block{Bytes(count * kPageSize), pages_.size()};
  uint8_t* const start = block.bytes.data();
  for (size_t page = 0; page < count; ++page) pages_.push_back(start + page * kPageSize);
  blocks_.emplace(start, std::move(block));
  return {start, size};
}

void HostMemory::Free(std::span<uint8_t> bytes) {
  const Block& block = blocks_.at(bytes.data());
  std::fill_n(&pages_[block.first_page], block.bytes.size() / kPageSize, nullptr);
  blocks_.erase(bytes.data());
}

bool HostMemory::Holds(ByteView bytes) const {
  const auto after = blocks_.upper_bound(bytes.data());
  if (after == blocks_.begin()) return false;
  const Bytes& block = std::prev(after)->second.bytes;
  return std::less_equal()(bytes.data() + bytes.size(), block.data() + block.size());
}

uint64_t HostMemory::OffsetOf(const uint8_t* byte) const {
  const auto& [start, block] = *std::prev(blocks_.upper_bound(byte));
  return block.first_page * kPageSize + (byte - start);
}

uint64_t HostMemory::BusAddressOf(const uint8_t* byte) const {
  const uint64_t offset = OffsetOf(byte);
  return kBusBase + offset / kPageSize * 2 * kPageSize + offset % kPageSize;
}

uint8_t* HostMemory::AtBusAddress(uint64_t address, size_t size) const {
  const uint64_t page = (address - kBusBase) / (2 * kPageSize);
  const uint64_t offset = (address - kBusBase) % (2 * kPageSize);
  if (page >= pages_.size() || !pages_[page] || offset + size > kPageSize) return nullptr;
  return pages_[page] + offset;
}

}  // namespace ibconform::targets
