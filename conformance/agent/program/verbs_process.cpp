#include "conformance/agent/program/verbs_process.h"

#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>

#include "conformance/agent/ibverbs/ibverbs_device.h"
#include "conformance/agent/server/agent.h"
#include "conformance/os/descriptor.h"
#include "conformance/os/ending.h"

namespace ibconform::agent {
namespace {

std::unique_ptr<Session> OpenDevice(const Message& request, Outlet /*outlet*/) {
  const std::string name = WordsIn(request.body).at(0);
  std::unique_ptr<verbs::Device> device = ibverbs::OpenIbverbsDevice(name, [] {});
  if (!device) throw std::system_error(ENODEV, std::generic_category(), "libibverbs: " + name);
  return ServeVerbs(std::move(device));
}

[[noreturn]] void ServeAsChild(int socket) try {
  dup2(socket, STDIN_FILENO);
  // One by one, since on a simulated host only that makes the bridge forget what each has been.
  std::vector<int> inherited;
  for (const std::filesystem::path& entry : std::filesystem::directory_iterator("/proc/self/fd"))
    inherited.push_back(std::stoi(entry.filename()));
  for (const int descriptor : inherited) {
    if (descriptor > STDERR_FILENO) close(descriptor);
  }
  Agent(OpenDevice).Serve(STDIN_FILENO, STDIN_FILENO);
  _exit(0);
} catch (const std::exception&) {
  _exit(2);
}

class VerbsProcess : public Session {
 public:
  VerbsProcess() {
    std::array<int, 2> ends{};
    OrThrow(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
    socket_ = Descriptor(ends[0]);
    const Descriptor theirs(ends[1]);
    id_ = OrThrow(fork(), "fork");
    if (id_ == 0) ServeAsChild(theirs.get());
  }
  ~VerbsProcess() override {
    if (ending_) return;
    kill(id_, SIGKILL);
    waitpid(id_, nullptr, 0);
  }

  // No verb waits for the fabric, so this may wait for the verb.
  Bytes Handle(const Message& request) override {
    Stream outbox;
    outbox.Put(request);
    send(socket_.get(), outbox.bytes().data(), outbox.bytes().size(), MSG_NOSIGNAL);
    Message reply = AwaitReply();
    if (reply.value == 0) return std::move(reply.body);
    throw Refused(reply.value, WordsIn(reply.body).at(0));
  }

 private:
  Message AwaitReply() {
    for (Stream inbox;;) {
      if (std::optional<Message> reply = inbox.Take()) return std::move(*reply);
      const ssize_t size = read(socket_.get(), buffer_.data(), buffer_.size());
      if (size <= 0) ThrowEnding();
      inbox.Append(ByteView(buffer_).first(size));
    }
  }

  [[noreturn]] void ThrowEnding() {
    if (int status = 0; !ending_ && waitpid(id_, &status, 0) > 0) ending_.emplace(status);
    throw Refused(kVerbsHaveEnded, "the process that used the verbs " + ending_.value().text());
  }

  Descriptor socket_;
  pid_t id_;
  std::optional<os::Ending> ending_;
  Bytes buffer_ = Bytes(65536);
};

}  // namespace

std::unique_ptr<Session> OpenVerbsInOwnProcess(const Message& request) {
  auto process = std::make_unique<VerbsProcess>();
  process->Handle(request);
  return process;
}

}  // namespace ibconform::agent
