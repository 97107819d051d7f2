#include "conformance/targets/bridge/rdma_hosts.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <fstream>

#include "conformance/targets/bridge/rdma_cm/cm_device.h"
#include "conformance/targets/bridge/verbs/verbs_device.h"

namespace ibconform::bridge {
namespace {

constexpr unsigned kMostMistakes = 20;
constexpr Duration kMostLag = 10ms;

std::string NameOfProcess(pid_t process) {
  std::string name;
  std::getline(std::ifstream(fmt::format("/proc/{}/comm", process)), name);
  return name;
}

// Each open device takes about six of ours. The command is running by now, and keeps its own limit.
void AllowMostDescriptors() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) < 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

// One lost peer can fail thousands of QPs.
Explain Explainer(const fabric::Node& node, pid_t process, const Explain& tell) {
  const std::string name = NameOfProcess(process);
  // Our own tests make their mistakes on purpose, and judge what comes of them.
  if (name == "ibconform" || name == "ibconform-agent") return [](const std::string&) {};
  const std::string who = fmt::format("{} (pid {}) on {}", name, process, node.description());
  return [who, tell, count = std::make_shared<uint64_t>()](const std::string& mistake) {
    if (++*count <= kMostMistakes) tell(fmt::format("{}: {}", who, mistake));
    if (*count == kMostMistakes + 1) tell(who + ": its further errors are not explained");
  };
}

}  // namespace

RdmaHosts::RdmaHosts(targets::PortStacks& stacks)
    : stacks_(stacks),
      scheduler_(stacks.fabric().scheduler()),
      wall_offset_(std::chrono::steady_clock::now() - scheduler_.now()),
      caught_up_(scheduler_, [this] {
        for (const int socket : std::exchange(held_back_, {})) {
          Watch(socket);
          if (!devices_.at(socket).device->Serve(socket)) Close(socket);
        }
      }) {}

RdmaHosts::~RdmaHosts() {
  while (!devices_.empty()) Close(devices_.begin()->first);
}

const IpAddresses& RdmaHosts::addresses() {
  return addresses_ ? *addresses_ : addresses_.emplace(stacks_.fabric());
}

Descriptor RdmaHosts::Open(FileKind kind, fabric::Node& node, Descriptor socket, pid_t process,
                           const Explain& tell) {
  if (devices_.empty()) AllowMostDescriptors();
  Adapter& adapter = adapters_.At(node);
  const Explain explain = Explainer(node, process, tell);
  std::unique_ptr<CharacterDevice> device;
  if (kind == FileKind::kVerbsDevice) {
    device = std::make_unique<VerbsDevice>(adapter, explain);
  } else {
    CmHost& host = cm_hosts_.try_emplace(node.index(), stacks_, addresses(), adapter).first->second;
    device = std::make_unique<CmDevice>(host, scheduler_, explain);
  }
  Descriptor for_program = device->TakeDescriptor();
  const int fd = OrThrow(socket.get(), "dup");
  Watch(fd);
  devices_.emplace(fd, OpenDevice{std::move(socket), std::move(device)});
  return for_program;
}

void RdmaHosts::Watch(int socket) {
  scheduler_.Watch(socket, [this, socket] { Serve(socket); });
}

// While packets are in flight, the fabric's clock moves only by their flight times. A program that
// always has more to send would stop it, and with it scripts, SMs and timeouts. So such a program
// waits until the fabric has run dry, and its clock has caught up.
void RdmaHosts::Serve(int socket) {
  const Instant wall = std::chrono::steady_clock::now() - wall_offset_;
  if (wall - scheduler_.now() > kMostLag) {
    scheduler_.Unwatch(socket);
    if (held_back_.empty()) caught_up_.Set(wall);
    held_back_.push_back(socket);
  } else if (!devices_.at(socket).device->Serve(socket)) {
    Close(socket);
  }
}

void RdmaHosts::Close(int socket) {
  scheduler_.Unwatch(socket);
  devices_.erase(socket);
}

}  // namespace ibconform::bridge
