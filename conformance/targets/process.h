// A child process that never outlives us.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "conformance/fabric/scheduler.h"
#include "conformance/targets/bridge/descriptor.h"

namespace ibconform::targets {

struct Command {
  std::vector<std::string> arguments;                // The first is the program's path.
  std::map<std::string, std::string> environment{};  // Added to ours.
  // If set, the process runs in the background: it has a process group of its own, no input, and
  // this file for its output. Otherwise it shares our terminal.
  std::filesystem::path log{};
  std::vector<int> inherited{};  // Descriptors that it keeps, under the same numbers.
};

// For a process that is not tied to one fabric. The caller must end it and reap it.
pid_t Spawn(const Command& command);
std::pair<Descriptor, Descriptor> SocketPair();
// Runs a program to its end, and returns what it printed.
std::string OutputOf(const std::vector<std::string>& arguments);

class Process {
 public:
  // Throws std::system_error if the program cannot be run.
  Process(const Command& command, fabric::Scheduler& scheduler);
  ~Process();

  pid_t id() const { return id_; }
  // As from waitpid, once the scheduler has seen it end.
  const std::optional<int>& status() const { return status_; }
  // A background process's whole group gets it.
  void Signal(int signal) const;

 private:
  void Reap();

  fabric::Scheduler& scheduler_;
  bool in_background_;
  pid_t id_;
  Descriptor ended_;
  std::optional<int> status_;
};

// Such as "exited with status 1" or "crashed with SIGSEGV".
std::string DescribeEnding(int wait_status);

// Whether any thread of the process is running or ready to run.
bool IsRunnable(pid_t process);

}  // namespace ibconform::targets
