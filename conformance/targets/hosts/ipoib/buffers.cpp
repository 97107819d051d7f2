#include "conformance/targets/hosts/ipoib/buffers.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "conformance/targets/hosts/ipoib/misuse.h"

namespace ibconform::targets::ipoib {
namespace {

// Registering is slow, so small buffers share a region.
constexpr size_t kLeastRegion = size_t{128} * 1024;

// A spare byte keeps two buffers from touching, and gives an empty one an address of its own.
size_t RoomFor(size_t size) {
  constexpr size_t kPage = HostMemory::kPageSize;
  return size < kPage ? std::bit_ceil(std::max<size_t>(size + 1, 64)) : (size / kPage + 1) * kPage;
}

}  // namespace

std::span<uint8_t> Buffers::Take(size_t size) {
  std::deque<Place>& places = free_[RoomFor(size)];
  if (places.empty()) Grow(RoomFor(size));
  const Place place = places.front();
  places.pop_front();
  taken_.emplace(place.start, Taken{size, place.key});
  return {place.start, size};
}

std::span<uint8_t> Buffers::TakeCopyOf(ByteView bytes) {
  const std::span<uint8_t> buffer = Take(bytes.size());
  std::copy_n(bytes.data(), bytes.size(), buffer.data());
  return buffer;
}

void Buffers::GiveBack(std::span<uint8_t> buffer) {
  std::memset(buffer.data(), 0xDE, buffer.size());
  const ib::mthca::MemoryKey key = taken_.extract(buffer.data()).mapped().key;
  free_[RoomFor(buffer.size())].push_back({buffer.data(), key});
}

ib::mthca::DataSegment Buffers::SegmentOf(ByteView bytes) const {
  if (bytes.empty()) throw Misuse("a segment is empty, which the InfiniHost takes for 2 GiB");
  if (const auto after = taken_.upper_bound(bytes.data()); after != taken_.begin()) {
    const auto& [start, taken] = *std::prev(after);
    const size_t offset = std::bit_cast<uintptr_t>(bytes.data()) - std::bit_cast<uintptr_t>(start);
    if (offset < taken.size && bytes.size() <= taken.size - offset) {
      return {machine_.memory().VirtualAddressOf(bytes.data()), static_cast<uint32_t>(bytes.size()),
              taken.key};
    }
  }
  throw Misuse("a segment lies outside each allocation, and each fragment that is not released");
}

void Buffers::Grow(size_t room) {
  const size_t count = std::max<size_t>(1, kLeastRegion / room);
  const std::span<uint8_t> memory = machine_.memory().Allocate(count * room);
  const ib::mthca::MemoryKey key = machine_.driver().Register(
      pd_, memory, machine_.memory().VirtualAddressOf(memory.data()), {.local_write = true});
  for (size_t i = 0; i < count; ++i) free_[room].push_back({&memory[i * room], key});
}

}  // namespace ibconform::targets::ipoib
