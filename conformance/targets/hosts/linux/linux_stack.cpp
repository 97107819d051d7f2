#include "conformance/targets/hosts/linux/linux_stack.h"

#include <fstream>
#include <set>

#include "conformance/agent/remote/remote_cm.h"
#include "conformance/agent/remote/remote_command.h"
#include "conformance/agent/remote/remote_ipoib.h"
#include "conformance/agent/remote/remote_mads.h"
#include "conformance/agent/remote/remote_verbs.h"
#include "conformance/harness/checks.h"
#include "conformance/harness/recorder.h"
#include "conformance/targets/hosts/linux/guest.h"

namespace ibconform::guest {
namespace {

// Older kernels have Soft-RoCE's CRC in a module that nothing names as a dependency.
constexpr const char* kMakeSoftRoce = R"(
  modprobe -q crc32_generic || true
  modprobe -a dummy rdma_rxe
  ip address add 192.0.2.1/24 dev dummy0
  ip link set dummy0 up
  rdma link add rxe0 type rxe netdev dummy0
)";

class LinuxStack : public harness::HostStack {
 public:
  LinuxStack(const Machine& machine, Adapter adapter, const targets::TestSite& site,
             fabric::Node& node)
      : machine_(machine),
        adapter_(adapter),
        log_(site.log()),
        guest_(machine, site.fabric, adapter == Adapter::kInfinihost ? &node : nullptr) {}

  std::unique_ptr<harness::MadAgent> OpenAgent(fabric::Port& port,
                                               const harness::AgentPlan& plan) override {
    return remote::OpenMadAgent(guest_, port, plan);
  }
  std::unique_ptr<harness::CmUser> OpenCm(fabric::Port& port) override {
    return remote::OpenRdmaCm(guest_, port);
  }
  verbs::Device& OpenVerbs() override {
    guest_.TakeLongTurns();
    if (adapter_ == Adapter::kSoftRoce) MakeSoftRoce();
    if (!verbs_)
      verbs_ = remote::OpenVerbs(guest_, adapter_ == Adapter::kSoftRoce ? "rxe0" : "mthca0");
    return *verbs_;
  }
  harness::IpoibEndpoint& OpenIpoib(fabric::Port& port, const harness::IpoibPlan& plan) override {
    const bool is_twin = !links_.emplace(port.number(), Full(plan.pkey)).second;
    return *interfaces_.emplace_back(remote::OpenLinuxIpoib(guest_, port, plan, is_twin));
  }

  bool IsBusy() const override { return guest_.IsBusy(); }

  // The driver's removal is part of the test: that is when what has leaked or is stuck shows.
  std::optional<std::string> Finish() override {
    guest_.Finish();
    std::ofstream log(log_, std::ios::app);
    log << guest_.Console();
    for (const std::string& line : guest_.Diagnostics()) log << "the adapter: " << line << '\n';
    // With no guest to answer, any check may have failed.
    if (guest_.HasLostItsEmulator()) harness::Recorder::Current().ForgetFindings();
    return guest_.Trouble();
  }

 private:
  void MakeSoftRoce() {
    machine_.state().has_soft_roce = true;
    if (std::exchange(machine_.state().has_soft_roce_on_dummy, true)) return;
    const remote::ScriptResult made = remote::RunScript(guest_, kMakeSoftRoce);
    harness::Given("the guest makes a Soft-RoCE device: " + made.errors, made.succeeded);
  }

  const Machine& machine_;
  Adapter adapter_;
  std::filesystem::path log_;
  Guest guest_;
  std::unique_ptr<verbs::Device> verbs_;
  std::vector<std::unique_ptr<harness::IpoibEndpoint>> interfaces_;
  std::set<std::pair<uint8_t, PKey>> links_;  // The ports and partitions that have one.
};

}  // namespace

std::unique_ptr<harness::HostStack> MakeLinuxStack(const Machine& machine, Adapter adapter,
                                                   const targets::TestSite& site,
                                                   fabric::Node& node) {
  return std::make_unique<LinuxStack>(machine, adapter, site, node);
}

}  // namespace ibconform::guest
