// How a process has ended.
#pragma once

#include <string>

namespace ibconform::os {

class Ending {
 public:
  // From a status as waitpid gives it.
  explicit Ending(int wait_status) : wait_status_(wait_status) {}

  // It has exited with status 0.
  bool is_success() const { return wait_status_ == 0; }
  // A signal has ended it, other than the SIGTERM with which one asks for that.
  bool is_violent() const;
  // As a shell gives it: the exit status, or 128 and the signal.
  int shell_status() const;
  // Such as "exited with status 1" or "crashed with SIGSEGV".
  std::string text() const;

 private:
  int wait_status_;
};

}  // namespace ibconform::os
