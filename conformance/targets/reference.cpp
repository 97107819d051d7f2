#include "conformance/targets/reference.h"

#include "conformance/harness/infinihost.h"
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

class ReferenceBench : public harness::Bench {
 public:
  ReferenceBench(fabric::Fabric& fabric, ChannelKind channel) : stations_(fabric, channel) {}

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
  verbs::Device* OpenVerbs(fabric::Node& node) override {
    return &stations_.InfinihostAt(node).verbs();
  }
  harness::Infinihost* OpenInfinihost(fabric::Node& node) override {
    return &stations_.InfinihostAt(node);
  }

 private:
  Stations stations_;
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

}  // namespace

std::unique_ptr<harness::RunningSm> StartReferenceSm(Station& station,
                                                     const harness::SmSettings& settings) {
  ib::sm::Config config;
  for (const auto& [name, value] : settings.values()) config.Set(name, value);
  return std::make_unique<ReferenceSm>(station, config);
}

std::unique_ptr<harness::Target> ReferenceTarget(ChannelKind channel) {
  return std::make_unique<Reference>(channel);
}

}  // namespace ibconform::targets
