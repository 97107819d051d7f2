#include "conformance/report/report.h"

#include <algorithm>
#include <functional>
#include <ranges>

namespace ibconform::report {

size_t Report::Count(Verdict verdict) const {
  return std::ranges::count_if(
      tests, [&](const TestResult& test) { return test.outcome.verdict == verdict; });
}

const Change* Report::ChangeOf(const TestResult& test) const {
  if (!changes) return nullptr;
  const auto found = changes->find(test.id);
  return found == changes->end() ? nullptr : &found->second;
}

void Report::Stop(const std::string& reason) { stopped += (stopped.empty() ? "" : "; ") + reason; }

bool Report::IsHeldAgainstIt(const TestResult& test) const {
  if (changes) return ChangeOf(test) != nullptr;
  return NeedsAttention(test.outcome.verdict) && test.outcome.verdict != Verdict::kWarn;
}

// Whether any test ran is a question for the whole run, so a shard may be empty.
std::string Report::Objection() const {
  if (!stopped.empty()) return stopped;
  const size_t judged = Count(Verdict::kPass) + Count(Verdict::kWarn) + Count(Verdict::kFail);
  if (judged > 0 || shard.count > 1) return "";
  return Count(Verdict::kNotApplicable) == tests.size()
             ? "nothing was judged: no test applies to the target"
             : "nothing was judged: no test came to a pass, a warning or a failure";
}

bool Report::Succeeds() const {
  if (!Objection().empty()) return false;
  if (changes) return changes->empty();
  return std::ranges::none_of(tests, std::bind_front(&Report::IsHeldAgainstIt, this));
}

std::set<std::string> PartsUnderTest(std::string_view target) {
  static const std::set<std::string_view> kKinds{"reference", "linux", "sm",  "ipoib-plugin",
                                                 "device",    "peer",  "wire"};
  if (target.starts_with("capture:")) return {"capture"};
  std::set<std::string> parts;
  for (const auto piece : std::views::split(target, '+')) {
    const std::string name(piece.begin(), piece.end());
    const std::string kind = name.substr(0, name.find(':'));
    // A program's own name may have a plus in it, as in "sm:opensm-3.3+git".
    if (!parts.empty() && !kKinds.contains(kind)) continue;
    // Through the bridge, the MAD layer alone is under test.
    parts.insert(name == "reference:bridge" ? name : kind);
  }
  return parts;
}

// The messages are those of harness::Subnet.
std::optional<std::string> WantedFromProfile(const Report& report, const TestResult& test) {
  constexpr std::string_view kNoSetting = "the target has no setting ";
  const std::string& message = test.outcome.message;
  if (test.outcome.verdict != Verdict::kNotApplicable ||
      !PartsUnderTest(report.target).contains("sm"))
    return std::nullopt;
  if (message.starts_with(kNoSetting)) return message.substr(kNoSetting.size());
  if (message == "the target's profile does not give the SA's key") return "default_sa_key";
  return std::nullopt;
}

}  // namespace ibconform::report
