#include <fmt/format.h>

#include <algorithm>

#include "conformance/cli/commands.h"
#include "conformance/cli/standard_output.h"
#include "conformance/cli/target_choice.h"
#include "conformance/explorer/case_files.h"
#include "conformance/explorer/generator.h"
#include "conformance/explorer/shrink.h"
#include "conformance/explorer/trial.h"
#include "conformance/report/files.h"
#include "conformance/report/text.h"
#include "conformance/runner/selection.h"
#include "conformance/runner/supervisor.h"

namespace ibconform::cli {
namespace {

using explorer::Case;
using explorer::CaseFiles;
using explorer::Failure;
using explorer::TrialResult;

// Enough for state to build up in the SM, and few enough to shrink.
constexpr uint64_t kMadsPerLife = 250;
constexpr Duration kTimeToShrink = 300s;
constexpr size_t kMessagesShown = 10;

std::string Mads(uint64_t count) { return fmt::format("{} MAD{}", count, count == 1 ? "" : "s"); }

class Campaign {
 public:
  explicit Campaign(const FuzzOptions& options)
      : options_(options),
        target_(ChooseTarget({.sm = options.sm})),
        supervisor_(*target_, /*seed=*/1, /*capturing=*/true) {
    supervisor_.GiveEachTest(60s + 2s * options.hang_after);
  }

  int Replay(const Case& messages) {
    RequireStart();
    const TrialResult result = Try(messages);
    if (Stopped()) return Conclude(0, "interrupted");
    if (!result.failure)
      return Conclude(0, fmt::format("{} survived {}", target_->Name(), Mads(result.sent)));
    Show({messages.begin(), messages.begin() + static_cast<std::ptrdiff_t>(result.sent)},
         *result.failure);
    return kExitFailure;
  }

  int Search() {
    options_.kinds.RequireEachMatches(
        explorer::AllKinds(),
        "no kind of MAD matches; kinds are sa.PathRecord and the like, rmpp, sminfo and trap");
    explorer::Generator generator(
        options_.seed, target_->DefaultSaKey().value_or(0),
        [&](const std::string& kind) { return options_.kinds.Choose(kind); });
    report::MakeWritableFolder(options_.out, explorer::kRoomForACase);
    RequireStart();

    Case waiting;
    for (uint64_t sent = 0; sent < options_.count;) {
      const Case more =
          generator.Next(std::min(kMadsPerLife, options_.count - sent) - waiting.size());
      waiting.insert(waiting.end(), more.begin(), more.end());
      const TrialResult result = Try(waiting);
      if (Stopped()) return Conclude(0, fmt::format("interrupted after {}", Mads(sent)));
      if (!result.came_up) throw CannotStart(*result.failure);
      sent += result.sent;
      const auto unsent = waiting.begin() + static_cast<std::ptrdiff_t>(result.sent);
      if (result.failure) return Report({waiting.begin(), unsent}, *result.failure, sent);
      waiting.erase(waiting.begin(), unsent);
    }
    return Conclude(0, fmt::format("{} survived {} of seed {}", target_->Name(),
                                   Mads(options_.count), options_.seed));
  }

 private:
  bool Stopped() { return supervisor_.StopRequest().has_value(); }

  // A trial that a signal cuts short has no failure.
  TrialResult Try(const Case& messages) {
    TrialResult result;
    if (Stopped()) return result;
    const harness::TestCase trial = explorer::TrialOf(messages, options_.hang_after * 1s);
    supervisor_.Run(
        {&trial}, 1, [&](const report::TestResult& test, const std::filesystem::path& folder) {
          result = explorer::ResultOfTrial(test.outcome, messages);
          latest_evidence_ = result.failure ? explorer::EvidenceIn(folder) : CaseFiles();
          return true;
        });
    return result;
  }

  std::runtime_error CannotStart(const Failure& failure) const {
    std::string text = CannotStartText(options_.sm, failure.detail);
    std::ranges::replace(text, '\n', ' ');
    return std::runtime_error(text);
  }

  void RequireStart() {
    if (const std::optional<Failure> failure = Try({}).failure) throw CannotStart(*failure);
  }

  int Report(Case messages, Failure failure, uint64_t sent) {
    Print(fmt::format("Seed {} failed within {}: {}. Shrinking.\n", options_.seed, Mads(sent),
                      failure.how));
    CaseFiles evidence = latest_evidence_;
    const auto deadline = std::chrono::steady_clock::now() + kTimeToShrink;
    const auto has_time = [&] { return std::chrono::steady_clock::now() < deadline; };
    const auto fails_alike = [&](const Case& candidate) {
      const TrialResult result = has_time() ? Try(candidate) : TrialResult();
      if (!result.failure || !result.came_up || result.failure->how != failure.how) return false;
      failure = *result.failure;
      evidence = latest_evidence_;
      return true;
    };
    const bool repeats = fails_alike(messages);
    if (repeats) messages = explorer::Shrink(messages, fails_alike);

    Show(messages, failure);
    if (Stopped() || !has_time()) {
      Print("Shrinking was cut short.\n");
    } else if (!repeats) {
      Print("It did not happen a second time, so the case is not shrunk.\n");
    }
    evidence[".json"] = explorer::ToJson(messages, target_->Name(), failure.how);
    const std::filesystem::path file =
        explorer::SaveCase(options_.out, fmt::format("fuzz-{}", options_.seed), evidence);
    return Conclude(kExitFailure, fmt::format("Replay it with --replay {}", file.string()));
  }

  void Show(const Case& messages, const Failure& failure) const {
    Print(fmt::format("FAIL {}, after {}: {}\n", target_->Name(), Mads(messages.size()),
                      report::Printable(failure.detail)));
    if (messages.size() > kMessagesShown) return;
    for (const explorer::Message& message : messages)
      Print(fmt::format("  {}\n", Describe(message)));
  }

  int Conclude(int status, const std::string& text) {
    Print(fmt::format("{}\n", text));
    const std::optional<int> signal = supervisor_.StopRequest();
    return signal ? ExitStatusForSignal(*signal) : status;
  }

  const FuzzOptions& options_;
  std::unique_ptr<harness::Target> target_;
  runner::Supervisor supervisor_;
  CaseFiles latest_evidence_;
};

}  // namespace

int Fuzz(const FuzzOptions& options) {
  if (options.count == 0) throw std::runtime_error("--count: expected at least 1");
  if (options.hang_after == 0) throw std::runtime_error("--hang-after: expected at least 1");
  if (options.replay.empty()) return Campaign(options).Search();
  const Case messages = explorer::ReadCase(options.replay);
  return Campaign(options).Replay(messages);
}

}  // namespace ibconform::cli
