#include "conformance/targets/hosts/linux/card.h"

#include <bit>

namespace ibconform::guest {
namespace {

bool IsInside(std::span<uint8_t> ram, uint64_t address, size_t size) {
  return address <= ram.size() && size <= ram.size() - address;
}

}  // namespace

void Card::CableTo(fabric::Fabric& fabric, fabric::Node& node) {
  model_ = kAdapterModel.create(fabric, node, *this);
  model_->config() = machine_.state().config;
}

std::vector<std::string> Card::Diagnostics() const {
  return model_ ? model_->diagnostics() : std::vector<std::string>();
}

uint64_t Card::Perform(const Access& access) {
  if (access.space == Access::Space::kConfig) {
    adapters::ConfigSpace& config = machine_.state().config;
    if (access.is_write) config.Write(access.address, access.size, access.value);
    if (access.is_write && model_)
      model_->config().Write(access.address, access.size, access.value);
    return config.Read(access.address, access.size);
  }
  const auto location = machine_.state().config.Decode(access.address);
  if (!model_ || !location) return ~uint64_t{0};
  const auto [bar, offset] = *location;
  auto value = std::bit_cast<std::array<uint8_t, 8>>(access.is_write ? access.value : 0);
  const std::span<uint8_t> bytes = std::span(value).first(std::min(access.size, 8U));
  access.is_write ? model_->Write(bar, offset, bytes) : model_->Read(bar, offset, bytes);
  return std::bit_cast<uint64_t>(value);
}

bool Card::IsSendDoorbell(const Access& access) const {
  if (access.space != Access::Space::kMemory) return false;
  const auto location = machine_.state().config.Decode(access.address);
  return location &&
         kAdapterModel.ends_send_doorbell(location->bar, location->offset + access.size);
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
