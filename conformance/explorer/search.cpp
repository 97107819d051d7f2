#include "conformance/explorer/search.h"

#include "conformance/explorer/shrink_history.h"

namespace ibconform::explorer {
namespace {

using harness::Verdict;

constexpr Duration kTimeToShrinkAHistory = 120s;
constexpr unsigned kMostKnownInAHistory = 3;
constexpr unsigned kMostUnjudgedInARow = 10;

std::vector<Defect> DefectsIn(const Played& played) {
  const harness::Outcome& outcome = played.outcome;
  if (outcome.verdict == Verdict::kError) {
    return {{played.history,
             {.check = "the tester can judge", .differences = {{.actual = outcome.message}}},
             Verdict::kError}};
  }
  std::vector<Defect> defects;
  for (const harness::Finding& finding : outcome.findings) {
    if (played.history.excuses.contains(SymptomOf(finding))) continue;
    const spec::Requirement* rule = spec::FindRequirement(finding.requirement);
    defects.push_back(
        {played.history, finding, rule && !rule->mandatory() ? Verdict::kWarn : Verdict::kFail});
  }
  return defects;
}

std::optional<Defect> WithSymptom(const std::optional<Played>& played, const std::string& symptom) {
  for (const Defect& defect : played ? DefectsIn(*played) : std::vector<Defect>()) {
    if (defect.Symptom() == symptom) return defect;
  }
  return std::nullopt;
}

}  // namespace

uint64_t SeedOfHistory(uint64_t seed, uint64_t number) {
  std::seed_seq words{seed, seed >> 32, number, number >> 32};
  return std::mt19937_64(words)() >> 11;  // Many readers of JSON keep only 53 bits.
}

std::optional<Defect> DefectIn(const Played& played) {
  const std::vector<Defect> defects = DefectsIn(played);
  return defects.empty() ? std::nullopt : std::optional(defects.front());
}

std::optional<Discovery> Search::Explore(const World& world, uint64_t seed, Instant end) {
  const std::optional<Played> played = workers_.Explore(world, seed, known_.ExcusesIn(world), end);
  if (!played) return std::nullopt;
  ++effort_.histories;
  effort_.actions += played->history.actions.size();
  if (const std::optional<Defect> defect = DefectIn(*played)) return FindNew(*defect);
  RequireJudgement(played->outcome);
  return std::nullopt;
}

void Search::RequireJudgement(const harness::Outcome& outcome) {
  const bool is_judged =
      outcome.verdict != Verdict::kNotApplicable && outcome.verdict != Verdict::kInconclusive;
  unjudged_in_a_row_ = is_judged ? 0 : unjudged_in_a_row_ + 1;
  if (!is_judged &&
      unjudged_in_a_row_ == std::min<uint64_t>(kMostUnjudgedInARow, effort_.histories))
    throw std::runtime_error("no history can be judged: " + outcome.message);
}

// Shrinking may slip from a new defect to a known one that fails the same check. So the history is
// tried again without the kind of action that has set the known one off.
std::optional<Discovery> Search::FindNew(Defect defect) {
  for (unsigned round = 0; round < kMostKnownInAHistory; ++round) {
    Discovery discovery = Shrunk(defect);
    if (!known_.Has(discovery.defect.Cause())) return discovery;
    ++effort_.known;
    const std::vector<Action>& culprits = discovery.defect.history.actions;
    if (culprits.empty()) break;
    std::erase_if(defect.history.actions,
                  [&](const Action& action) { return action.kind == culprits.back().kind; });
    const std::optional<Played> rest = workers_.Repeat(defect.history);
    const std::optional<Defect> next = rest ? DefectIn(*rest) : std::nullopt;
    if (!next) break;
    defect = *next;
  }
  return std::nullopt;
}

Discovery Search::Shrunk(const Defect& defect) {
  Discovery discovery{defect};
  const Instant end = std::chrono::steady_clock::now() + kTimeToShrinkAHistory;
  const Retrial retry = [&](const History& candidate) -> std::optional<History> {
    const std::optional<Played> played =
        std::chrono::steady_clock::now() < end ? workers_.Repeat(candidate) : std::nullopt;
    if (!played) discovery.caveat = "Shrinking was cut short.";
    const std::optional<Defect> again = WithSymptom(played, defect.Symptom());
    if (!again) return std::nullopt;
    discovery.defect = *again;
    return again->history;
  };
  if (const std::optional<History> repeated = retry(defect.history)) {
    Shrink(*repeated, retry);
  } else if (discovery.caveat.empty()) {
    discovery.caveat = "It did not happen a second time, so the case is not shrunk.";
  }
  if (known_.Has(discovery.defect.Cause())) return discovery;
  if (std::optional<Played> last = workers_.Repeat(discovery.defect.history, true))
    discovery.evidence = std::move(last->evidence);
  return discovery;
}

}  // namespace ibconform::explorer
