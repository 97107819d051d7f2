#include "conformance/targets/sm/reference/reference_sm.h"

#include "conformance/harness/breakdown.h"
#include "reference/manager/manager.h"

namespace ibconform::targets {
namespace {

class ReferenceSm : public harness::RunningSm {
 public:
  ReferenceSm(PortStack& stack, const ib::sm::Config& config)
      : stack_(stack), manager_(ib::manager::MakeManager(config)) {
    if (!stack.ClaimSmRole()) throw std::runtime_error("the port already has an SM");
    hosted_.emplace(stack, *manager_);
  }
  ~ReferenceSm() override { stack_.ReleaseSmRole(); }

 private:
  PortStack& stack_;
  std::unique_ptr<ib::access::Service> manager_;
  std::optional<HostedService> hosted_;
};

class ReferenceSmProvider : public SmProvider {
 public:
  explicit ReferenceSmProvider(Use use) : is_judged_(use == Use::kUnderTest) {}

  std::string Name() const override { return is_judged_ ? "reference" : ""; }
  bool Tests(spec::Role role) const override { return is_judged_ && spec::IsOfManager(role); }
  bool RunsInProcess() const override { return true; }
  bool Takes(std::string_view name) const override {
    return name != harness::setting::kKeepState.name;
  }
  std::optional<uint64_t> DefaultSaKey() const override { return ib::sm::Config().sa_key; }

  Starter SetUp(const TestSite& site) const override {
    return [&site](fabric::Port& port, const harness::SmSettings& settings) {
      return StartReferenceSm(site.stacks.At(port), settings);
    };
  }

 private:
  bool is_judged_;
};

}  // namespace

std::unique_ptr<harness::RunningSm> StartReferenceSm(PortStack& stack,
                                                     const harness::SmSettings& settings) {
  const ib::sm::Config config = harness::IntoImplementation([&] {
    ib::sm::Config given;
    for (const auto& [name, value] : settings.values()) given.Set(name, value);
    return given;
  });
  return std::make_unique<ReferenceSm>(stack, config);
}

std::unique_ptr<SmProvider> ReferenceSms(Use use) {
  return std::make_unique<ReferenceSmProvider>(use);
}

}  // namespace ibconform::targets
