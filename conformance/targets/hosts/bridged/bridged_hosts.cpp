#include "conformance/targets/hosts/bridged/bridged_hosts.h"

#include "conformance/agent/remote/remote_mads.h"
#include "conformance/agent/remote/socket_link.h"
#include "conformance/os/programs.h"
#include "conformance/targets/bridge/bridge.h"

namespace ibconform::targets {
namespace {

class BridgedStack : public harness::HostStack {
 public:
  BridgedStack(const TestSite& site, bridge::Bridge& bridge) : site_(site), bridge_(bridge) {}

  std::unique_ptr<harness::MadAgent> OpenAgent(fabric::Port& port,
                                               const harness::AgentPlan& plan) override {
    if (!link_) StartAgentOn(port);
    return remote::OpenMadAgent(*link_, port, plan);
  }

  bool IsBusy() const override { return link_ && !link_->loss() && process_->IsBusy(); }
  std::optional<std::string> Finish() override { return link_ ? link_->loss() : std::nullopt; }

 private:
  void StartAgentOn(fabric::Port& port) {
    auto [ours, theirs] = os::SocketPair();
    const os::Command agent{
        .arguments = {os::FindProgram("ibconform-agent"), std::to_string(theirs.get())},
        .log = site_.log(),
        .inherited = {theirs.get()}};
    process_.emplace(bridge_.Attach(agent, port, site_.scratch / "agent"),
                     site_.fabric.scheduler());
    link_.emplace(site_.fabric.scheduler(), std::move(ours));
  }

  const TestSite& site_;
  bridge::Bridge& bridge_;
  std::optional<os::Process> process_;
  std::optional<remote::SocketLink> link_;
};

class BridgedHostProvider : public HostProvider {
 public:
  std::string Name() const override { return "reference:bridge"; }
  bool Tests(spec::Role role) const override { return role == spec::Role::kMadLayer; }
  bool Has(harness::Ability ability) const override {
    return ability != harness::Ability::kVirtualTime && HostProvider::Has(ability);
  }
  // The MAD layer does, below the agent.
  bool RunsInProcess() const override { return true; }

  Installer SetUp(const TestSite& site) const override {
    const auto bridge = std::make_shared<bridge::Bridge>(
        site.stacks, site.fabric.node(0).first_end_port(), site.scratch);
    return [&site, bridge](fabric::Node& /*node*/) {
      return std::make_unique<BridgedStack>(site, *bridge);
    };
  }
};

}  // namespace

std::unique_ptr<HostProvider> BridgedHosts() { return std::make_unique<BridgedHostProvider>(); }

}  // namespace ibconform::targets
