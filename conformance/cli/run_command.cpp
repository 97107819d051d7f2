#include <fmt/format.h>

#include "conformance/cli/bisect.h"
#include "conformance/cli/commands.h"
#include "conformance/cli/conclusion.h"
#include "conformance/cli/progress.h"
#include "conformance/cli/provenance.h"
#include "conformance/cli/replay.h"
#include "conformance/cli/standard_output.h"
#include "conformance/cli/target_choice.h"
#include "conformance/os/cores.h"
#include "conformance/runner/evidence.h"
#include "conformance/runner/selection.h"
#include "conformance/runner/supervisor.h"
#include "conformance/runner/survival.h"
#include "conformance/spec/requirements/liveness.h"
#include "conformance/targets/sm/site/site_config.h"

namespace ibconform::cli {
namespace {

namespace fs = std::filesystem;
using report::TestResult;
using report::Verdict;

// An SM that is lost in this many tests in a row would be lost in all the rest, and slowly.
constexpr unsigned kMostLossesInARow = 12;

runner::Tests TestsOf(const RunOptions& options) {
  return Select(options.tests, runner::ParseShard(options.shard), options.guest.kernel.has_value());
}

// Tests of an external SM spend most of their time waiting, and those of a guest none.
unsigned JobsFor(const RunOptions& options, const harness::Target& target) {
  const unsigned cores = std::max<unsigned>(1, os::AllowedCores().size());
  if (target.LiveTopology() || !options.peer.empty()) return 1;  // The tests share one port.
  if (options.jobs > 0) return options.jobs;
  return target.Has(harness::Ability::kVirtualTime) || options.guest.kernel
             ? cores
             : std::min(5 * cores, 32U);
}

// The tables of a large subnet take long to read at a polite rate, a guest has a watchdog of its
// own, and a real CM retries for minutes.
bool IsSlow(const RunOptions& options) {
  return options.guest.kernel || !options.device.empty() || !options.wire.empty();
}

Duration UsualLimitFor(const RunOptions& options) { return IsSlow(options) ? 600s : 60s; }

Duration TimeLimitFor(const RunOptions& options) {
  return options.time_limit == 0 && IsSlow(options) ? UsualLimitFor(options)
                                                    : options.time_limit * 1s;
}

bool LostTheSm(const TestResult& test) {
  return std::ranges::any_of(test.outcome.findings, [](const harness::Finding& finding) {
    return finding.Is(harness::Loss::kHung) || finding.requirement == req::kBringsSubnetUp.id;
  });
}

struct CommitIsUnusable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::unique_ptr<harness::Target> BuiltTarget(const RunOptions& options) {
  if (options.bisect.empty()) return ChooseTarget(options);
  try {
    BuildCommit(options.bisect);
    return ChooseTarget(options);
  } catch (const std::runtime_error& error) {
    throw CommitIsUnusable(error.what());
  }
}

// No configuration excuses a crash.
bool MayRestOnDefaults(const TestResult& test) {
  return !test.outcome.findings.empty() &&
         std::ranges::none_of(test.outcome.findings, [](const harness::Finding& finding) {
           return finding.Is(harness::Loss::kEnded);
         });
}

TestResult HeldAgainst(TestResult test, const TestResult& control) {
  harness::Outcome& outcome = test.outcome;
  if (control.outcome.findings.empty()) {
    outcome.verdict = Verdict::kInconclusive;
    outcome.message =
        "only with the site's configuration, which the test may not allow for: " + outcome.message;
  } else {
    outcome.verdict = control.outcome.verdict;
    outcome.message = control.outcome.message;
  }
  outcome.findings = control.outcome.findings;
  return test;
}

// What can be refused at once comes before the target, which may boot a kernel or walk a subnet.
class TestRun {
 public:
  explicit TestRun(const RunOptions& options)
      : options_(options),
        tests_(TestsOf(options)),
        total_(tests_.size()),
        gate_(options.files, runner::AllResultIds(), total_),
        evidence_(options.files.out.empty()
                      ? nullptr
                      : std::make_unique<runner::Evidence>(options.files.out)),
        target_(BuiltTarget(options)),
        supervisor_(*target_, options.seed, /*capturing=*/evidence_ != nullptr),
        progress_(options, gate_, total_),
        report_(BlankReport(options, *target_, total_)) {
    gate_.RequireFits(report_.target);
    supervisor_.GiveEachTest(TimeLimitFor(options), SlowdownFor(options));
  }

  int Perform() {
    const bool could_judge = TryToJudge();
    std::ranges::sort(report_.tests, {}, &TestResult::id);
    const std::optional<int> signal = supervisor_.StopRequest();
    if (signal)
      report_.stopped =
          fmt::format("interrupted after {} of {} tests", report_.tests.size(), total_);
    if (const auto trouble = target_->PutAway()) report_.Stop(*trouble);

    const bool has_begun = could_judge || !report_.tests.empty();
    const int status =
        Conclude(report_, gate_, options_.files.out, has_begun ? progress_.Finish(report_) : "");
    if (evidence_) evidence_->DropTheRest();
    if (signal) return ExitStatusForSignal(*signal);
    if (!options_.bisect.empty()) return StatusOfCommit(report_);
    return could_judge ? status : kExitUsage;
  }

