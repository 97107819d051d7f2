#include "conformance/targets/hosts/linux/card.h"

#include <bit>

#include "conformance/adapters/infinihost/layouts/registers.h"

namespace ibconform::guest {
namespace {

constexpr unsigned kConfigHeaderSize = 0x40;
constexpr unsigned kFirstBar = 0x10;

bool IsInside(std::span<uint8_t> ram, uint64_t address, size_t size) {
  return address <= ram.size() && size <= ram.size() - address;
}

}  // namespace

void Card::CableTo(fabric::Fabric& fabric, fabric::Node& node) {
  model_.emplace(fabric, node, static_cast<HostBus&>(*this));
  for (unsigned offset = 0; offset < kConfigHeaderSize; offset += 4)
    model_->WriteConfig(offset, 4, machine_.state().config.Read(offset, 4));
}

std::vector<std::string> Card::Diagnostics() const {
  return model_ ? model_->diagnostics() : std::vector<std::string>();
}

uint64_t Card::BaseOf(infinihost::Bar bar) const {
  return machine_.state().config.Read(kFirstBar + 4 * static_cast<unsigned>(bar), 4) & ~0xFU;
}

uint64_t Card::Perform(const Access& access) {
  if (access.space == Access::Space::kConfig) {
    infinihost::ConfigSpace& config = machine_.state().config;
    if (access.is_write) config.Write(access.address, access.size, access.value);
    if (access.is_write && model_) model_->WriteConfig(access.address, access.size, access.value);
    return config.Read(access.address, access.size);
  }
  if (!model_) return ~uint64_t{0};
  const infinihost::Bar bar =
      access.address - BaseOf(infinihost::Bar::kRegisters) < infinihost::bar0::kSize
          ? infinihost::Bar::kRegisters
          : infinihost::Bar::kDoorbells;
  const auto offset = static_cast<uint32_t>(access.address - BaseOf(bar));
  auto value = std::bit_cast<std::array<uint8_t, 8>>(access.is_write ? access.value : 0);
  const std::span<uint8_t> bytes = std::span(value).first(std::min(access.size, 8U));
  access.is_write ? model_->Write(bar, offset, bytes) : model_->Read(bar, offset, bytes);
  return std::bit_cast<uint64_t>(value);
}

bool Card::IsSendDoorbell(const Access& access) const {
  const uint64_t end = access.address + access.size - BaseOf(infinihost::Bar::kDoorbells);
  return access.space == Access::Space::kMemory &&
         end < infinihost::uar::kPages * infinihost::uar::kPageSize &&
         end % infinihost::uar::kPageSize == infinihost::uar::kSend + 8;
}

void Card::Answer(uint64_t value) {
  if (std::exchange(level_, wanted_level_) != wanted_level_) machine_.bus().SetInterrupt(level_);
  machine_.bus().Answer(value);
}

bool Card::DmaRead(uint64_t address, std::span<uint8_t> into) {
  if (!IsInside(machine_.ram(), address, into.size())) return false;
  std::copy_n(machine_.ram().data() + address, into.size(), into.data());
  return true;
}

bool Card::DmaWrite(uint64_t address, std::span<const uint8_t> bytes) {
  if (!IsInside(machine_.ram(), address, bytes.size())) return false;
  std::copy_n(bytes.data(), bytes.size(), machine_.ram().data() + address);
  return true;
}

}  // namespace ibconform::guest
