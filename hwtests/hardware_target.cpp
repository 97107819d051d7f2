#include "hwtests/hardware_target.h"

#include <fmt/format.h>
#include <sys/utsname.h>

#include <algorithm>

#include "conformance/os/rdma_modules.h"
#include "hwtests/far_machine.h"
#include "hwtests/live_bench.h"
#include "hwtests/memlock.h"
#include "hwtests/software.h"

namespace ibconform::hardware {
namespace {

std::string KernelRelease() {
  utsname names{};
  uname(&names);
  return fmt::format("{} {}", names.sysname, names.release);
}

std::string Describe(const fabric::Port& port) {
  return fmt::format("{}, GUID {:#018x}, LID {:#x}", port.Name(), port.guid().value(),
                     port.lid().value());
}

Survey::Extent ExtentFor(const std::vector<const harness::TestCase*>& tests) {
  using enum spec::Role;
  Survey::Extent extent = Survey::Extent::kOwnPorts;
  for (const harness::TestCase* test : tests) {
    const auto needs = [&](spec::Role role) {
      return std::ranges::count(test->needs.roles, role) > 0;
    };
    if (std::ranges::count(test->needs.abilities, harness::Ability::kFabricControl) > 0) continue;
    if (needs(kSm) || needs(kSa)) return Survey::Extent::kSample;
    if (needs(kSma) || needs(kPma)) extent = Survey::Extent::kNeighbours;
  }
  return extent;
}

class Hardware : public harness::Target {
 public:
  Hardware(const std::string& device, const std::string& peer, Lab lab, bool allow_changes,
           Survey::Extent extent)
      : far_(peer.empty() ? nullptr : std::make_unique<FarMachine>(peer)),
        site_(device, far_.get(), std::move(lab), allow_changes, extent),
        provider_(ibverbs::ProviderOf(port().device)) {
    if (!provider_ && !site_.is_managed())
      throw std::runtime_error("libibverbs has no provider for " + port().device);
    if (!provider_ && far_)
      throw std::runtime_error("--peer needs the verbs of " + port().device +
                               "; load the module ib_uverbs, and install the device's provider");
    fabric::Fabric snapshot(site_.survey().topology, 1);
    NoteFacts(site_.AssignRoles(snapshot));
    site_.Announce();
    if (const std::optional<std::string> limit = provider_ ? LowMemlockLimit() : std::nullopt) {
      facts_["memlock"] = *limit;
      fmt::print(stderr, "ibconform: warning: {}\n", *limit);
    }
  }

  std::string Name() const override {
    const LocalPort* far = site_.far_port();
    return "device:" + port().Name() +
           (far ? fmt::format("+peer:{}:{}", far->device, far->number) : "");
  }
  bool Tests(spec::Role role) const override {
    using enum spec::Role;
    if (role == kVerbs) return provider_.has_value();
    if (role == kMadLayer || role == kCm) return far_ != nullptr;
    return site_.is_managed() && (role == kSm || role == kSa || role == kSma || role == kPma);
  }
  bool Has(harness::Ability ability) const override {
    return ability == harness::Ability::kDeviceChanges && site_.allows_changes();
  }
  bool Takes(std::string_view /*setting*/) const override { return false; }
  std::optional<uint64_t> DefaultSaKey() const override { return site_.sa_key(); }
  // A provider of libibverbs does, but the SM and the agents do not.
  bool RunsInProcess() const override { return false; }
  std::map<std::string, std::string> Facts() const override { return facts_; }
  const fabric::Topology* LiveTopology() const override { return &site_.survey().topology; }

  std::unique_ptr<harness::Bench> SetUp(const harness::TestCase& test, fabric::Fabric& snapshot,
                                        const std::filesystem::path& /*scratch*/) const override {
    return std::make_unique<LiveBench>(site_, test, snapshot);
  }

  void BeforeTest(const harness::TestCase& /*test*/) override {
    if (const std::optional<std::string> loss = UntoldLoss()) throw std::runtime_error(*loss);
  }
  std::set<pid_t> Processes() const override {
    return far_ ? std::set{far_->switchboard().id()} : std::set<pid_t>();
  }

  std::optional<std::string> PutAway() override {
    std::optional<std::string> trouble = site_.Leave();
    if (const std::optional<std::string> loss = UntoldLoss())
      trouble = trouble ? *loss + "; " + *trouble : *loss;
    far_.reset();  // In good order, before the runner kills whatever is left.
    if (site_.is_managed())
      fmt::print(stderr, "ibconform: {} has sent {} MADs\n", port().Name(), MadsSent());
    return trouble;
  }

 private:
  const LocalPort& port() const { return site_.ports().front(); }

  std::optional<std::string> UntoldLoss() {
    if (!far_ || !far_->loss() || std::exchange(has_told_of_loss_, true)) return std::nullopt;
    return far_->loss();
  }

  void NoteFacts(const Roles& roles) {
    facts_ = {{"device", fmt::format("{} {}, GUID {:#018x}", port().Name(), port().model,
                                     port().gid.guid.value())},
              {"firmware", port().firmware},
              {"kernel", KernelRelease()}};
    facts_.merge(LibraryFacts(provider_));
    if (!port().is_simulated()) facts_.merge(os::ModuleFacts("/sys", port().device));
    if (!site_.is_managed()) return;
    facts_["sm"] = Describe(*roles.sm);
    if (const LocalPort* far = site_.far_port()) {
      facts_.insert(far_->facts().begin(), far_->facts().end());
      facts_["peer device"] = fmt::format("{}:{} {}, GUID {:#018x}", far->device, far->number,
                                          far->model, far->gid.guid.value());
    }
    facts_["subnet"] = roles.sample.empty()
                           ? fmt::format("{} nodes, {} links", site_.survey().topology.nodes.size(),
                                         site_.survey().topology.links.size())
                           : fmt::format("a sample of {} end ports", roles.sample.size());
    if (!port().has_smi) facts_["smi"] = "none";
    if (port().needs_grh) facts_["grh"] = "required";
    if (site_.has_enhanced_trust()) facts_["trust model"] = "enhanced";
    if (roles.remote_host) facts_["remote host"] = Describe(*roles.remote_host);
    if (roles.remote_switch) facts_["remote switch"] = Describe(*roles.remote_switch);
  }

  std::unique_ptr<FarMachine> far_;
  bool has_told_of_loss_ = false;
  Site site_;
  std::optional<std::filesystem::path> provider_;
  std::map<std::string, std::string> facts_;
};

}  // namespace

std::unique_ptr<harness::Target> HardwareTarget(
    const std::string& device, const std::string& peer, const std::filesystem::path& lab,
    bool allow_changes, const std::vector<const harness::TestCase*>& tests) {
  return std::make_unique<Hardware>(device, peer, lab.empty() ? Lab() : Lab::Read(lab),
                                    allow_changes, ExtentFor(tests));
}

}  // namespace ibconform::hardware
