#include "conformance/runner/survival.h"

#include <algorithm>

#include "conformance/harness/checks.h"
#include "conformance/harness/scenario.h"
#include "conformance/spec/requirements/ipoib_plugin.h"
#include "conformance/spec/requirements/liveness.h"

namespace ibconform::runner {
namespace {

using report::TestResult;
using report::Verdict;

constexpr Duration kLongestIdling = 5s;
constexpr unsigned kMostControls = 3;
// A run of known crashes alone is a small one.
constexpr ptrdiff_t kMostLossesWithNoSurvival = 8;

bool IsLoss(const harness::Finding& finding) {
  const std::array rules{req::kStaysAlive.id, req::kBringsSubnetUp.id, req::kStackStaysSound.id,
                         req::kPluginKeepsRunning.id};
  return finding.Is(harness::Loss::kHung) || finding.Is(harness::Loss::kEnded) ||
         std::ranges::count(rules, finding.requirement) > 0;
}

bool Survived(const TestResult& test) {
  const Verdict verdict = test.outcome.verdict;
  return !WasLost(test) &&
         (verdict == Verdict::kPass || verdict == Verdict::kWarn || verdict == Verdict::kFail);
}

// How the SM is lost if it brings up the simplest subnet and is then left alone for so long.
std::string TroubleAlone(Supervisor& supervisor, Duration span) {
  const harness::TestCase probe{"start", harness::Verifies(req::kBringsSubnetUp), harness::Needs(),
                                [span](harness::Scenario& test) {
                                  harness::Subnet& subnet = test.subnet();
                                  harness::Expect("the SM's port has a LID",
                                                  subnet.sm_port().lid() != 0);
                                  subnet.Watch(span);
                                }};
  std::string trouble;
  supervisor.Run({&probe}, 1, [&](const TestResult& result, const std::filesystem::path&) {
    const harness::Outcome& outcome = result.outcome;
    const auto loss = std::ranges::find_if(outcome.findings, IsLoss);
    if (loss == outcome.findings.end() && outcome.verdict != Verdict::kError) return true;
    const bool explained = loss != outcome.findings.end() && !loss->differences.empty();
    trouble = explained ? loss->differences[0].actual : outcome.message;
    return true;
  });
  return trouble;
}

}  // namespace

bool WasLost(const TestResult& test) { return std::ranges::any_of(test.outcome.findings, IsLoss); }

std::string TroubleStarting(Supervisor& supervisor) { return TroubleAlone(supervisor, {}); }

std::string TroubleIdling(Supervisor& supervisor, const std::vector<TestResult>& results) {
  if (std::ranges::none_of(results, WasLost)) return "";
  std::chrono::duration<double> shortest_life = kLongestIdling;
  for (const TestResult& test : results) {
    if (WasLost(test))
      shortest_life = std::min(shortest_life, std::chrono::duration<double>(test.seconds));
  }
  const std::string trouble =
      TroubleAlone(supervisor, std::chrono::duration_cast<Duration>(shortest_life));
  return trouble.empty() ? "" : "the SM does not stay up even when it is left alone: " + trouble;
}

std::string TroubleSurviving(Supervisor& supervisor, const std::vector<TestResult>& results,
                             std::vector<const harness::TestCase*> controls) {
  if (std::ranges::none_of(results, WasLost) || std::ranges::any_of(results, Survived)) return "";
  if (std::ranges::count_if(results, WasLost) > kMostLossesWithNoSurvival) controls.clear();
  std::erase_if(controls, [&](const harness::TestCase* test) {
    return std::ranges::count(results, test->id, &TestResult::id) > 0;
  });
  bool survived = false;
  unsigned tried = 0;
  supervisor.Run(controls, 1, [&](const TestResult& result, const std::filesystem::path&) {
    if (result.outcome.verdict != Verdict::kNotApplicable) ++tried;
    survived = Survived(result);
    return !survived && tried < kMostControls;
  });
  return survived ? "" : "the implementation has survived no test, which no baseline excuses";
}

}  // namespace ibconform::runner
