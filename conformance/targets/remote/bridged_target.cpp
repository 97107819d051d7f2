#include "conformance/targets/remote/bridged_target.h"

#include <sys/socket.h>

#include "conformance/os/process.h"
#include "conformance/os/programs.h"
#include "conformance/targets/bridge/bridge.h"
#include "conformance/targets/reference.h"
#include "conformance/targets/remote/remote_mads.h"

namespace ibconform::remote {
namespace {

// The agent as a process of this machine.
class LocalAgent : public AgentLink {
 public:
  LocalAgent(fabric::Scheduler& scheduler, bridge::Bridge& bridge, fabric::Port& port,
             const std::filesystem::path& scratch)
      : AgentLink(scheduler) {
    auto [ours, theirs] = os::SocketPair();
    socket_ = std::move(ours);
    const os::Command agent{
        .arguments = {os::FindProgram("ibconform-agent"), std::to_string(theirs.get())},
        .log = scratch / "output.log",
        .inherited = {theirs.get()}};
    process_.emplace(bridge.Attach(agent, port, scratch / "agent"), scheduler);
    Exchange();
  }
  ~LocalAgent() override { scheduler().Unwatch(socket_.get()); }

  bool IsBusy() const { return !loss() && process_->IsBusy(); }

 private:
  void OnPosted() override { Watch(); }

  void Watch() {
    scheduler().Watch(socket_.get(), [this] { Exchange(); }, has_unsent_requests());
  }

  void Exchange() {
    const ByteView unsent = outbox().bytes();
    const ssize_t sent =
        send(socket_.get(), unsent.data(), unsent.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    outbox().Drop(std::max<ssize_t>(sent, 0));
    std::array<uint8_t, 65536> buffer;
    const ssize_t size = recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (size == 0 || (size < 0 && errno != EAGAIN)) {
      Lose("the agent has ended");
      scheduler().Unwatch(socket_.get());
      return;
    }
    inbox().PutBytes(ByteView(buffer).first(std::max<ssize_t>(size, 0)));
    Deliver();
    Watch();
  }

  Descriptor socket_;
  std::optional<os::Process> process_;
};

class BridgedBench : public harness::Bench {
 public:
  BridgedBench(fabric::Fabric& fabric, std::filesystem::path scratch)
      : stations_(fabric),
        bridge_(stations_, fabric.node(0).first_end_port(), scratch),
        scratch_(std::move(scratch)) {}

  std::unique_ptr<harness::RunningSm> StartSm(fabric::Port& port,
                                              const harness::SmSettings& settings) override {
    return targets::StartReferenceSm(stations_.At(port), settings);
  }
  std::unique_ptr<harness::MadAgent> OpenAgent(fabric::Port& port,
                                               const harness::AgentPlan& plan) override {
    if (!agent_) agent_.emplace(stations_.fabric().scheduler(), bridge_, port, scratch_);
    return OpenMadAgent(*agent_, port, plan);
  }

  bool IsBusy() const override { return agent_ && agent_->IsBusy(); }
  std::optional<std::string> Trouble() override { return agent_ ? agent_->loss() : std::nullopt; }

 private:
  targets::Stations stations_;
  bridge::Bridge bridge_;
  std::filesystem::path scratch_;
  std::optional<LocalAgent> agent_;
};

class Bridged : public harness::Target {
 public:
  std::string Name() const override { return "reference:bridge"; }
  bool Tests(spec::Role role) const override { return role == spec::Role::kMadLayer; }
  bool Has(harness::Ability ability) const override {
    return ability != harness::Ability::kVirtualTime;
  }
  bool Takes(std::string_view /*setting*/) const override { return false; }
  std::optional<uint64_t> DefaultSaKey() const override { return 1; }
  bool RunsInProcess() const override { return true; }

  std::unique_ptr<harness::Bench> SetUp(fabric::Fabric& fabric,
                                        const std::filesystem::path& scratch) const override {
    return std::make_unique<BridgedBench>(fabric, scratch);
  }
};

}  // namespace

std::unique_ptr<harness::Target> BridgedTarget() { return std::make_unique<Bridged>(); }

}  // namespace ibconform::remote
