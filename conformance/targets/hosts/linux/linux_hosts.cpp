#include "conformance/targets/hosts/linux/linux_hosts.h"

#include <algorithm>

#include "conformance/harness/checks.h"
#include "conformance/spec/requirements/migration.h"
#include "conformance/spec/requirements/qp_traffic.h"
#include "conformance/spec/requirements/transport.h"
#include "conformance/spec/requirements/verbs.h"
#include "conformance/spec/requirements/verbs_qp.h"
#include "conformance/targets/hosts/linux/coverage.h"
#include "conformance/targets/hosts/linux/inspection.h"
#include "conformance/targets/hosts/linux/linux_stack.h"
#include "conformance/targets/hosts/linux/soft_roce_nic.h"
#include "conformance/targets/hosts/roce/roce_stack.h"

namespace ibconform::guest {
namespace {

using Machines = std::vector<std::unique_ptr<Machine>>;

Adapter AdapterFor(const harness::TestCase& test) {
  return std::ranges::count(test.needs.abilities, harness::Ability::kSoftRoce) > 0
             ? Adapter::kSoftRoce
             : Adapter::kInfinihost;
}

bool UsesNic(const harness::TestCase& test) {
  return AdapterFor(test) == Adapter::kSoftRoce && harness::SuitsRoce(test);
}

// The InfiniHost's transport is the model's. But it keeps these rules only as far as the driver and
// its library give it the right contexts and WQEs, and read its completions and events rightly.
bool DependsOnDriver(const spec::Requirement* rule) {
  const std::array rules{
      &req::kSegmentation,    &req::kSolicitedBit,     &req::kAddressIsUsed,
      &req::kRcFetchOrder,    &req::kRcTimer,          &req::kRcRetries,
      &req::kRcRnr,           &req::kRcFatalNaks,      &req::kResponderFault,
      &req::kCompletionLost,  &req::kErrorsNotify,     &req::kEstablishedEvent,
      &req::kSendQueueDrains, &req::kMigrationIsArmed, &req::kMigrationIsStarted};
  return std::ranges::count(rules, rule) > 0;
}

bool IsOfModel(const harness::TestCase& test) {
  return !UsesNic(test) && std::ranges::count(test.needs.roles, spec::Role::kTransport) > 0 &&
         !DependsOnDriver(test.verifies.requirements.front());
}

unsigned MachinesFor(const harness::TestCase& test) {
  if (IsOfModel(test)) return 0;
  return UsesNic(test) ? 1 : test.needs.NodesUnderTest();
}

// Any host may become a guest after the SM has read its MTU, so none has more than the adapter.
void LimitMtus(const fabric::Fabric& fabric) {
  for (fabric::Port* port : fabric.EndPorts()) {
    for (const spec::Field& mtu : {spec::port_info::kMtuCap, spec::port_info::kNeighborMtu}) {
      if (!port->node().is_switch() && port->Get(mtu) > kAdapterModel.mtu_cap)
        port->Set(mtu, kAdapterModel.mtu_cap);
    }
  }
}

// Linux reads a port's GIDs and P_Keys entry by entry, at each event of the port. With whole
// tables, that is most of what a test costs.
void ShortenTables(const fabric::Fabric& fabric) {
  constexpr unsigned kGids = 4;
  constexpr uint16_t kPKeys = 8;
  for (fabric::Port* port : fabric.EndPorts()) {
    if (port->node().is_switch()) continue;
    if (port->Get(spec::port_info::kGuidCap) > kGids) port->Set(spec::port_info::kGuidCap, kGids);
    if (port->pkey_capacity() > kPKeys) port->node().SetPKeyCapacity(kPKeys);
  }
}

bool JudgesTables(const harness::TestCase& test) {
  return std::ranges::count(test.verifies.requirements, &req::kPortQuery) > 0;
}

// A boot takes seconds, so a machine serves many tests. One that is left in trouble is replaced.
class LinuxHostProvider : public targets::HostProvider {
 public:
  LinuxHostProvider(const Software& software, const std::filesystem::path& coverage_file)
      : coverage_(coverage_file.empty() ? nullptr : std::make_unique<Coverage>(coverage_file)),
        files_(software),
        facts_(Inspect(*idle_.emplace_back(std::make_unique<Machine>(files_)), files_)) {}

