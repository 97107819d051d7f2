// The command interface: one register block, and a mailbox each way.
#pragma once

#include "reference/mthca/bus.h"
#include "reference/wire/codec.h"

namespace ib::mthca {

enum class Op : uint16_t {
  kSysEn = 0x01,
  kSysDis = 0x02,
  kQueryDevLim = 0x03,
  kQueryDdr = 0x05,
  kQueryAdapter = 0x06,
  kInitHca = 0x07,
  kCloseHca = 0x08,
  kInitIb = 0x09,
  kCloseIb = 0x0A,
  kSetIb = 0x0C,
  kSw2HwMpt = 0x0D,
  kHw2SwMpt = 0x0F,
  kWriteMtt = 0x11,
  kMapEq = 0x12,
  kSw2HwEq = 0x13,
  kHw2SwEq = 0x14,
  kSw2HwCq = 0x16,
  kHw2SwCq = 0x17,
  kResetToInit = 0x19,
  kInitToRtr = 0x1A,
  kRtrToRts = 0x1B,
  kRtsToRts = 0x1C,
  kSqeToRts = 0x1D,
  kToError = 0x1E,
  kRtsToSqd = 0x1F,
  kSqdToRts = 0x20,
  kToReset = 0x21,
  kQueryQp = 0x22,
  kConfSpecialQp = 0x23,
  kMadIfc = 0x24,
  kReadMgm = 0x25,
  kWriteMgm = 0x26,
  kMgidHash = 0x27,
  kResizeCq = 0x2C,
  kInitToInit = 0x2D,
  kSw2HwSrq = 0x35,
  kHw2SwSrq = 0x36,
  kQuerySrq = 0x37,
  kSqdToSqd = 0x38,
  kArmSrq = 0x40,
};

enum class CommandStatus : uint8_t {
  kOk = 0x00,
  kBadPacket = 0x30,  // The firmware's agents have dropped a MAD.
  kNoAnswer = 0xFF,   // Ours: the go bit has stayed set.
};

struct Command {
  Op op{};
  uint32_t subject = 0;  // The input modifier: mostly the number of a port or a queue.
  uint8_t variant = 0;   // The operation modifier.
  Bytes mailbox{};       // If there is none, `immediate` is the input.
  uint64_t immediate = 0;
};

class Firmware {
 public:
  explicit Firmware(Bus& bus) : bus_(bus), input_(bus, kPageSize), output_(bus, kPageSize) {}

  // For destructors, which can do nothing about a failure, and for callers that expect one.
  CommandStatus Try(const Command& command);
  // These throw DeviceFailure.
  void Run(const Command& command);
  template <class Structure>
  Structure Query(const Command& command) {
    Run(command);
    return wire::Decode<Structure>(output());
  }

  // What the last command has left in the mailbox, or in the registers.
  ByteView output() const { return output_.bytes(); }
  uint64_t ImmediateOutput();

  // While it is not running, each command ends at once with kNoAnswer.
  bool is_running() const { return is_running_; }
  void SetRunning(bool running) { is_running_ = running; }

 private:
  Bus& bus_;
  Pages input_;
  Pages output_;
  bool is_running_ = true;
};

}  // namespace ib::mthca
