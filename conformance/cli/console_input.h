// Types standard input, or a pipe, into a fabric's console, without holding the fabric up.
#pragma once

#include <unistd.h>

#include <string>

#include "conformance/fabric/console/console.h"

namespace ibconform::cli {

class ConsoleInput {
 public:
  ConsoleInput(fabric::Console& console, fabric::Scheduler& scheduler, int input = STDIN_FILENO);
  ~ConsoleInput();

  bool ended() const { return ended_; }

 private:
  void Read();

  fabric::Console& console_;
  fabric::Scheduler& scheduler_;
  int input_;
  std::string unfinished_;
  bool ended_ = false;
};

}  // namespace ibconform::cli
