// `ibconform-agent` does what a test asks of the upper side of a stack. As a guest's first process
// it takes turns with the tester. Anywhere else it is given the number of a stream socket.
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <csignal>
#include <cstdio>
#include <map>
#include <string>

#include "conformance/os/descriptor.h"
#include "conformance/targets/guest_agent/libraries.h"
#include "conformance/targets/guest_agent/session.h"

namespace ibconform::agent {
namespace {

constexpr Duration kLongestTimeWait = 10s;

std::string PciAddressOf(unsigned slot) { return "0000:00:0" + std::to_string(slot) + ".0"; }

Descriptor OpenInPci(const std::string& path, int mode) {
  return Descriptor(OrThrow(open(("/sys/bus/pci/" + path).c_str(), mode | O_CLOEXEC), "sysfs"));
}

void TellDriver(const std::string& what) {
  const std::string address = PciAddressOf(kAdapterSlot);
  const Descriptor file = OpenInPci("drivers/ib_mthca/" + what, O_WRONLY);
  OrThrow(write(file.get(), address.data(), address.size()), "ib_mthca");
}

// The kernel first gets time to end what was closed. What its CM remembers of past connections
// outlives the adapter, and would make the next test's look stale. Idle time costs nothing.
void RemoveDriver() {
  sleep(kLongestTimeWait / 1s);
  TellDriver("unbind");
  for (const char* module : {"ib_ipoib", "rdma_rxe", "dummy"})
    syscall(SYS_delete_module, module, O_NONBLOCK);
}

class Agent {
 public:
  Stream inbox;
  Stream outbox;

  void HandleRequests() {
    while (const std::optional<Message> request = inbox.Take()) {
      Message reply{.kind = Kind::kReply, .handle = request->handle};
      try {
        reply.body = Handle(*request);
      } catch (const std::system_error& error) {
        reply.value = error.code().value();
      }
      outbox.Put(reply);
    }
  }

  // Serves the sessions that become ready in this time. Returns whether `also` is readable.
  bool Wait(Duration limit, int also = -1) {
    std::vector<pollfd> awaited{{also, POLLIN}};
    std::vector<Session*> owners{nullptr};
    for (const auto& [handle, session] : sessions_) {
      for (const pollfd& entry : session->Awaited()) awaited.push_back(entry);
      owners.resize(awaited.size(), session.get());
    }
    const timespec timeout{limit / 1s, (limit % 1s).count()};
    ppoll(awaited.data(), awaited.size(), &timeout, nullptr);
    for (size_t i = 1; i < awaited.size(); ++i) {
      if (awaited[i].revents) owners[i]->OnReady(awaited[i].fd);
    }
    return awaited[0].revents != 0;
  }

 private:
  Bytes Handle(const Message& request) {
    const Outlet outlet(outbox, request.handle);
    switch (request.kind) {
      case Kind::kBindDriver:
        TellDriver("bind");
        return {};
      case Kind::kUnbindDriver:
        sessions_.clear();
        RemoveDriver();
        return {};
      case Kind::kClose:
        sessions_.erase(request.handle);
        return {};
      case Kind::kRun:
        sessions_.emplace(request.handle, RunCommand(request, outlet));
        return {};
      case Kind::kOpenMads:
        sessions_.emplace(request.handle, OpenMads(request, outlet));
        return {};
      case Kind::kOpenCm:
        sessions_.emplace(request.handle, OpenConnections(outlet));
        return {};
      case Kind::kOpenInterface:
        sessions_.emplace(request.handle, OpenInterface(request, outlet));
        return {};
      default:
        if (!sessions_.contains(request.handle))
          throw std::system_error(EBADF, std::generic_category());
        return sessions_.at(request.handle)->Handle(request);
    }
  }

  std::map<uint32_t, std::unique_ptr<Session>> sessions_;
};

// The guest's clock runs on while a page comes from the host, and while another process computes.
// Neither may keep the agent from ending its turn.
void BecomePunctual() {
  OrThrow(mlockall(MCL_CURRENT), "mlockall");
  const sched_param priority{.sched_priority = 1};
  OrThrow(sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &priority), "sched_setscheduler");
}

[[noreturn]] void TakeTurns(Agent& agent) {
  BecomePunctual();
  const Descriptor bell = OpenInPci("devices/" + PciAddressOf(kAdapterSlot) + "/config", O_WRONLY);
  const Descriptor memory =
      OpenInPci("devices/" + PciAddressOf(kMailboxSlot) + "/resource2", O_RDWR);
  void* const place =
      mmap(nullptr, kMailboxSize, PROT_READ | PROT_WRITE, MAP_SHARED, memory.get(), 0);
  OrThrow(place == MAP_FAILED ? -1 : 0, "mmap");
  Mailbox& mailbox = *static_cast<Mailbox*>(place);
  for (;;) {
    mailbox.to_tester.FillFrom(agent.outbox);
    mailbox.guest_time = std::chrono::steady_clock::now().time_since_epoch();
    OrThrow(pwrite(bell.get(), "ring", 4, kBellOffset), "the bell");
    mailbox.to_agent.EmptyInto(agent.inbox);
    agent.HandleRequests();
    agent.Wait(agent.outbox.bytes().empty() ? mailbox.grant : Duration());
  }
}

void ServeSocket(Agent& agent, int socket) {
  for (std::array<uint8_t, 65536> buffer{};;) {
    if (agent.Wait(1s, socket)) {
      const ssize_t size = read(socket, buffer.data(), buffer.size());
      if (size <= 0) return;
      agent.inbox.PutBytes(ByteView(buffer).first(size));
      agent.HandleRequests();
    }
    for (ByteView rest; !(rest = agent.outbox.bytes()).empty();)
      agent.outbox.Drop(OrThrow(write(socket, rest.data(), rest.size()), "write"));
  }
}

}  // namespace
}  // namespace ibconform::agent

int main(int argc, char** argv) {
  try {
    signal(SIGPIPE, SIG_IGN);
    ibconform::agent::Agent agent;
    if (getpid() == 1 && argc == 1) TakeTurns(agent);
    if (argc > 1 && argv[1] == std::string("--load")) {
      ibconform::agent::ShowMappings({argv + 2, argv + argc});
      return 0;
    }
    if (argc != 2) throw std::runtime_error("this program is started by ibconform");
    ServeSocket(agent, std::stoi(argv[1]));
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "ibconform-agent: %s\n", error.what());
    return 2;
  }
}
