#include "conformance/targets/linux/linux_target.h"

#include <fstream>

#include "conformance/harness/checks.h"
#include "conformance/harness/recorder.h"
#include "conformance/hca/limits.h"
#include "conformance/targets/linux/inspection.h"
#include "conformance/targets/reference.h"
#include "conformance/targets/remote/remote_cm.h"
#include "conformance/targets/remote/remote_ipoib.h"
#include "conformance/targets/remote/remote_mads.h"

namespace ibconform::guest {
namespace {

class LinuxBench : public harness::Bench {
 public:
  LinuxBench(const Machine& machine, fabric::Fabric& fabric, std::filesystem::path log)
      : machine_(machine), stations_(fabric), log_(std::move(log)) {
    // Any host may become the guest after the SM has read its MTU, so none has more than the
    // adapter.
    for (fabric::Port* port : fabric.EndPorts()) {
      for (const spec::Field& mtu : {spec::port_info::kMtuCap, spec::port_info::kNeighborMtu}) {
        if (!port->node().is_switch() && port->Get(mtu) > hca::limits::kMtuCode)
          port->Set(mtu, hca::limits::kMtuCode);
      }
    }
  }

  Guest& On(fabric::Node& node) {
    if (!guest_) guest_.emplace(machine_, stations_.fabric(), *(node_ = &node));
    if (node_ != &node) harness::NotApplicable("it needs two nodes under test, and there is one");
    return *guest_;
  }

  std::unique_ptr<harness::RunningSm> StartSm(fabric::Port& port,
                                              const harness::SmSettings& settings) override {
    return targets::StartReferenceSm(stations_.At(port), settings);
  }
  std::unique_ptr<harness::MadAgent> OpenAgent(fabric::Port& port,
                                               const harness::AgentPlan& plan) override {
    return remote::OpenMadAgent(On(port.node()), port, plan);
  }
  std::unique_ptr<harness::CmUser> OpenCm(fabric::Port& port) override {
    return remote::OpenRdmaCm(On(port.node()), port);
  }
  harness::IpoibEndpoint* OpenIpoib(fabric::Port& port, const harness::IpoibPlan& plan) override {
    return interfaces_.emplace_back(remote::OpenLinuxIpoib(On(port.node()), port, plan)).get();
  }

  bool IsBusy() const override { return guest_ && guest_->IsBusy(); }

  // The driver's removal is part of the test: that is when what has leaked or is stuck shows.
  std::optional<std::string> Trouble() override {
    if (!guest_) return std::nullopt;
    guest_->Finish();
    std::ofstream log(log_, std::ios::app);
    log << guest_->Console();
    for (const std::string& line : guest_->Diagnostics()) log << "the adapter: " << line << '\n';
    // With no guest to answer, any check may have failed.
    if (guest_->HasLostItsEmulator()) harness::Recorder::Current().ForgetFindings();
    return guest_->Trouble();
  }

 private:
  const Machine& machine_;
  targets::Stations stations_;
  std::filesystem::path log_;
  fabric::Node* node_ = nullptr;
  std::optional<Guest> guest_;
  std::vector<std::unique_ptr<harness::IpoibEndpoint>> interfaces_;
};

}  // namespace

LinuxTarget::LinuxTarget(const Software& software)
    : files_(software),
      facts_(Inspect(*idle_.emplace_back(std::make_unique<Machine>(files_)), files_)) {}

bool LinuxTarget::Tests(spec::Role role) const {
  return role == spec::Role::kMadLayer || role == spec::Role::kCm ||
         (role == spec::Role::kIpoib && files_.kernel.Has("ib_ipoib"));
}

bool LinuxTarget::Takes(std::string_view setting) const {
  return targets::ReferenceTarget()->Takes(setting);
}

std::unique_ptr<harness::Bench> LinuxTarget::SetUp(fabric::Fabric& fabric,
                                                   const std::filesystem::path& scratch) const {
  return std::make_unique<LinuxBench>(*latest_, fabric, scratch / "output.log");
}

// A new machine boots in its first worker, so that the supervisor never waits.
void LinuxTarget::LendTo(const std::string& test) {
  if (idle_.empty()) idle_.push_back(std::make_unique<Machine>(files_));
  latest_ = (lent_[test] = std::move(idle_.back())).get();
  idle_.pop_back();
}

void LinuxTarget::TakeBackFrom(const std::string& test) {
  std::unique_ptr<Machine> machine = std::move(lent_.extract(test).mapped());
  if (!machine->state().in_use) idle_.push_back(std::move(machine));
}

std::set<pid_t> LinuxTarget::Processes() const {
  std::set<pid_t> processes;
  for (const auto& machine : idle_) processes.insert(machine->process());
  for (const auto& [test, machine] : lent_) processes.insert(machine->process());
  return processes;
}

Guest& GuestOn(harness::Bench& bench, fabric::Node& node) {
  return dynamic_cast<LinuxBench&>(bench).On(node);
}

}  // namespace ibconform::guest
