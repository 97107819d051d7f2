// Lets a command notice signals and end in good order, leaving no process behind.
#pragma once

#include <chrono>
#include <optional>

#include "conformance/os/descriptor.h"

namespace ibconform::os {

// From its construction on, SIGINT, SIGTERM, SIGHUP and SIGCHLD wait here, SIGPIPE is ignored, and
// this process adopts its orphaned descendants.
class Signals {
 public:
  Signals();
  // Ends every child process that is left.
  ~Signals();

  int descriptor() const { return descriptor_.get(); }
  // Waits for any of them, for at most this long.
  void Wait(std::chrono::milliseconds limit) const;
  // The first signal that asked us to stop, if one has come.
  std::optional<int> StopRequest();
  // Ctrl-C is then for another program on our terminal.
  void IgnoreInterrupts() { heeds_interrupts_ = false; }

 private:
  Descriptor descriptor_;
  std::optional<int> stop_request_;
  bool heeds_interrupts_ = true;
};

}  // namespace ibconform::os
