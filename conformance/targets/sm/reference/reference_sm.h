// The reference SM and SA, in this process and in the fabric's time.
#pragma once

#include "conformance/targets/parts.h"

namespace ibconform::targets {

// Throws std::runtime_error for a bad setting.
std::unique_ptr<ib::access::Service> ReferenceManager(const harness::SmSettings& settings);
std::unique_ptr<harness::RunningSm> HostSm(PortStack& stack,
                                           std::unique_ptr<ib::access::Service> manager);

inline std::unique_ptr<harness::RunningSm> StartReferenceSm(PortStack& stack,
                                                            const harness::SmSettings& settings) {
  return HostSm(stack, ReferenceManager(settings));
}

class ReferenceSmProvider : public SmProvider {
 public:
  explicit ReferenceSmProvider(Use use) : is_judged_(use == Use::kUnderTest) {}

  std::string Name() const override { return is_judged_ ? "reference" : ""; }
  bool Tests(spec::Role role) const override { return is_judged_ && spec::IsOfManager(role); }
  bool RunsInProcess() const override { return true; }
  bool Takes(std::string_view name) const override;
  std::optional<uint64_t> DefaultSaKey() const override;
  Starter SetUp(const TestSite& site) const override;

 private:
  bool is_judged_;
};

inline std::unique_ptr<SmProvider> ReferenceSms(Use use) {
  return std::make_unique<ReferenceSmProvider>(use);
}

}  // namespace ibconform::targets
