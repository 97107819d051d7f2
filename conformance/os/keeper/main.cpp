// The keeper, which protocol.h describes. It starts with all signals blocked, and as the adopter of
// its orphaned descendants.
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <optional>

#include "conformance/os/children.h"
#include "conformance/os/keeper/bounded_log.h"
#include "conformance/os/keeper/protocol.h"

namespace ibconform::os::keeper {
namespace {

constexpr std::chrono::milliseconds kInspectionInterval{25};

class Keeper {
 public:
  explicit Keeper(char** arguments)
      : program_(std::stoi(arguments[kProgram])),
        parent_(std::stoi(arguments[kOwner])),
        owner_(std::stoi(arguments[kSocket])),
        output_(std::stoi(arguments[kOutput])),
        in_background_(output_ >= 0),
        log_(std::stoi(arguments[kLog])),
        folder_(arguments[kFolder]) {
    sigset_t awaited;
    sigemptyset(&awaited);
    for (const int signal : {SIGCHLD, SIGINT, SIGTERM, SIGHUP}) sigaddset(&awaited, signal);
    signals_ = signalfd(-1, &awaited, SFD_NONBLOCK);
  }

  void Run() {
    for (Reap(); !status_; Reap()) Serve();
    EndChildrenExcept({});
    while (CopyOutput()) continue;
    log_.Finish();
    send(owner_, &*status_, sizeof *status_, MSG_NOSIGNAL);
  }

 private:
  void Serve() {
    std::array<pollfd, 3> events{{{owner_, POLLIN}, {output_, POLLIN}, {signals_, POLLIN}}};
    poll(events.data(), events.size(), folder_.empty() ? -1 : kInspectionInterval.count());
    if (events[0].revents) PassSignalOn();
    if (events[1].revents) CopyOutput();
    const auto now = std::chrono::steady_clock::now();
    if (folder_.empty() || now < next_inspection_) return;
    next_inspection_ = now + kInspectionInterval;
    HollowOutLargeFiles(folder_);
  }

  void PassSignalOn() const {
    int signal = SIGKILL;
    recv(owner_, &signal, sizeof signal, 0);
    if (in_background_) kill(-program_, signal);
    if (!in_background_ || signal == SIGKILL) kill(program_, signal);
  }

  // Returns whether there was any.
  bool CopyOutput() {
    const ssize_t size = read(output_, buffer_.data(), buffer_.size());
    if (size > 0) log_.Append({buffer_.data(), static_cast<size_t>(size)});
    if (size == 0) output_ = -1;
    return size > 0;
  }

  void Reap() {
    // What a program sends to its parent is meant for our owner.
    for (signalfd_siginfo signal{}; read(signals_, &signal, sizeof signal) > 0;) {
      if (signal.ssi_signo != SIGCHLD && getppid() == parent_)
        kill(parent_, static_cast<int>(signal.ssi_signo));
    }
    int status = 0;
    for (pid_t child = 0; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (child == program_) status_ = status;
    }
  }

  pid_t program_;
  pid_t parent_;
  int owner_;
  int output_;
  bool in_background_;
  int signals_;
  BoundedLog log_;
  std::filesystem::path folder_;
  std::chrono::steady_clock::time_point next_inspection_;
  std::optional<int> status_;
  std::array<char, 65536> buffer_;
};

}  // namespace
}  // namespace ibconform::os::keeper

int main(int argc, char** argv) try {
  if (argc != ibconform::os::keeper::kArgumentCount) return 2;
  ibconform::os::keeper::Keeper(argv).Run();
  return 0;
} catch (const std::exception&) {
  return 2;
}