 private:
  bool HasExternalSm() const { return options_.sm.program != "reference"; }
  bool GoesOn() { return report_.stopped.empty() && !supervisor_.StopRequest(); }

  // Whatever goes wrong, the results so far are kept and the equipment is put away.
  bool TryToJudge() try {
    const std::string trouble = HasExternalSm() ? TroubleStarting(supervisor_) : "";
    if (!trouble.empty()) throw std::runtime_error(CannotStartText(options_.sm, trouble));
    if (GoesOn())
      supervisor_.Run(tests_, JobsFor(options_, *target_), std::bind_front(&TestRun::Take, this));
    JudgeSuspectsWithoutSiteConfig();
    RequireLossesToBeExcusable();
    return true;
  } catch (const std::exception& error) {
    report_.Stop(error.what());
    return false;
  }

  // Also without a baseline, since `merge` may bring one. On a live subnet no test may run that the
  // user has not chosen.
  void RequireLossesToBeExcusable() {
    if (GoesOn() && HasExternalSm()) report_.stopped = TroubleIdling(supervisor_, report_.tests);
    if (GoesOn() && !target_->LiveTopology())
      report_.stopped = TroubleSurviving(supervisor_, report_.tests, AllowedTests(options_.tests));
  }

  // Returns whether the run goes on.
  bool Take(TestResult test, const fs::path& folder) {
    const bool needs_attention = report::NeedsAttention(test.outcome.verdict);
    if (needs_attention) test.replay = ReplayCommand(options_, test.id);
    if (evidence_ && !folder.empty() && (needs_attention || options_.all_captures)) {
      if (fs::exists(folder / runner::kCaptureFile))
        test.capture = evidence_->Keep(test.id, folder / runner::kCaptureFile);
      for (const char* file : {runner::kLogFile, runner::kFramesFile}) {
        if (fs::exists(folder / file)) evidence_->Keep(test.id, folder / file);
      }
    }
    if (!options_.sm.site || !MayRestOnDefaults(test)) return Record(std::move(test));
    suspects_.emplace(test.id, std::move(test));
    return true;
  }

  // Tests take an SM's defaults for granted wherever they set nothing. So a finding stands only if
  // the SM gets it without the site's file too.
  void JudgeSuspectsWithoutSiteConfig() {
    runner::Tests again = tests_;
    std::erase_if(again,
                  [&](const harness::TestCase* test) { return !suspects_.contains(test->id); });
    if (again.empty() || !GoesOn()) return;
    options_.sm.site->is_set_aside = true;
    supervisor_.Run(again, JobsFor(options_, *target_),
                    [this](const TestResult& control, const fs::path& /*folder*/) {
                      return Record(HeldAgainst(std::move(suspects_.at(control.id)), control));
                    });
  }

  bool Record(TestResult test) {
    if (test.outcome.verdict != Verdict::kNotApplicable)
      losses_in_a_row_ = LostTheSm(test) ? losses_in_a_row_ + 1 : 0;
    progress_.Show(test);
    report_.stopped = ReasonToStop(report_.tests.emplace_back(std::move(test)));
    return report_.stopped.empty();
  }

  // Empty if there is none.
  std::string ReasonToStop(const TestResult& last) const {
    if (losses_in_a_row_ > 0 && !options_.device.empty()) return "the SM no longer answers";
    if (losses_in_a_row_ == kMostLossesInARow)
      return fmt::format("the implementation hung in {} tests in a row", kMostLossesInARow);
    const bool accuses =
        last.outcome.verdict == Verdict::kFail || last.outcome.verdict == Verdict::kWarn;
    return options_.fail_fast && accuses && !gate_.Knows(last) ? "stopped by --fail-fast" : "";
  }

  const RunOptions& options_;
  std::vector<const harness::TestCase*> tests_;
  size_t total_;
  runner::Gate gate_;
  std::unique_ptr<runner::Evidence> evidence_;  // Null without --out.
  std::unique_ptr<harness::Target> target_;
  runner::Supervisor supervisor_;
  Progress progress_;
  report::Report report_;
  std::map<std::string, TestResult> suspects_;
  unsigned losses_in_a_row_ = 0;
};

int UseGuest(const RunOptions& options) {
  const runner::ResultFiles& files = options.files;
  if (!files.out.empty() || !files.baseline.empty() || !files.write_baseline.empty() ||
      !options.tests.filters.empty() || !options.bisect.empty())
    throw std::runtime_error(
        "--exec and --shell run no test, and so take no filter, folder, baseline or --bisect");
  FabricOptions fabric{.topology = "star:3",
                       .guest = options.guest,
                       .simulation = {.sm = options.sm, .seed = options.seed}};
  if (!options.shell) fabric.simulation.command = {"bash", "-c", options.exec};
  return RunFabric(fabric);
}

}  // namespace

double SlowdownFor(const RunOptions& options) {
  return std::max(1.0, std::chrono::duration<double>(options.time_limit) / UsualLimitFor(options));
}

int Run(const RunOptions& options) try {
  if (options.gdb) return Debug(options);
  return options.shell || !options.exec.empty() ? UseGuest(options) : TestRun(options).Perform();
} catch (const CommitIsUnusable& error) {
  Complain(error.what());
  return kExitSkipCommit;
}

}  // namespace ibconform::cli
