// A Linux kernel under test, in guests on the InfiniHost model. The reference SM serves them.
#pragma once

#include "conformance/harness/target.h"
#include "conformance/targets/equipment.h"
#include "conformance/targets/linux/guest.h"

namespace ibconform::guest {

// It has a machine for each test that runs at once. One that a test leaves in trouble is replaced.
class LinuxTarget : public harness::Target, public targets::Equipment {
 public:
  // Boots it once, and throws std::runtime_error if that fails.
  explicit LinuxTarget(const Software& software);

  std::string Name() const override { return "linux"; }
  bool Tests(spec::Role role) const override;
  bool Has(harness::Ability /*ability*/) const override { return true; }
  bool Takes(std::string_view setting) const override;
  std::optional<uint64_t> DefaultSaKey() const override { return 1; }
  bool RunsInProcess() const override { return false; }
  std::map<std::string, std::string> Facts() const override { return facts_; }
  std::unique_ptr<harness::Bench> SetUp(fabric::Fabric& fabric,
                                        const std::filesystem::path& scratch) const override;

  void LendTo(const std::string& test) override;
  void TakeBackFrom(const std::string& test) override;
  std::set<pid_t> Processes() const override;

 private:
  BootFiles files_;
  std::vector<std::unique_ptr<Machine>> idle_;
  std::map<std::string, std::unique_ptr<Machine>> lent_;
  const Machine* latest_ = nullptr;  // In a worker, its own.
  std::map<std::string, std::string> facts_;
};

// Makes this node the guest of a LinuxTarget's bench. A test has one guest.
Guest& GuestOn(harness::Bench& bench, fabric::Node& node);

}  // namespace ibconform::guest
