#include "conformance/targets/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <fstream>
#include <sstream>

namespace ibconform::targets {
namespace {

namespace fs = std::filesystem;

// Runs in the child. Returns only if it fails, with errno set.
void Become(const Command& command, pid_t parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) return;
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  signal(SIGPIPE, SIG_DFL);
  if (!command.log.empty()) {
    setpgid(0, 0);
    const int log = open(command.log.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
    if (log < 0) return;
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
  }
  for (const int descriptor : command.inherited) fcntl(descriptor, F_SETFD, 0);
  for (const auto& [name, value] : command.environment) setenv(name.c_str(), value.c_str(), 1);
  std::vector<char*> arguments;
  arguments.reserve(command.arguments.size() + 1);
  for (const std::string& argument : command.arguments)
    arguments.push_back(const_cast<char*>(argument.c_str()));
  arguments.push_back(nullptr);
  execvp(arguments[0], arguments.data());
}

}  // namespace

pid_t Spawn(const Command& command) {
  std::array<int, 2> ends{};
  OrThrow(pipe2(ends.data(), O_CLOEXEC), "pipe");
  const Descriptor errors(ends[0]);
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child == 0) {
    Become(command, parent);
    const int error = errno;
    _exit(write(ends[1], &error, sizeof error) < 0 ? 126 : 127);
  }
  close(ends[1]);
  OrThrow(child, "fork");
  int error = 0;
  if (TEMP_FAILURE_RETRY(read(errors.get(), &error, sizeof error)) <= 0) return child;
  waitpid(child, nullptr, 0);
  throw std::system_error(error, std::generic_category(), "cannot run " + command.arguments[0]);
}

std::pair<Descriptor, Descriptor> SocketPair() {
  std::array<int, 2> ends{};
  OrThrow(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

std::string OutputOf(const std::vector<std::string>& arguments) {
  const Descriptor output(OrThrow(memfd_create("output", MFD_CLOEXEC), "memfd_create"));
  const std::string path = fmt::format("/proc/self/fd/{}", output.get());
  TEMP_FAILURE_RETRY(waitpid(Spawn({.arguments = arguments, .log = path}), nullptr, 0));
  return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
}

Process::Process(const Command& command, fabric::Scheduler& scheduler)
    : scheduler_(scheduler),
      in_background_(!command.log.empty()),
      id_(Spawn(command)),
      ended_(static_cast<int>(OrThrow(syscall(SYS_pidfd_open, id_, 0), "pidfd_open"))) {
  scheduler.Watch(ended_.get(), [this] { Reap(); });
}

Process::~Process() {
  if (status_) return;
  Signal(SIGKILL);
  Reap();
}

void Process::Signal(int signal) const {
  if (!status_) kill(in_background_ ? -id_ : id_, signal);
}

void Process::Reap() {
  scheduler_.Unwatch(ended_.get());
  // Its id is still ours, so this reaches only its children.
  if (in_background_) kill(-id_, SIGKILL);
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(id_, &status, 0));
  status_ = status;
}

std::string DescribeEnding(int wait_status) {
  if (WIFEXITED(wait_status)) return fmt::format("exited with status {}", WEXITSTATUS(wait_status));
  const int signal = WTERMSIG(wait_status);
  const char* name = sigabbrev_np(signal);
  return fmt::format("{} SIG{}",
                     signal == SIGKILL || signal == SIGTERM ? "was ended by" : "crashed with",
                     name ? name : std::to_string(signal));
}

bool IsRunnable(pid_t process) {
  std::error_code error;
  for (fs::directory_iterator task(fmt::format("/proc/{}/task", process), error);
       !error && task != end(task); task.increment(error)) {
    std::string stat;
    std::getline(std::ifstream(task->path() / "stat"), stat);
    const size_t state = stat.rfind(") ");
    if (state != std::string::npos && (stat[state + 2] == 'R' || stat[state + 2] == 'D'))
      return true;
  }
  return false;
}

}  // namespace ibconform::targets
