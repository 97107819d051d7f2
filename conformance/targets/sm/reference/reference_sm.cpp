#include "conformance/targets/sm/reference/reference_sm.h"

#include "conformance/harness/breakdown.h"
#include "reference/manager/manager.h"

namespace ibconform::targets {
namespace {

class HostedSm : public harness::RunningSm {
 public:
  HostedSm(PortStack& stack, std::unique_ptr<ib::access::Service> manager)
      : stack_(stack), manager_(std::move(manager)) {
    if (!stack.ClaimSmRole()) throw std::runtime_error("the port already has an SM");
    harness::IntoImplementation([&] { hosted_.emplace(stack, *manager_); });
  }
  ~HostedSm() override { stack_.ReleaseSmRole(); }

 private:
  PortStack& stack_;
  std::unique_ptr<ib::access::Service> manager_;
  std::optional<HostedService> hosted_;
};

}  // namespace

std::unique_ptr<ib::access::Service> ReferenceManager(const harness::SmSettings& settings) {
  return ib::manager::MakeManager(harness::IntoImplementation([&] {
    ib::sm::Config given;
    for (const auto& [name, value] : settings.values()) given.Set(name, value);
    return given;
  }));
}

std::unique_ptr<harness::RunningSm> HostSm(PortStack& stack,
                                           std::unique_ptr<ib::access::Service> manager) {
  return std::make_unique<HostedSm>(stack, std::move(manager));
}

bool ReferenceSmProvider::Takes(std::string_view name) const {
  const std::span<const ib::sm::Setting> settings = ib::sm::AllSettings();
  return std::ranges::count(settings, name, &ib::sm::Setting::name) > 0;
}

std::optional<uint64_t> ReferenceSmProvider::DefaultSaKey() const {
  return harness::IntoImplementation([] { return ib::sm::Config().sa_key; });
}

SmProvider::Starter ReferenceSmProvider::SetUp(const TestSite& site) const {
  return [&site](fabric::Port& port, const harness::SmSettings& settings) {
    return StartReferenceSm(site.stacks.At(port), settings);
  };
}

}  // namespace ibconform::targets
