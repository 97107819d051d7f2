#include "conformance/cli/signals.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace ibconform::cli {
namespace {

pid_t ParentOf(const std::filesystem::path& process) {
  std::string stat;
  std::getline(std::ifstream(process / "stat"), stat);
  std::istringstream fields(stat.substr(stat.rfind(')') + 1));
  char state = 0;
  pid_t parent = 0;
  fields >> state >> parent;
  return parent;
}

std::vector<pid_t> Children() {
  std::vector<pid_t> children;
  if (std::ifstream list("/proc/thread-self/children"); list) {
    for (pid_t child = 0; list >> child;) children.push_back(child);
    return children;
  }
  // Not every kernel has that list.
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const std::string name = entry.path().filename();
    if (std::isdigit(name[0]) && ParentOf(entry.path()) == getpid())
      children.push_back(std::stoi(name));
  }
  return children;
}

}  // namespace

Signals::Signals() {
  sigset_t set;
  sigemptyset(&set);
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGCHLD}) sigaddset(&set, number);
  struct sigaction hangup{};
  if (sigaction(SIGHUP, nullptr, &hangup) == 0 && hangup.sa_handler == SIG_IGN)
    sigdelset(&set, SIGHUP);  // Under nohup.
  sigprocmask(SIG_BLOCK, &set, nullptr);
  signal(SIGCHLD, SIG_DFL);
  signal(SIGPIPE, SIG_IGN);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  descriptor_ = Descriptor(OrThrow(signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC), "signalfd"));
}

Signals::~Signals() { EndChildrenExcept({}); }

void Signals::Wait(Duration limit) const {
  pollfd ready{.fd = descriptor(), .events = POLLIN};
  poll(
      &ready, 1,
      static_cast<int>(std::max(0ms, std::chrono::ceil<std::chrono::milliseconds>(limit)).count()));
}

std::optional<int> Signals::StopRequest() {
  signalfd_siginfo info{};
  while (read(descriptor(), &info, sizeof info) == sizeof info) {
    if (info.ssi_signo != SIGCHLD && !stop_request_)
      stop_request_ = static_cast<int>(info.ssi_signo);
  }
  return stop_request_;
}

// When a child dies its own children become ours, so this goes on until none is left.
void EndChildrenExcept(const std::set<pid_t>& spared) {
  for (bool found = true; found;) {
    found = false;
    for (const pid_t child : Children()) {
      if (spared.contains(child) || kill(child, SIGKILL) < 0) continue;
      waitpid(child, nullptr, 0);
      found = true;
    }
  }
}

}  // namespace ibconform::cli
