#include "conformance/os/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <fstream>

#include "conformance/os/activity.h"
#include "conformance/os/keeper/protocol.h"
#include "conformance/os/programs.h"
#include "conformance/os/reap.h"

namespace ibconform::os {
namespace {

namespace fs = std::filesystem;

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    OrThrow(pipe2(ends.data(), O_CLOEXEC), "pipe");
    reader = Descriptor(ends[0]);
    writer = Descriptor(ends[1]);
  }

  Descriptor reader;
  Descriptor writer;
};

std::vector<char*> ArgumentVector(const std::vector<std::string>& arguments) {
  std::vector<char*> pointers;
  for (const std::string& argument : arguments)
    pointers.push_back(const_cast<char*>(argument.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

void SetSignalMask(int (*fill)(sigset_t*)) {
  sigset_t set;
  fill(&set);
  sigprocmask(SIG_SETMASK, &set, nullptr);
}

// `output` is -1 for a program that shares our terminal.
void BecomeProgram(const Command& command, int output) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (output >= 0) {
    setpgid(0, 0);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
  }
  View view = command.view;
  view.in_reach.emplace_back(command.arguments[0]);
  Isolate(view);
  for (const int descriptor : command.inherited) fcntl(descriptor, F_SETFD, 0);
  for (const auto& [name, value] : command.environment)
    value.empty() ? unsetenv(name.c_str()) : setenv(name.c_str(), value.c_str(), 1);
  signal(SIGPIPE, SIG_DFL);
  SetSignalMask(sigemptyset);
  OrThrow(execvp(command.arguments[0].c_str(), ArgumentVector(command.arguments).data()),
          ("cannot run " + command.arguments[0]).c_str());
}

// Starts the program, and then becomes its keeper. Both halves throw if they fail.
void BecomeKeeper(const Command& command, pid_t owner, int socket) {
  SetSignalMask(sigfillset);
  signal(SIGCHLD, SIG_DFL);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  std::optional<Pipe> output;
  int log = -1;
  if (!command.log.empty()) {
    log = OrThrow(open(command.log.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644),
                  ("cannot write " + command.log.string()).c_str());
    fcntl(output.emplace().reader.get(), F_SETFL, O_NONBLOCK);
  }
  const pid_t program = OrThrow(fork(), "fork");
  if (program == 0) BecomeProgram(command, output ? output->writer.get() : -1);

  setpgid(0, 0);  // It must survive a signal to its owner's whole group.
  send(socket, &program, sizeof program, MSG_NOSIGNAL);
  const int reader = output ? output->reader.get() : -1;
  for (const int descriptor : {socket, reader, log}) fcntl(descriptor, F_SETFD, 0);
  std::vector<std::string> arguments(keeper::kArgumentCount, "keeper");
  arguments[keeper::kProgram] = std::to_string(program);
  arguments[keeper::kOwner] = std::to_string(owner);
  arguments[keeper::kSocket] = std::to_string(socket);
  arguments[keeper::kOutput] = std::to_string(reader);
  arguments[keeper::kLog] = std::to_string(log);
  arguments[keeper::kFolder] = command.folder;
  const fs::path path = OwnLibrary("keeper");
  unsetenv("LD_PRELOAD");
  OrThrow(execv(path.c_str(), ArgumentVector(arguments).data()), path.c_str());
}

std::string ReadToEnd(const Descriptor& input) {
  std::string text;
  std::array<char, 4096> block;
  for (ssize_t size = 0;
       (size = TEMP_FAILURE_RETRY(read(input.get(), block.data(), block.size()))) > 0;)
    text.append(block.data(), size);
  return text;
}

}  // namespace

Process::Process(const Command& command) {
  RequireIsolation();
  auto [ours, keepers] = SocketPair(SOCK_SEQPACKET);
  socket_ = std::move(ours);
  Pipe complaints;
  const pid_t owner = getpid();
  keeper_ = OrThrow(fork(), "fork");
  if (keeper_ == 0) {
    try {
      BecomeKeeper(command, owner, keepers.get());
    } catch (const std::exception& error) {
      dprintf(complaints.writer.get(), "%s", error.what());
    }
    _exit(127);
  }
  // Someone else may reap the keeper, and its id may be another's after that.
  keeper_handle_ = Descriptor(static_cast<int>(syscall(SYS_pidfd_open, keeper_, 0)));
  complaints.writer = Descriptor();
  if (const std::string complaint = ReadToEnd(complaints.reader); !complaint.empty()) {
    Reap(keeper_handle_);
    throw std::runtime_error(complaint);
  }
  recv(socket_.get(), &id_, sizeof id_, MSG_DONTWAIT);
}

Process::~Process() {
  shutdown(socket_.get(), SHUT_WR);
  Wait();
  Reap(keeper_handle_);
}

bool Process::IsBusy() const { return !ending_ && (IsRunnable(id_) || IsRunnable(keeper_)); }

void Process::Signal(int signal) const {
  send(socket_.get(), &signal, sizeof signal, MSG_NOSIGNAL);
}

// The status stays in the socket, for others who share it.
Ending Process::Wait() {
  if (unwatch_) std::exchange(unwatch_, nullptr)();
  if (ending_) return *ending_;
  int status = SIGKILL;  // A keeper that is killed takes its program with it.
  // ECONNRESET comes once, if the keeper has ended with a signal unread.
  while (recv(socket_.get(), &status, sizeof status, MSG_PEEK) < 0 &&
         (errno == EINTR || errno == ECONNRESET))
    continue;
  return ending_.emplace(status);
}

std::pair<Descriptor, Descriptor> SocketPair(int type) {
  std::array<int, 2> ends{};
  OrThrow(socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

std::string OutputOf(const std::vector<std::string>& arguments) {
  const Descriptor output(OrThrow(memfd_create("output", MFD_CLOEXEC), "memfd_create"));
  Process({.arguments = arguments, .log = fmt::format("/proc/self/fd/{}", output.get())}).Wait();
  return ReadToEnd(output);
}

}  // namespace ibconform::os
