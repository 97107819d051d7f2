// A command in the guest, whose input and output are the tester's.
#include <fcntl.h>
#include <pty.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <utmp.h>

#include <csignal>
#include <cstdio>

#include "conformance/agent/server/session.h"
#include "conformance/os/descriptor.h"

namespace ibconform::agent {
namespace {

using Standard = std::array<Descriptor, 3>;

// `words` are the folder and then the command.
[[noreturn]] void Execute(std::vector<std::string>& words) {
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  signal(SIGPIPE, SIG_DFL);
  if (chdir(arguments[0]) < 0) {
    std::perror(arguments[0]);
    _exit(127);
  }
  execvp(arguments[1], &arguments[1]);
  std::perror(arguments[1]);
  _exit(127);
}

class Command : public Session {
 public:
  Command(const Message& request, Outlet outlet) : outlet_(outlet) {
    const auto terminal = request.Head<Terminal>();
    std::vector<std::string> words = WordsIn(request.After<Terminal>());
    if (words.size() < 2) throw ProtocolError("there is no command");
    const Standard theirs = terminal.rows ? OpenTerminal(terminal) : OpenPipes();
    id_ = OrThrow(fork(), "fork");
    if (id_ == 0) {
      terminal.rows ? login_tty(dup(theirs[0].get())) : setsid();
      for (int i = 0; i < 3; ++i) dup2(theirs.at(i).get(), i);
      close_range(3, ~0U, 0);
      Execute(words);
    }
    ended_ = Descriptor(static_cast<int>(OrThrow(syscall(SYS_pidfd_open, id_, 0), "pidfd_open")));
    for (const Descriptor& end : ours_) fcntl(end.get(), F_SETFL, O_NONBLOCK);
  }

  ~Command() override {
    kill(-id_, SIGKILL);
    if (ended_) kill(id_, SIGKILL);
    while (waitpid(-id_, nullptr, 0) > 0) {
    }
  }

  Bytes Handle(const Message& request) override {
    input_.Append(request.body);
    input_is_over_ = request.body.empty();
    return {};
  }

  std::vector<pollfd> Awaited() const override {
    const bool feeding = input_is_over_ || !input_.bytes().empty();
    return {{feeding ? ours_[0].get() : -1, POLLOUT},
            {ours_[1].get(), POLLIN},
            {ours_[2].get(), POLLIN},
            {ended_.get(), POLLIN}};
  }

  void OnReady(int descriptor) override {
    if (descriptor == ours_[0].get()) Feed();
    for (const int stream : {1, 2}) {
      if (descriptor == ours_.at(stream).get()) Relay(stream);
    }
    if (descriptor == ended_.get()) Reap();
  }

 private:
  Standard OpenPipes() {
    Standard theirs;
    for (size_t i = 0; i < theirs.size(); ++i) {
      std::array<int, 2> ends{};
      OrThrow(pipe(ends.data()), "pipe");
      theirs.at(i) = Descriptor(ends[i == 0 ? 0 : 1]);
      ours_.at(i) = Descriptor(ends[i == 0 ? 1 : 0]);
    }
    return theirs;
  }

  Standard OpenTerminal(Terminal terminal) {
    const winsize size{.ws_row = terminal.rows, .ws_col = terminal.columns};
    int master = -1;
    int slave = -1;
    OrThrow(openpty(&master, &slave, nullptr, nullptr, &size), "openpty");
    ours_ = {Descriptor(master), Descriptor(dup(master)), Descriptor()};
    return {Descriptor(slave), Descriptor(dup(slave)), Descriptor(dup(slave))};
  }

  void Feed() {
    const ssize_t taken = write(ours_[0].get(), input_.bytes().data(), input_.bytes().size());
    if (taken > 0) input_.Drop(taken);
    if ((taken < 0 && errno != EAGAIN) || (input_is_over_ && input_.bytes().empty()))
      ours_[0] = Descriptor();
  }

  // Returns whether there was anything.
  bool Relay(int stream) {
    std::array<uint8_t, 16384> buffer;
    const ssize_t size = read(ours_.at(stream).get(), buffer.data(), buffer.size());
    if (size == 0 || (size < 0 && errno != EAGAIN)) ours_.at(stream) = Descriptor();
    if (size <= 0) return false;
    outlet_.Tell(
        Message{.kind = Kind::kOutput, .value = stream}.AddBytes(ByteView(buffer).first(size)));
    return true;
  }

  void Reap() {
    int status = 0;
    waitpid(id_, &status, 0);
    ended_ = Descriptor();
    while (Relay(1) || Relay(2)) {
    }
    outlet_.Tell({.kind = Kind::kExit, .value = status});
  }

  Outlet outlet_;
  Standard ours_;
  pid_t id_;
  Descriptor ended_;
  ByteQueue input_;
  bool input_is_over_ = false;
};

}  // namespace

std::unique_ptr<Session> RunCommand(const Message& request, Outlet outlet) {
  return std::make_unique<Command>(request, outlet);
}

}  // namespace ibconform::agent
