#include "conformance/adapters/infinihost/device.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "conformance/adapters/infinihost/firmware.h"
#include "conformance/adapters/infinihost/layouts/registers.h"
#include "conformance/adapters/infinihost/limits.h"

namespace ibconform::infinihost {
namespace {

constexpr uint32_t kWordBytes = 4;
constexpr Field kWord = Octets("word", 0, kWordBytes);
constexpr uint32_t kParityError = 5U << 24;  // The first word of the error buffer.

bool IsWithin(uint32_t offset, uint32_t start, uint32_t size) { return offset - start < size; }

// Where the word at this offset stands in a register of two words.
unsigned ShiftOf(uint32_t offset) { return offset % 8 == 0 ? 32 : 0; }

void CheckAccess(Bar bar, uint32_t offset, size_t size) {
  Require(offset % kWordBytes == 0 && size % kWordBytes == 0, "it is not of aligned words");
  Require(offset + size <= (bar == kRegisterBar ? bar0::kSize : uar::kPages * uar::kPageSize),
          "it is beyond the BAR");
}

bool EndsSendDoorbell(Bar bar, uint64_t end) {
  return bar == kDoorbellBar && end % uar::kPageSize == uar::kSend + 8;
}

std::unique_ptr<adapters::PciDevice> CreateDevice(fabric::Fabric& fabric, fabric::Node& node,
                                                  HostBus& bus) {
  return std::make_unique<Device>(fabric, node, bus);
}

}  // namespace

const adapters::Model kModel{.create = CreateDevice,
                             .config_after_reset = ConfigAfterReset,
                             .ends_send_doorbell = EndsSendDoorbell,
                             .mtu_cap = limits::kMtuCode};

struct Device::Parts {
  Parts(fabric::Fabric& fabric, fabric::Node& node, HostBus& bus) : device(fabric, node, bus) {}

  uint32_t ReadRegister(uint32_t offset) const {
    if (IsWithin(offset, bar0::kHcr, hcr::kSize)) {
      return Get(ByteView(command).subspan(offset - bar0::kHcr), kWord);
    }
    if (IsWithin(offset, bar0::kEventCause, 8)) {
      return static_cast<uint32_t>(device.interrupt.causes() >> ShiftOf(offset));
    }
    Require(IsWithin(offset, bar0::kErrorBuffer, bar0::kErrorBufferWords * kWordBytes),
            "there is no such register");
    return device.has_failed && offset == bar0::kErrorBuffer ? kParityError : 0;
  }

  void WriteRegister(uint32_t offset, uint32_t word) {
    const uint64_t bits = uint64_t{word} << ShiftOf(offset);
    if (IsWithin(offset, bar0::kHcr, hcr::kSize)) {
      spec::Write(std::span(command).subspan(offset - bar0::kHcr), kWord, word);
      if (Get<bool>(command, hcr::kGo)) RunCommand(device, command);
    } else if (IsWithin(offset, bar0::kClearEventCause, 8)) {
      device.interrupt.ClearCauses(bits);
    } else if (IsWithin(offset, bar0::kClearInterrupt, 8)) {
      Require(bits == spec::Mask(limits::kInterruptPin), "that is not the device's interrupt pin");
      device.interrupt.Lower();
    } else {
      Require(offset == bar0::kReset, "there is no such register");
      if (word & 1) Reset();
    }
  }

  void WriteDoorbell(uint32_t offset, uint32_t word) {
    if (offset % 8 == 0) {
      first_words[offset] = word;
      return;
    }
    const uint32_t start = offset - kWordBytes;
    const auto first = first_words.extract(start);
    Require(!first.empty(), "the doorbell's first word was not written");
    Require(device.adapter != nullptr, "INIT_HCA must come first");
    // The driver may not know yet. Its commands still end, and their events are to be read.
    if (device.has_failed && start % uar::kPageSize != uar::kEq) return;
    std::array<uint8_t, 8> doorbell{};
    spec::Write(doorbell, Octets("doorbell", 0, 8), uint64_t{first.mapped()} << 32 | word);
    device.adapter->OnDoorbell(start / uar::kPageSize, start % uar::kPageSize, doorbell);
  }

  void Reset() {
    device.adapter.reset();
    device.enabled = false;
    device.has_failed = false;
    device.interrupt.ClearCauses(~uint64_t{0});
    device.interrupt.Lower();
    command = {};
    first_words.clear();
  }

  DeviceState device;
  std::array<uint8_t, hcr::kSize> command{};
  std::map<uint32_t, uint32_t> first_words;  // Of doorbells that are half written.
};

Device::Device(fabric::Fabric& fabric, fabric::Node& node, HostBus& bus)
    : parts_(std::make_unique<Parts>(fabric, node, bus)) {}

Device::~Device() = default;

adapters::ConfigSpace& Device::config() { return parts_->device.config; }

void Device::Read(Bar bar, uint32_t offset, std::span<uint8_t> into) {
  std::ranges::fill(into, 0);
  try {
    CheckAccess(bar, offset, into.size());
    Require(bar == kRegisterBar, "doorbells cannot be read");
    for (uint32_t done = 0; done < into.size(); done += kWordBytes) {
      spec::Write(into.subspan(done), kWord, parts_->ReadRegister(offset + done));
    }
  } catch (const Refusal& refusal) {
    parts_->device.diagnostics.Add(
        fmt::format("read of BAR{} at {:#x}: {}", static_cast<int>(bar), offset, refusal.what()));
  }
}

void Device::Write(Bar bar, uint32_t offset, std::span<const uint8_t> bytes) {
  try {
    CheckAccess(bar, offset, bytes.size());
    for (uint32_t done = 0; done < bytes.size(); done += kWordBytes) {
      const uint32_t word = Get(bytes.subspan(done), kWord);
      bar == kRegisterBar ? parts_->WriteRegister(offset + done, word)
                          : parts_->WriteDoorbell(offset + done, word);
    }
  } catch (const Refusal& refusal) {
    parts_->device.diagnostics.Add(fmt::format("write of {} to BAR{} at {:#x}: {}", ToHex(bytes),
                                               static_cast<int>(bar), offset, refusal.what()));
  }
}

const std::vector<std::string>& Device::diagnostics() const {
  return parts_->device.diagnostics.lines;
}

void Device::ClearDiagnostics() { parts_->device.diagnostics.lines.clear(); }

}  // namespace ibconform::infinihost
