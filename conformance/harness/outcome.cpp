#include "conformance/harness/outcome.h"

#include <algorithm>
#include <array>

namespace ibconform::harness {
namespace {

constexpr std::array<std::string_view, 6> kVerdictNames{"pass",           "fail",         "warn",
                                                        "not_applicable", "inconclusive", "error"};

}  // namespace

std::string_view NameOf(Verdict verdict) { return kVerdictNames.at(static_cast<size_t>(verdict)); }

std::string NameOf(Loss loss) { return loss == Loss::kEnded ? "it ended" : "it hung"; }

std::optional<Verdict> VerdictNamed(std::string_view name) {
  const auto* found = std::ranges::find(kVerdictNames, name);
  if (found == kVerdictNames.end()) return std::nullopt;
  return static_cast<Verdict>(found - kVerdictNames.begin());
}

}  // namespace ibconform::harness
