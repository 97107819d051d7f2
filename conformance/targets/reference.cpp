#include "conformance/targets/reference.h"

#include "conformance/harness/breakdown.h"
#include "conformance/harness/checks.h"
#include "conformance/harness/infinihost.h"
#include "conformance/spec/requirements/ipoib_plugin.h"
#include "conformance/targets/ipoib/hosts.h"
#include "conformance/targets/station/hosted_agent.h"
#include "conformance/targets/station/hosted_cm.h"
#include "reference/manager/manager.h"

namespace ibconform::targets {
namespace {

class ReferenceSm : public harness::RunningSm {
 public:
  ReferenceSm(Station& station, const ib::sm::Config& config)
      : station_(station), manager_(ib::manager::MakeManager(config)) {
    if (!station.ClaimSmRole()) throw std::runtime_error("the port already has an SM");
    hosted_.emplace(station, *manager_);
  }
  ~ReferenceSm() override { station_.ReleaseSmRole(); }

  std::optional<std::string> Ending() override { return std::nullopt; }

 private:
  Station& station_;
  std::unique_ptr<ib::access::Service> manager_;
  std::optional<HostedService> hosted_;
};

// The test can go no further without its datapath.
void FailFor(const ipoib::Offence& offence) {
  const bool ended = offence.kind == ipoib::Offence::Kind::kEnded;
  harness::Fail(ended ? harness::Check(req::kPluginKeepsRunning, "the datapath keeps running")
                      : harness::Check(req::kPluginUsesServicesRightly,
                                       "the datapath uses its services rightly"),
                {{.actual = offence.text}});
  harness::StopAfterFailure();
}

class ReferenceBench : public harness::Bench {
 public:
  ReferenceBench(fabric::Fabric& fabric, ChannelKind channel, const ipoib::Plugin& datapath = {})
      : stations_(fabric, channel), ipoib_(stations_, datapath, {.on_offence = FailFor}) {}

  std::unique_ptr<harness::RunningSm> StartSm(fabric::Port& port,
                                              const harness::SmSettings& settings) override {
    return StartReferenceSm(stations_.At(port), settings);
  }
  std::unique_ptr<harness::MadAgent> OpenAgent(fabric::Port& port,
                                               const harness::AgentPlan& plan) override {
    return OpenAgentOn(stations_.At(port), plan);
  }
  std::unique_ptr<harness::CmUser> OpenCm(fabric::Port& port) override {
    return OpenCmOn(stations_.At(port));
  }
  verbs::Device* OpenVerbs(fabric::Node& node) override { return &OpenInfinihost(node)->verbs(); }
  harness::Infinihost* OpenInfinihost(fabric::Node& node) override {
    return adapters_.emplace_back(&stations_.InfinihostAt(node));
  }
  harness::IpoibEndpoint* OpenIpoib(fabric::Port& port, const harness::IpoibPlan& plan) override {
    return &ipoib_.Open(port, plan);
  }

  std::optional<std::string> Trouble() override {
    for (const harness::Infinihost* adapter : adapters_) {
      if (!adapter->diagnostics().empty())
        return "the adapter finds fault with its driver: " + adapter->diagnostics().front();
    }
    return std::nullopt;
  }

 private:
  Stations stations_;
  std::vector<harness::Infinihost*> adapters_;
  ipoib::Hosts ipoib_;
};

class Reference : public harness::Target {
 public:
  explicit Reference(ChannelKind channel) : channel_(channel) {}

  std::string Name() const override {
    return channel_ == ChannelKind::kMthca ? "reference:mthca" : "reference";
  }
  bool Tests(spec::Role /*role*/) const override { return true; }
  bool Has(harness::Ability /*ability*/) const override { return true; }
  bool Takes(std::string_view name) const override {
    return name != harness::setting::kKeepState.name;
  }
  std::optional<uint64_t> DefaultSaKey() const override { return 1; }
  bool RunsInProcess() const override { return true; }

  std::unique_ptr<harness::Bench> SetUp(fabric::Fabric& fabric,
                                        const std::filesystem::path& /*scratch*/) const override {
    return std::make_unique<ReferenceBench>(fabric, channel_);
  }

 private:
  ChannelKind channel_;
};

// Only workers load the library, each for one test.
class IpoibPlugin : public Reference {
 public:
  explicit IpoibPlugin(const std::filesystem::path& library)
      : Reference(ChannelKind::kLight), library_(library), name_(ipoib::Plugin::Examine(library)) {}

  std::string Name() const override { return "ipoib-plugin:" + name_; }
  bool Tests(spec::Role role) const override { return role == spec::Role::kIpoib; }

  std::unique_ptr<harness::Bench> SetUp(fabric::Fabric& fabric,
                                        const std::filesystem::path& /*scratch*/) const override {
    return std::make_unique<ReferenceBench>(fabric, ChannelKind::kLight,
                                            ipoib::Plugin::Load(library_));
  }

 private:
  std::filesystem::path library_;
  std::string name_;
};

}  // namespace

std::unique_ptr<harness::RunningSm> StartReferenceSm(Station& station,
                                                     const harness::SmSettings& settings) {
  const ib::sm::Config config = harness::IntoImplementation([&] {
    ib::sm::Config given;
    for (const auto& [name, value] : settings.values()) given.Set(name, value);
    return given;
  });
  return std::make_unique<ReferenceSm>(station, config);
}

std::unique_ptr<harness::Target> ReferenceTarget(ChannelKind channel) {
  return std::make_unique<Reference>(channel);
}

std::unique_ptr<harness::Target> IpoibPluginTarget(const std::filesystem::path& library) {
  return std::make_unique<IpoibPlugin>(library);
}

}  // namespace ibconform::targets
