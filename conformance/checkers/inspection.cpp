#include "conformance/checkers/inspection.h"

#include "conformance/spec/layouts/node.h"

namespace ibconform::checkers {

void Inspection::Report(CheckId id, const std::string& detail) const {
  Tally& tally = results_.tallies[static_cast<size_t>(id)];
  if (++tally.broken > Tally::kBreachesKept) return;
  const Check& check = *std::ranges::find(AllChecks(), id, &Check::id);
  tally.first.push_back(
      {observation.number,
       fmt::format("LID {:#x} to {:#x}: {}", source.value(), destination.value(), detail),
       check.blames_agent ? Agent() : check.rule.role});
}

void Inspection::CannotJudge(std::initializer_list<CheckId> ids) const {
  if (!observation.judged || !is_in_doubt_) return;
  for (const CheckId id : ids) ++results_.tallies[static_cast<size_t>(id)].unjudged;
}

spec::Role Inspection::Agent() const {
  using spec::MadClass;
  using spec::Method;
  const bool asks = method() == Method::kGet || method() == Method::kSet;
  switch (mad_class()) {
    case MadClass::kSubnLidRouted:
    case MadClass::kSubnDirected: {
      const bool by_sm = asks || method() == Method::kTrapRepress ||
                         attribute() == spec::sm_info::kLayout.attribute;
      return by_sm ? spec::Role::kSm : spec::Role::kSma;
    }
    case MadClass::kSubnAdm: {
      const bool by_sa =
          method() == Method::kReport || (IsResponse(method()) && method() != Method::kReportResp);
      return by_sa ? spec::Role::kSa : spec::Role::kMadLayer;
    }
    case MadClass::kPerformance:
      return asks ? spec::Role::kMadLayer : spec::Role::kPma;
    case MadClass::kCommunication:
      return spec::Role::kCm;
    default:
      return spec::Role::kMadLayer;
  }
}

}  // namespace ibconform::checkers
