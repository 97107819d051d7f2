#include "conformance/adapters/pci_device.h"

namespace ibconform::adapters {
namespace {

constexpr uint8_t kBars = 6;

unsigned OffsetOf(Bar bar) { return 0x10 + 4 * static_cast<unsigned>(bar); }

}  // namespace

void ConfigSpace::Define(unsigned offset, uint32_t value, uint32_t writable) {
  for (unsigned i = 0; i < 4; ++i) {
    bytes_.at(offset + i) = static_cast<uint8_t>(value >> 8 * i);
    writable_.at(offset + i) = static_cast<uint8_t>(writable >> 8 * i);
  }
}

uint32_t ConfigSpace::Read(unsigned offset, unsigned size) const {
  uint32_t value = 0;
  for (size_t i = 0; i < size && i < 4 && offset + i < bytes_.size(); ++i) {
    value |= uint32_t{bytes_[offset + i]} << 8 * i;
  }
  return value;
}

void ConfigSpace::Write(unsigned offset, unsigned size, uint32_t value) {
  for (size_t i = 0; i < size && i < 4 && offset + i < bytes_.size(); ++i) {
    const uint8_t mask = writable_[offset + i];
    bytes_[offset + i] =
        static_cast<uint8_t>((bytes_[offset + i] & ~mask) | (value >> 8 * i & mask));
  }
}

uint64_t ConfigSpace::BaseOf(Bar bar) const { return Read(OffsetOf(bar), 4) & ~0xFU; }

// The bits of a BAR that can be written are those that it compares.
std::optional<ConfigSpace::Location> ConfigSpace::Decode(uint64_t address) const {
  for (uint8_t number = 0; number < kBars; ++number) {
    const Bar bar{number};
    uint32_t compared = 0;
    for (unsigned i = 0; i < 4; ++i) compared |= uint32_t{writable_[OffsetOf(bar) + i]} << 8 * i;
    const uint64_t offset = address - BaseOf(bar);
    if (compared != 0 && offset <= ~compared) return Location{bar, static_cast<uint32_t>(offset)};
  }
  return std::nullopt;
}

}  // namespace ibconform::adapters
