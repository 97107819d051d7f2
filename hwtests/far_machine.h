// The second machine of a run, which `--peer` names: an agent there, and one port.
#pragma once

#include "conformance/agent/remote/switchboard.h"
#include "hwtests/mad_device.h"
#include "hwtests/software.h"

namespace ibconform::hardware {

// Its calls throw std::runtime_error, with one line, if the peer is lost or cannot be used.
class FarMachine {
 public:
  explicit FarMachine(const std::string& command);

  // As it is now. It must be an Active port of InfiniBand.
  LocalPort Port() const;
  std::unique_ptr<MadDevice> OpenMadDevice(const LocalPort& port) const;

  // Its device, kernel, modules and libraries, under names that start with "peer".
  const Facts& facts() const { return facts_; }
  bool has_cm() const { return has_cm_; }
  const remote::Switchboard& switchboard() const { return switchboard_; }

  // Such as "the peer was lost: its command has ended".
  std::optional<std::string> loss() const;
  // For a line to it that has ended or failed, with the line's own reason.
  [[noreturn]] void ThrowLoss(const std::string& reason) const;

 private:
  remote::Switchboard switchboard_;
  Facts facts_;
  bool has_cm_ = false;
};

}  // namespace ibconform::hardware
