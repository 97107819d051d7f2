#include "conformance/agent/program/guest.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "conformance/agent/mailbox.h"
#include "conformance/os/descriptor.h"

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

// The guest's clock runs on while a page comes from the host, and while another process computes.
// Neither may keep the agent from ending its turn.
void BecomePunctual() {
  OrThrow(mlockall(MCL_CURRENT), "mlockall");
  const sched_param priority{.sched_priority = 1};
  OrThrow(sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &priority), "sched_setscheduler");
}

}  // namespace

void BindDriver() { TellDriver("bind"); }

// The kernel first gets time to end what was closed. What its CM remembers of past connections
// outlives the adapter, and would make the next test's look stale. Idle time costs nothing.
void UnbindDriver() {
  sleep(kLongestTimeWait / 1s);
  TellDriver("unbind");
  for (const char* module : {"ib_ipoib", "rdma_rxe", "dummy"})
    syscall(SYS_delete_module, module, O_NONBLOCK);
}

void TakeTurns(Agent& agent) {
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

}  // namespace ibconform::agent
