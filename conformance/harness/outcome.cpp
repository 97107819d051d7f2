#include "conformance/harness/outcome.h"

namespace ibconform::harness {

std::string_view NameOf(Verdict verdict) {
  switch (verdict) {
    case Verdict::kPass:
      return "pass";
    case Verdict::kFail:
      return "fail";
    case Verdict::kWarn:
      return "warn";
    case Verdict::kNotApplicable:
      return "not_applicable";
    case Verdict::kInconclusive:
      return "inconclusive";
    case Verdict::kError:
      return "error";
  }
  return {};
}

std::string NameOf(Loss loss) { return loss == Loss::kEnded ? "it ended" : "it hung"; }

std::optional<Verdict> VerdictNamed(std::string_view name) {
  for (const Verdict verdict : kAllVerdicts) {
    if (NameOf(verdict) == name) return verdict;
  }
  return std::nullopt;
}

}  // namespace ibconform::harness
