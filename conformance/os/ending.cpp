#include "conformance/os/ending.h"

#include <sys/wait.h>

#include <csignal>
#include <cstring>

namespace ibconform::os {

bool Ending::is_violent() const {
  return WIFSIGNALED(wait_status_) && WTERMSIG(wait_status_) != SIGTERM;
}

int Ending::shell_status() const {
  return WIFEXITED(wait_status_) ? WEXITSTATUS(wait_status_) : 128 + WTERMSIG(wait_status_);
}

std::string Ending::text() const {
  if (WIFEXITED(wait_status_)) return "exited with status " + std::to_string(shell_status());
  const int signal = WTERMSIG(wait_status_);
  const char* name = sigabbrev_np(signal);
  return (signal == SIGKILL || signal == SIGTERM ? "was ended by SIG" : "crashed with SIG") +
         (name ? name : std::to_string(signal));
}

}  // namespace ibconform::os
