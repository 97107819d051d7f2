#include "conformance/os/signals.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>

#include <csignal>

#include "conformance/os/children.h"

namespace ibconform::os {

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

void Signals::Wait(std::chrono::milliseconds limit) const {
  pollfd ready{.fd = descriptor(), .events = POLLIN};
  poll(&ready, 1, static_cast<int>(limit.count()));
}

std::optional<int> Signals::StopRequest() {
  signalfd_siginfo info{};
  while (read(descriptor(), &info, sizeof info) == sizeof info) {
    if (info.ssi_signo != SIGCHLD && (info.ssi_signo != SIGINT || heeds_interrupts_) &&
        !stop_request_)
      stop_request_ = static_cast<int>(info.ssi_signo);
  }
  return stop_request_;
}

}  // namespace ibconform::os
