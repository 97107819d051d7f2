#include "conformance/targets/stack/mthca/slot.h"

#include <endian.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "conformance/adapters/infinihost/device.h"

namespace ibconform::targets {
namespace {

using ib::mthca::Bar;
using RegisterBytes = std::array<uint8_t, 4>;

constexpr uint32_t kCommandRegister = 0x80680;
constexpr uint32_t kCommandControl = kCommandRegister + 0x18;
constexpr uint32_t kInternalError = 0x01U << 24;
constexpr size_t kRecordedBytes = 0x200;

}  // namespace

Slot::Slot(fabric::Fabric& fabric, fabric::Node& node, std::function<void()> on_interrupt)
    : fabric_(fabric),
      interrupt_(fabric.scheduler(), std::move(on_interrupt)),
      model_(infinihost::kModel.create(fabric, node, *this)) {}

uint32_t Slot::Read(Bar bar, uint32_t offset) {
  if (failed_ && bar == Bar::kRegisters && offset == kCommandControl) return kInternalError;
  RegisterBytes bytes{};
  model_->Read(static_cast<adapters::Bar>(bar), offset, bytes);
  return be32toh(std::bit_cast<uint32_t>(bytes));
}

void Slot::Write(Bar bar, uint32_t offset, uint32_t value) {
  if (bar == Bar::kRegisters && offset == kCommandControl) {
    OnCommand(value);
    if (failed_) return;
  }
  model_->Write(static_cast<adapters::Bar>(bar), offset,
                std::bit_cast<RegisterBytes>(htobe32(value)));
}

std::vector<harness::FirmwareCommand> Slot::EndRecording() {
  recording_ = false;
  return std::exchange(commands_, {});
}

void Slot::OnCommand(uint32_t control) {
  const auto opcode = static_cast<uint16_t>(control & 0xFFF);
  failed_ = to_fail_ == opcode;
  if (failed_) to_fail_.reset();
  if (!recording_) return;
  const auto word = [&](uint32_t index) {
    return Read(Bar::kRegisters, kCommandRegister + 4 * index);
  };
  harness::FirmwareCommand command{opcode, static_cast<uint8_t>(control >> 12 & 0xF), word(2)};
  if (const uint8_t* input =
          memory_.AtBusAddress(uint64_t{word(0)} << 32 | word(1), kRecordedBytes))
    command.mailbox.assign(input, input + kRecordedBytes);
  commands_.push_back(std::move(command));
}

bool Slot::DmaRead(uint64_t address, std::span<uint8_t> into) {
  const uint8_t* const bytes = memory_.AtBusAddress(address, into.size());
  if (bytes) std::copy_n(bytes, into.size(), into.begin());
  return bytes != nullptr;
}

bool Slot::DmaWrite(uint64_t address, std::span<const uint8_t> bytes) {
  uint8_t* const place = memory_.AtBusAddress(address, bytes.size());
  // g++ 12 makes a loop over bytes of ranges::copy.
  if (place) std::copy_n(bytes.data(), bytes.size(), place);
  return place != nullptr;
}

void Slot::SetInterrupt(bool asserted) {
  interrupt_.Set(asserted ? std::optional(fabric_.now()) : std::nullopt);
}

}  // namespace ibconform::targets
