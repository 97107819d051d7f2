#include "conformance/targets/hosts/reference/reference_hosts.h"

#include "conformance/harness/checks.h"
#include "conformance/harness/infinihost.h"
#include "conformance/spec/requirements/ipoib_plugin.h"
#include "conformance/targets/hosts/ipoib/hosts.h"
#include "conformance/targets/hosts/reference/hosted_agent.h"
#include "conformance/targets/hosts/reference/hosted_cm.h"

namespace ibconform::targets {
namespace {

// The test can go no further without its datapath.
void FailFor(const ipoib::Offence& offence) {
  const bool ended = offence.kind == ipoib::Offence::Kind::kEnded;
  harness::Fail(ended ? harness::Check(req::kPluginKeepsRunning, "the datapath keeps running")
                      : harness::Check(req::kPluginUsesServicesRightly,
                                       "the datapath uses its services rightly"),
                {{.actual = offence.text}});
  harness::StopAfterFailure();
}

class ReferenceStack : public harness::HostStack {
 public:
  ReferenceStack(PortStacks& stacks, fabric::Node& node, const ipoib::Plugin& datapath)
      : stacks_(stacks), node_(node), ipoib_(stacks, datapath, {.on_offence = FailFor}) {}

  std::unique_ptr<harness::MadAgent> OpenAgent(fabric::Port& port,
                                               const harness::AgentPlan& plan) override {
    return OpenAgentOn(stacks_.At(port), plan);
  }
  std::unique_ptr<harness::CmUser> OpenCm(fabric::Port& port) override {
    return OpenCmOn(stacks_.At(port));
  }
  verbs::Device& OpenVerbs() override {
    adapter_ = &stacks_.InfinihostAt(node_);
    return adapter_->verbs();
  }
  harness::IpoibEndpoint& OpenIpoib(fabric::Port& port, const harness::IpoibPlan& plan) override {
    return ipoib_.Open(port, plan);
  }

  std::optional<std::string> Finish() override {
    return adapter_ ? harness::FaultOfDriver(*adapter_) : std::nullopt;
  }

 private:
  PortStacks& stacks_;
  fabric::Node& node_;
  harness::Infinihost* adapter_ = nullptr;
  ipoib::Hosts ipoib_;
};

HostProvider::Installer InstallerOf(const TestSite& site, const ipoib::Plugin& datapath) {
  return [&site, datapath](fabric::Node& node) {
    return std::make_unique<ReferenceStack>(site.stacks, node, datapath);
  };
}

class ReferenceHostProvider : public HostProvider {
 public:
  ReferenceHostProvider(Use use, ChannelKind channel)
      : is_judged_(use == Use::kUnderTest), channel_(channel) {}

  std::string Name() const override {
    if (!is_judged_) return "";
    return channel_ == ChannelKind::kMthca ? "reference:mthca" : "reference";
  }
  bool Tests(spec::Role role) const override { return is_judged_ && !spec::IsOfManager(role); }
  bool RunsInProcess() const override { return true; }
  Installer SetUp(const TestSite& site) const override { return InstallerOf(site, {}); }

 private:
  bool is_judged_;
  ChannelKind channel_;
};

// Only workers load the library, each for one test.
class PluginHostProvider : public HostProvider {
 public:
  explicit PluginHostProvider(const std::filesystem::path& library)
      : library_(library), name_(ipoib::Plugin::Examine(library)) {}

  std::string Name() const override { return "ipoib-plugin:" + name_; }
  bool Tests(spec::Role role) const override { return role == spec::Role::kIpoib; }
  bool RunsInProcess() const override { return true; }
  Installer SetUp(const TestSite& site) const override {
    return InstallerOf(site, ipoib::Plugin::Load(library_));
  }

 private:
  std::filesystem::path library_;
  std::string name_;
};

}  // namespace

std::unique_ptr<HostProvider> ReferenceHosts(Use use, ChannelKind channel) {
  return std::make_unique<ReferenceHostProvider>(use, channel);
}

std::unique_ptr<HostProvider> IpoibPluginHosts(const std::filesystem::path& library) {
  return std::make_unique<PluginHostProvider>(library);
}

}  // namespace ibconform::targets
