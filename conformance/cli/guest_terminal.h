// A command in a Linux guest, with our own input and output.
#pragma once

#include <termios.h>

#include "conformance/agent/remote/remote_command.h"

namespace ibconform::cli {

class GuestTerminal {
 public:
  // With no command, a shell. That gets a terminal if we have one, and all keys with it.
  GuestTerminal(remote::AgentLink& guest, const std::vector<std::string>& command);
  GuestTerminal(const GuestTerminal&) = delete;
  GuestTerminal& operator=(const GuestTerminal&) = delete;
  ~GuestTerminal();

  const std::optional<os::Ending>& ending() const { return command_.ending(); }

 private:
  void PassInputOn();

  fabric::Scheduler& scheduler_;
  bool interactive_;
  termios saved_{};
  remote::RemoteCommand command_;
  fabric::Timer input_timer_;
};

}  // namespace ibconform::cli
