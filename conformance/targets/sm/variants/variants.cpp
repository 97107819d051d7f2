#include "conformance/targets/sm/variants/variants.h"

#include <fmt/format.h>

#include "conformance/targets/sm/reference/reference_sm.h"
#include "conformance/targets/sm/variants/freedoms.h"

namespace ibconform::targets {
namespace {

using fabric::Fabric;
using harness::SmSettings;

auto Plain(std::unique_ptr<Wrapper> (*make)()) {
  return [make](Fabric&, SmSettings&) { return make(); };
}

auto Late(unsigned resp_time_value) {
  return [=](Fabric& fabric, SmSettings&) { return AnswerLate(resp_time_value, fabric.seed()); };
}

auto Without(Feature feature) {
  return [feature](Fabric&, SmSettings&) { return Lack(feature); };
}

auto RmppWindow(uint32_t segments) {
  return [segments](Fabric& fabric) { ChooseRmppWindow(fabric, segments); };
}

std::unique_ptr<Wrapper> Shuffled(Fabric& fabric, SmSettings& /*settings*/) {
  return ShuffleRecords(fabric.seed());
}

std::unique_ptr<Wrapper> OtherLids(Fabric& fabric, SmSettings& settings) {
  const auto lmc = settings.values().find(std::string(harness::setting::kLmc.name));
  ChooseOtherLids(fabric, lmc == settings.values().end() ? 0 : std::stoi(lmc->second));
  return nullptr;
}

std::unique_ptr<Wrapper> OtherRoutes(Fabric& /*fabric*/, SmSettings& settings) {
  if (!settings.values().contains(std::string(harness::setting::kRouting.name)))
    settings = settings.With(harness::setting::kRouting, "updn");
  return nullptr;
}

class VariantSmProvider : public ReferenceSmProvider {
 public:
  explicit VariantSmProvider(const Variant& variant)
      : ReferenceSmProvider(Use::kUnderTest), variant_(variant) {}

  std::string Name() const override {
    return variant_.changes_hosts ? "reference" : fmt::format("sm:{}", variant_.name);
  }

  Starter SetUp(const TestSite& site) const override {
    if (variant_.meddle) variant_.meddle(site.fabric);
    return [this, &site](fabric::Port& port, SmSettings settings) {
      std::unique_ptr<Wrapper> wrapper =
          variant_.wrap ? variant_.wrap(site.fabric, settings) : nullptr;
      std::unique_ptr<ib::access::Service> manager = ReferenceManager(settings);
      if (!wrapper) return HostSm(site.stacks.At(port), std::move(manager));
      wrapper->Enclose(std::move(manager));
      return HostSm(site.stacks.At(port), std::move(wrapper));
    };
  }

 private:
  const Variant& variant_;
};

}  // namespace

std::span<const Variant> AllVariants() {
  static const std::vector<Variant> kVariants{
      {"late", "The SA takes up to the second that it advertises", Late(18)},
      {"very-late", "The SA advertises 17 s, and takes up to that", Late(22)},
      {"late-smps", "SMInfo and TrapRepress take 250 ms", Plain(AnswerSmpsLate)},
      {"slow-start", "The SM begins after 12 s", Plain(StartSlowly)},
      {"hold-off", "The SM heeds a link's trap after 12 s", Plain(HoldOffAfterLinkChanges)},
      {"busy", "The SA answers each request with \"busy\" first", Plain(AnswerBusyFirst)},
      {"redirect", "The SA redirects to another QP", {}, RedirectSa},
      {"shuffled", "Tables come in any order", Shuffled},
      {"other-lids", "LIDs are given from the top down, with gaps", OtherLids},
      {"other-mlids", "Each block of MLIDs is used from its end", Plain(ChooseOtherMlids)},
      {"other-routes", "Routes go up and then down", OtherRoutes},
      {"narrow-rmpp", "RMPP windows have one segment", {}, RmppWindow(1), true},
      {"wide-rmpp", "RMPP windows have a thousand segments", {}, RmppWindow(1000), true},
      {"no-multicast", "The SA has no groups", Without(Feature::kMulticast)},
      {"no-multipath", "The SA has no MultiPathRecord", Without(Feature::kMultiPath)},
      {"no-capability-match", "The SA cannot match single bits of a CapabilityMask",
       Without(Feature::kCapabilityMatching)},
      {"no-aliases", "The SA gives no alias GUIDs", Without(Feature::kAliasGuids)},
      {"no-optional-records", "The SA has only the required records",
       Without(Feature::kOptionalRecords)},
      {"no-send-only-full", "The SA knows no send-only full members",
       Without(Feature::kSendOnlyFullMembers)},
      {"no-group-services", "A group cannot have a service", Without(Feature::kMulticastServices)},
      {"no-new-rates", "The SA advertises no rate after QDR", Without(Feature::kNewerRates)}};
  return kVariants;
}

const Variant& VariantNamed(std::string_view name) {
  std::string known;
  for (const Variant& variant : AllVariants()) {
    if (variant.name == name) return variant;
    known += fmt::format("\n  {:<21}{}", variant.name, variant.meaning);
  }
  throw std::runtime_error(fmt::format("there is no variant {}; there are:{}", name, known));
}

std::unique_ptr<SmProvider> VariantSms(const Variant& variant) {
  return std::make_unique<VariantSmProvider>(variant);
}

}  // namespace ibconform::targets
