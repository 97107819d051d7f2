// The one way to start a program. It runs isolated from this machine's RDMA devices and subnet
// manager, and neither it nor anything that it starts outlives us.
#pragma once

#include <sys/socket.h>
#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "conformance/os/descriptor.h"
#include "conformance/os/ending.h"
#include "conformance/os/isolation.h"

namespace ibconform::os {

struct Command {
  std::vector<std::string> arguments;                // The first is the program's path.
  std::map<std::string, std::string> environment{};  // Added to ours. An empty value removes one.
  // If set, the process runs in the background: it has a process group of its own and no input,
  // and the start and end of its output go to this file. Otherwise it shares our terminal.
  std::filesystem::path log{};
  std::vector<int> inherited{};  // Descriptors that it keeps, under the same numbers.
  View view{};
  // A temporary folder in which it may write logs. No file there grows without bound.
  std::filesystem::path folder{};
};

class Process {
 public:
  // Throws std::runtime_error if the program cannot be run, or not safely.
  explicit Process(const Command& command);
  // The same, and the event loop calls Wait when the program has ended.
  template <class Loop>
  Process(const Command& command, Loop& loop) : Process(command) {
    loop.Watch(socket_.get(), [this] { Wait(); });
    unwatch_ = [&loop, this] { loop.Unwatch(socket_.get()); };
  }
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  // Kills it, with all that it has started.
  ~Process();

  pid_t id() const { return id_; }
  // The child of ours that is its parent.
  pid_t keeper() const { return keeper_; }
  // Whether it is computing, or waits only for its output to be taken.
  bool IsBusy() const;
  // A background process's whole group gets it.
  void Signal(int signal) const;

  // Returns once its log is whole. A fork of ours may wait too.
  Ending Wait();
  // What Wait has returned, if it has.
  const std::optional<Ending>& ending() const { return ending_; }

 private:
  Descriptor socket_;
  pid_t keeper_ = 0;
  Descriptor keeper_handle_;
  pid_t id_ = 0;
  std::function<void()> unwatch_;
  std::optional<Ending> ending_;
};

std::pair<Descriptor, Descriptor> SocketPair(int type = SOCK_STREAM);

// Runs a program to its end, and returns what it printed.
std::string OutputOf(const std::vector<std::string>& arguments);

}  // namespace ibconform::os