  std::string Name() const override { return "linux"; }
  bool Tests(spec::Role role) const override {
    using enum spec::Role;
    return role == kMadLayer || role == kCm || role == kVerbs ||
           (role == kTransport && HasSoftRoceNic(files_.kernel)) ||
           (role == kIpoib && files_.kernel.Has("ib_ipoib"));
  }
  bool Has(harness::Ability ability) const override {
    if (ability == harness::Ability::kSoftRoce) return files_.kernel.Has("rdma_rxe");
    return ability != harness::Ability::kEthernetFrames;
  }
  bool RunsInProcess() const override { return false; }
  std::map<std::string, std::string> Facts() const override { return facts_; }

  void BeforeTest(const harness::TestCase& test) override {
    Machines& machines = lent_[test.id];
    while (machines.size() < MachinesFor(test)) machines.push_back(Take(AdapterFor(test)));
  }
  void AfterTest(const harness::TestCase& test) override {
    auto returned = lent_.extract(test.id);
    for (std::unique_ptr<Machine>& machine : returned.mapped()) {
      if (machine->state().in_use)
        counters_of_the_lost_.push_back(machine->Counters());
      else
        idle_.push_back(std::move(machine));
    }
  }
  std::optional<std::string> PutAway() override try {
    if (coverage_) WriteCoverage();
    return Leaks();
  } catch (const std::exception& error) {
    return error.what();
  }
  std::set<pid_t> Processes() const override {
    std::set<pid_t> processes;
    for (const auto& machine : idle_) processes.insert(machine->process());
    for (const auto& [test, machines] : lent_) {
      for (const auto& machine : machines) processes.insert(machine->process());
    }
    return processes;
  }

  Installer SetUp(const targets::TestSite& site) const override {
    const Machines& machines = lent_.at(site.test.id);
    if (IsOfModel(site.test))
      harness::NotApplicable("this is up to the adapter's model; see the result @rxe");
    if (UsesNic(site.test)) {
      if (!HasSoftRoceNic(files_.kernel)) harness::NotApplicable("the kernel has no module tun");
      return roce::RoceStacks(site, [&] { return SoftRoceAdapter(*machines.at(0), site); });
    }
    if (!machines.empty()) LimitMtus(site.fabric);
    if (!machines.empty() && !JudgesTables(site.test)) ShortenTables(site.fabric);
    return [&site, &machines, next = size_t{0}](fabric::Node& node) mutable {
      return MakeLinuxStack(*machines.at(next++), AdapterFor(site.test), site, node);
    };
  }

 private:
  void WriteCoverage() {
    for (const Bytes& counters : counters_of_the_lost_) coverage_->Add(counters);
    for (const auto& machine : idle_) coverage_->Add(machine->Counters());
    coverage_->Write();
  }

  // A scan takes half a minute, which is too long for each test.
  std::optional<std::string> Leaks() const {
    constexpr size_t kLongestQuote = 8000;
    for (const auto& machine : idle_) {
      const std::string leaks = machine->state().booted ? LeaksIn(*machine) : "";
      if (!leaks.empty()) return "kmemleak has found leaks:\n" + leaks.substr(0, kLongestQuote);
    }
    return std::nullopt;
  }

  // A new machine boots in its first worker, so that the runner never waits. Soft-RoCE stays once
  // it is there, and would take the name of the InfiniHost's first MAD device.
  std::unique_ptr<Machine> Take(Adapter adapter) {
    const auto fits = [adapter](const auto& machine) {
      return machine->state().has_soft_roce == (adapter == Adapter::kSoftRoce);
    };
    auto found = std::ranges::find_if(idle_, fits);
    if (found == idle_.end() && adapter == Adapter::kSoftRoce) found = idle_.begin();
    if (found == idle_.end()) return std::make_unique<Machine>(files_);
    std::unique_ptr<Machine> machine = std::move(*found);
    idle_.erase(found);
    return machine;
  }

  std::unique_ptr<Coverage> coverage_;  // Null if none is wanted.
  std::vector<Bytes> counters_of_the_lost_;
  BootFiles files_;
  Machines idle_;
  std::map<std::string, Machines> lent_;  // By the test's id.
  std::map<std::string, std::string> facts_;
};

}  // namespace

std::unique_ptr<targets::HostProvider> LinuxHosts(const Software& software,
                                                  const std::filesystem::path& coverage_file) {
  return std::make_unique<LinuxHostProvider>(software, coverage_file);
}

}  // namespace ibconform::guest
