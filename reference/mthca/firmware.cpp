#include "reference/mthca/firmware.h"

#include <fmt/format.h>

#include <algorithm>

#include "reference/mthca/errors.h"

namespace ib::mthca {
namespace {

// The host command register.
constexpr uint32_t kHcrInput = 0x80680;
constexpr uint32_t kHcrSubject = 0x80688;
constexpr uint32_t kHcrOutput = 0x8068C;
constexpr uint32_t kHcrToken = 0x80694;
constexpr uint32_t kHcrControl = 0x80698;
constexpr uint32_t kGo = 1U << 23;

// The driver has no clock. A read across PCI takes about a microsecond, so this is some seconds.
constexpr unsigned kMaxPolls = 10'000'000;

}  // namespace

CommandStatus Firmware::Try(const Command& command) {
  if (!is_running_) return CommandStatus::kNoAnswer;
  const auto write_wide = [&](uint32_t offset, uint64_t value) {
    bus_.Write(Bar::kRegisters, offset, static_cast<uint32_t>(value >> 32));
    bus_.Write(Bar::kRegisters, offset + 4, static_cast<uint32_t>(value));
  };
  std::ranges::copy(command.mailbox, input_.bytes().begin());
  write_wide(kHcrInput, command.mailbox.empty() ? command.immediate : input_.bus_address());
  bus_.Write(Bar::kRegisters, kHcrSubject, command.subject);
  write_wide(kHcrOutput, output_.bus_address());
  bus_.Write(Bar::kRegisters, kHcrToken, 0);
  bus_.Write(Bar::kRegisters, kHcrControl, kGo | command.variant << 12 | Raw(command.op));

  for (unsigned polls = 0; polls < kMaxPolls; ++polls) {
    const uint32_t control = bus_.Read(Bar::kRegisters, kHcrControl);
    if (!(control & kGo)) return static_cast<CommandStatus>(control >> 24);
  }
  return CommandStatus::kNoAnswer;
}

void Firmware::Run(const Command& command) {
  const CommandStatus status = Try(command);
  if (status == CommandStatus::kOk) return;
  throw DeviceFailure(fmt::format("command {:#x} on {:#x} ended with status {:#x}", Raw(command.op),
                                  command.subject, Raw(status)));
}

uint64_t Firmware::ImmediateOutput() {
  const uint64_t high = bus_.Read(Bar::kRegisters, kHcrOutput);
  return high << 32 | bus_.Read(Bar::kRegisters, kHcrOutput + 4);
}

}  // namespace ib::mthca
