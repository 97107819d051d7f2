#include "conformance/agent/remote/peer.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <csignal>

#include "conformance/os/process.h"
#include "conformance/os/reap.h"

namespace ibconform::remote {
namespace {

constexpr int kMillisecondsToEnd = 10'000;

[[noreturn]] void BecomeCommand(const std::string& command, int socket) {
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  signal(SIGPIPE, SIG_DFL);
  dup2(socket, STDIN_FILENO);
  dup2(socket, STDOUT_FILENO);
  execl("/bin/sh", "sh", "-c", command.c_str(), nullptr);
  _exit(127);
}

}  // namespace

Peer::Peer(const std::string& command) {
  auto [ours, theirs] = os::SocketPair();
  socket_ = std::move(ours);
  id_ = OrThrow(fork(), "fork");
  if (id_ == 0) BecomeCommand(command, theirs.get());
  handle_ = Descriptor(static_cast<int>(syscall(SYS_pidfd_open, id_, 0)));
}

// The runner may have reaped it, and its id may then be another's. So the signal goes by its
// handle.
Peer::~Peer() {
  shutdown(socket_.get(), SHUT_WR);
  pollfd ended{handle_.get(), POLLIN};
  for (const int signal : {SIGTERM, SIGKILL}) {
    if (poll(&ended, 1, kMillisecondsToEnd) == 0)
      syscall(SYS_pidfd_send_signal, handle_.get(), signal, nullptr, 0);
  }
  os::Reap(handle_);
}

Descriptor Peer::Socket() const {
  return Descriptor(OrThrow(fcntl(socket_.get(), F_DUPFD_CLOEXEC, 0), "dup"));
}

}  // namespace ibconform::remote
