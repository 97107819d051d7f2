#include <fmt/format.h>

#include <thread>

#include "conformance/cli/commands.h"
#include "conformance/cli/conclusion.h"
#include "conformance/cli/evidence.h"
#include "conformance/cli/guest_command.h"
#include "conformance/cli/guest_runs.h"
#include "conformance/cli/progress.h"
#include "conformance/cli/provenance.h"
#include "conformance/cli/replay.h"
#include "conformance/cli/selection.h"
#include "conformance/cli/sm_choice.h"
#include "conformance/cli/supervisor.h"
#include "conformance/cli/survival.h"
#include "conformance/spec/requirements/liveness.h"
#include "conformance/targets/linux/linux_target.h"
#include "conformance/targets/reference.h"
#include "conformance/targets/remote/bridged_target.h"
#include "hwtests/hardware_target.h"

namespace ibconform::cli {
namespace {

namespace fs = std::filesystem;
using report::TestResult;
using report::Verdict;

// An SM that is lost in this many tests in a row would be lost in all the rest, and slowly.
constexpr unsigned kMostLossesInARow = 12;

std::unique_ptr<harness::Target> ChooseTarget(const RunOptions& options) {
  if (!options.ipoib_plugin.empty()) return targets::IpoibPluginTarget(options.ipoib_plugin);
  if (!options.device.empty())
    return hardware::HardwareTarget(options.device, options.lab, options.allow_changes);
  if (options.guest.kernel) return std::make_unique<guest::LinuxTarget>(SoftwareOf(options.guest));
  if (options.channel == "bridge") {
    if (!FindExternalSm(options.sm)) return remote::BridgedTarget();
    throw std::runtime_error("--channel bridge judges the bridge itself, and excludes --sm");
  }
  using enum targets::ChannelKind;
  return SmTarget(options.sm, options.channel == "mthca" ? kMthca : kLight);
}

// Tests of a real process spend most of their time waiting.
unsigned JobsFor(const RunOptions& options, const harness::Target& target) {
  const unsigned cores = std::max(1U, std::thread::hardware_concurrency());
  if (target.LiveTopology()) return 1;  // The tests share one port.
  if (options.jobs > 0) return options.jobs;
  return target.Has(harness::Ability::kVirtualTime) ? cores : std::min(4 * cores, 32U);
}

// The tables of a large subnet take long to read at a polite rate, and a guest has a watchdog of
// its own.
Duration TimeLimitFor(const RunOptions& options) {
  const bool is_slow = options.guest.kernel || !options.device.empty();
  return options.time_limit == 0 && is_slow ? 600s : options.time_limit * 1s;
}

bool LostTheSm(const TestResult& test) {
  return std::ranges::any_of(test.outcome.findings, [](const harness::Finding& finding) {
    return finding.how == "it hung" || finding.requirement == req::kBringsSubnetUp.id;
  });
}

// What can be refused at once comes before the target, which may boot a kernel or walk a subnet.
class TestRun {
 public:
  explicit TestRun(const RunOptions& options)
      : options_(options),
        tests_(Select(options)),
        in_guest_(options.guest.kernel ? std::make_unique<GuestRuns>(tests_, options.seed)
                                       : nullptr),
        total_(tests_.size() + (in_guest_ ? in_guest_->result_count() : 0)),
        gate_(options.files, AllResultIds(), total_),
        evidence_(options.files.out.empty() ? nullptr
                                            : std::make_unique<Evidence>(options.files.out)),
        target_(ChooseTarget(options)),
        equipment_(dynamic_cast<targets::Equipment*>(target_.get())),
        supervisor_(*target_, options.seed, /*capturing=*/evidence_ != nullptr),
        progress_(options, gate_, total_),
        report_(BlankReport(options, *target_, total_)) {
    gate_.RequireFits(report_.target);
    supervisor_.GiveEachTest(TimeLimitFor(options));
    if (equipment_) supervisor_.Use(*equipment_);
  }

  int Perform() {
    const bool could_judge = TryToJudge();
    std::ranges::sort(report_.tests, {}, &TestResult::id);
    const std::optional<int> signal = supervisor_.StopRequest();
    if (signal)
      report_.stopped =
          fmt::format("interrupted after {} of {} tests", report_.tests.size(), total_);
    if (const auto trouble = equipment_ ? equipment_->PutAway() : std::nullopt)
      report_.Stop(*trouble);

    const bool has_begun = could_judge || !report_.tests.empty();
    const int status =
        Conclude(report_, gate_, options_.files.out, has_begun ? progress_.Finish(report_) : "");
    if (evidence_) evidence_->DropTheRest();
    if (signal) return ExitStatusForSignal(*signal);
    return could_judge ? status : kExitUsage;
  }

 private:
  bool HasExternalSm() const { return options_.sm.program != "reference"; }
  bool GoesOn() { return report_.stopped.empty() && !supervisor_.StopRequest(); }

  // Whatever goes wrong, the results so far are kept and the equipment is put away.
  bool TryToJudge() try {
    const std::string trouble = HasExternalSm() ? TroubleStarting(supervisor_) : "";
    if (!trouble.empty()) throw std::runtime_error(CannotStartText(options_.sm, trouble));
    if (GoesOn()) RunTests();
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
      report_.stopped = TroubleSurviving(supervisor_, report_.tests, AllowedTests(options_));
  }

  void RunTests() {
    const Supervisor::Sink sink = std::bind_front(&TestRun::Take, this);
    const unsigned jobs = JobsFor(options_, *target_);
    in_guest_ ? in_guest_->Run(supervisor_, tests_, jobs, sink)
              : supervisor_.Run(tests_, jobs, sink);
  }

  // Returns whether the run goes on.
  bool Take(TestResult test, const fs::path& folder) {
    const bool needs_attention = report::NeedsAttention(test.outcome.verdict);
    if (needs_attention) test.replay = ReplayCommand(options_, GuestRuns::TestOf(test.id));
    if (evidence_ && !folder.empty() && (needs_attention || options_.all_captures)) {
      if (fs::exists(folder / kCaptureFile))
        test.capture = evidence_->Keep(test.id, folder / kCaptureFile);
      if (fs::exists(folder / kLogFile)) evidence_->Keep(test.id, folder / kLogFile);
    }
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
  std::unique_ptr<GuestRuns> in_guest_;
  size_t total_;
  Gate gate_;
  std::unique_ptr<Evidence> evidence_;  // Null without --out.
  std::unique_ptr<harness::Target> target_;
  targets::Equipment* equipment_;
  Supervisor supervisor_;
  Progress progress_;
  report::Report report_;
  unsigned losses_in_a_row_ = 0;
};

int UseGuest(const RunOptions& options) {
  const ResultFiles& files = options.files;
  if (!files.out.empty() || !files.baseline.empty() || !files.write_baseline.empty() ||
      !options.tests.filters.empty())
    throw std::runtime_error(
        "--exec and --shell run no test, and so take no filter, folder or baseline");
  FabricOptions fabric{
      .topology = "star:3", .guest = options.guest, .simulation = {.seed = options.seed}};
  if (!options.shell) fabric.simulation.command = {"bash", "-c", options.exec};
  return RunFabric(fabric);
}

}  // namespace

int Run(const RunOptions& options) {
  return options.shell || !options.exec.empty() ? UseGuest(options) : TestRun(options).Perform();
}

}  // namespace ibconform::cli
