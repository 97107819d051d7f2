#include <fmt/format.h>

#include <cstring>
#include <thread>

#include "conformance/cli/commands.h"
#include "conformance/cli/guest_runs.h"
#include "conformance/cli/progress.h"
#include "conformance/cli/report/files.h"
#include "conformance/cli/report/text.h"
#include "conformance/cli/selection.h"
#include "conformance/cli/supervisor.h"
#include "conformance/harness/checks.h"
#include "conformance/harness/scenario.h"
#include "conformance/spec/requirements/liveness.h"
#include "conformance/targets/external_sm.h"
#include "conformance/targets/linux/linux_target.h"
#include "conformance/targets/reference.h"
#include "conformance/targets/remote/bridged_target.h"
#include "hwtests/hardware_target.h"

namespace ibconform::cli {
namespace {

namespace fs = std::filesystem;
using report::Baseline;
using report::TestResult;
using report::Verdict;

// An SM that is lost in this many tests in a row would be lost in all the rest, and slowly.
constexpr unsigned kMostLossesInARow = 12;

std::unique_ptr<harness::Target> ChooseTarget(const RunOptions& options) {
  if (!options.ipoib_plugin.empty()) return targets::IpoibPluginTarget(options.ipoib_plugin);
  if (!options.device.empty())
    return hardware::HardwareTarget(options.device, options.lab, options.allow_changes);
  if (options.kernel) return std::make_unique<guest::LinuxTarget>(*options.kernel);
  if (options.channel == "bridge" && options.sm.empty()) return remote::BridgedTarget();
  const auto channel =
      options.channel == "mthca" ? targets::ChannelKind::kMthca : targets::ChannelKind::kLight;
  if (options.sm.empty() || options.sm == "reference") return targets::ReferenceTarget(channel);
  return targets::ExternalSmTarget(targets::SmProgram::Find(options.sm, options.profile), channel);
}

// Tests of a real process spend most of their time waiting.
unsigned JobsFor(const RunOptions& options, const harness::Target& target) {
  const unsigned cores = std::max(1U, std::thread::hardware_concurrency());
  if (target.LiveTopology()) return 1;  // The tests share one port.
  if (options.jobs > 0) return options.jobs;
  return target.Has(harness::Ability::kVirtualTime) ? cores : std::min(4 * cores, 32U);
}

// The tables of a large subnet take long to read at a polite rate.
Duration TimeLimitFor(const RunOptions& options) {
  if (options.time_limit == 0 && options.kernel) return 600s;  // A guest has a watchdog of its own.
  return options.time_limit == 0 && !options.device.empty() ? 600s : options.time_limit * 1s;
}

std::string ShellWord(const std::string& word) {
  const auto plain = [](unsigned char c) { return std::isalnum(c) || std::strchr("_-+./:=", c); };
  if (std::ranges::all_of(word, plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

std::string ReplayCommand(const RunOptions& options, const std::string& id) {
  std::string command = ShellWord(options.program) + " run";
  if (!options.sm.empty()) command += " --sm " + ShellWord(options.sm);
  if (!options.profile.empty()) command += " --profile " + ShellWord(options.profile);
  if (!options.ipoib_plugin.empty())
    command += " --ipoib-plugin " + ShellWord(options.ipoib_plugin);
  if (!options.device.empty()) command += " --device " + ShellWord(options.device);
  for (const std::string& library : options.test_libraries)
    command += " --tests " + ShellWord(library);
  if (!options.lab.empty()) command += " --lab " + ShellWord(options.lab);
  if (options.allow_changes) command += " --allow-changes";
  if (options.kernel)
    command += " --linux" + (options.kernel->empty() ? "" : " " + ShellWord(*options.kernel));
  if (options.channel != "light") command += " --channel " + options.channel;
  return fmt::format("{} --seed {} --filter {} --out replay", command, options.seed,
                     GuestRuns::TestOf(id));
}

bool NeedsAttention(Verdict verdict) {
  return verdict != Verdict::kPass && verdict != Verdict::kNotApplicable;
}

bool LostTheSm(const TestResult& test) {
  return std::ranges::any_of(test.outcome.findings, [](const harness::Finding& finding) {
    return finding.how == "it hung" || finding.requirement == req::kBringsSubnetUp.id;
  });
}

// Keeps a test's capture and logs beside the report, and removes those of an earlier run.
void FileEvidence(const RunOptions& options, const fs::path& folder, TestResult& test) {
  const bool wanted = options.all_captures || NeedsAttention(test.outcome.verdict);
  for (const char* file : {kCaptureFile, kLogFile}) {
    const fs::path name = fs::path("captures") / (test.id + fs::path(file).extension().string());
    fs::remove(options.out / name);
    if (!wanted || folder.empty() || !fs::exists(folder / file)) continue;
    fs::create_directories(options.out / name.parent_path());
    report::WriteWhole(options.out / name, report::ReadWhole(folder / file));
    if (name.extension() == ".pcap") test.capture = name;
  }
}

// Why the SM cannot bring up the simplest subnet, if it cannot.
std::string TroubleStarting(Supervisor& supervisor) {
  const harness::TestCase probe{"start", harness::Verifies(req::kBringsSubnetUp), harness::Needs(),
                                [](harness::Scenario& test) {
                                  const harness::Subnet& subnet = test.subnet();
                                  harness::Expect("the SM's port has a LID",
                                                  subnet.sm_port().lid() != 0);
                                }};
  std::string trouble;
  supervisor.Run({&probe}, 1, [&](const TestResult& result, const fs::path& /*folder*/) {
    const harness::Outcome& outcome = result.outcome;
    const bool lost =
        outcome.verdict == Verdict::kError || (outcome.checks == outcome.findings.size());
    if (!lost) return true;
    const bool explained = !outcome.findings.empty() && !outcome.findings[0].differences.empty();
    trouble = explained ? outcome.findings[0].differences[0].actual : outcome.message;
    return true;
  });
  return trouble;
}

// Empty if the target can be started.
std::string ReasonNotToStart(const RunOptions& options, const harness::Target& target,
                             Supervisor& supervisor) {
  const std::string trouble = options.sm.empty() ? "" : TroubleStarting(supervisor);
  if (trouble.empty()) return "";
  return fmt::format(
      "cannot start {}: {}{}", options.sm, trouble,
      target.DefaultSaKey() ? "" : "\nIt has no profile. If it runs OpenSM, add --profile opensm.");
}

// Empty if the run goes on.
std::string ReasonToStop(const RunOptions& options, const TestResult& last,
                         unsigned losses_in_a_row) {
  if (losses_in_a_row > 0 && !options.device.empty()) return "the SM no longer answers";
  if (losses_in_a_row == kMostLossesInARow)
    return fmt::format("the implementation hung in {} tests in a row", kMostLossesInARow);
  const bool accuses =
      last.outcome.verdict == Verdict::kFail || last.outcome.verdict == Verdict::kWarn;
  return options.fail_fast && accuses ? "stopped by --fail-fast" : "";
}

void RunTests(const RunOptions& options, const std::vector<const harness::TestCase*>& tests,
              GuestRuns* in_guest, unsigned jobs, Supervisor& supervisor, Progress& progress,
              report::Report& report) {
  unsigned losses_in_a_row = 0;
  const Supervisor::Sink sink = [&](TestResult test, const fs::path& folder) {
    if (NeedsAttention(test.outcome.verdict)) test.replay = ReplayCommand(options, test.id);
    if (!options.out.empty()) FileEvidence(options, folder, test);
    if (test.outcome.verdict != Verdict::kNotApplicable)
      losses_in_a_row = LostTheSm(test) ? losses_in_a_row + 1 : 0;
    progress.Show(test);
    report.tests.push_back(std::move(test));
    report.stopped = ReasonToStop(options, report.tests.back(), losses_in_a_row);
    return report.stopped.empty();
  };
  in_guest ? in_guest->Run(supervisor, tests, jobs, sink) : supervisor.Run(tests, jobs, sink);
  std::ranges::sort(report.tests, {}, &TestResult::id);
}

int RunInGuest(const RunOptions& options) {
  FabricOptions site{.topology = "star:3", .kernel = options.kernel, .seed = options.seed};
  if (!options.shell) site.command = {"bash", "-c", options.exec};
  return RunFabric(site);
}

}  // namespace

int Run(const RunOptions& options) {
  if (options.shell || !options.exec.empty()) return RunInGuest(options);
  std::vector<const harness::TestCase*> tests = Select(options);
  const auto in_guest = options.kernel ? std::make_unique<GuestRuns>(tests, options.seed) : nullptr;
  const size_t total = tests.size() + (in_guest ? in_guest->result_count() : 0);
  const std::unique_ptr<harness::Target> target = ChooseTarget(options);
  const std::optional<Baseline> baseline =
      options.baseline.empty() ? std::nullopt : std::optional(Baseline::Read(options.baseline));
  if (!options.out.empty()) report::PrepareFolder(options.out);
  std::optional<Baseline> updated = Baseline::ToUpdate(options.write_baseline);

  Supervisor supervisor(*target, options.seed, !options.out.empty());
  supervisor.GiveEachTest(TimeLimitFor(options));
  if (auto* equipment = dynamic_cast<targets::Equipment*>(target.get())) supervisor.Use(*equipment);
  Progress progress(options, baseline ? &*baseline : nullptr, total);
  report::Report report{.target = target->Name(),
                        .seed = options.seed,
                        .shard = ParseShard(options.shard),
                        .facts = target->Facts()};

  report.stopped = ReasonNotToStart(options, *target, supervisor);
  const bool has_started = report.stopped.empty();
  if (has_started && !supervisor.StopRequest())
    RunTests(options, tests, in_guest.get(), JobsFor(options, *target), supervisor, progress,
             report);
  const std::optional<int> signal = supervisor.StopRequest();
  if (signal)
    report.stopped = fmt::format("interrupted after {} of {} tests", report.tests.size(), total);

  std::optional<std::vector<report::Change>> changes;
  if (baseline) changes = baseline->Changes(report, AllResultIds());
  if (has_started) progress.Finish(report, changes.value_or(std::vector<report::Change>()));
  if (!options.out.empty()) WriteReports(report, options.out, changes);
  if (!report.stopped.empty()) {
    fmt::print(stderr, "ibconform: {}\n", report::Printable(report.stopped));
    if (signal) return ExitStatusForSignal(*signal);
    return has_started ? kExitFailure : kExitUsage;
  }
  if (updated) {
    updated->Update(report, AllResultIds());
    report::WriteWhole(options.write_baseline, updated->ToJson());
  }
  const bool succeeds = changes ? changes->empty() : report.Passes();
  return succeeds ? 0 : kExitFailure;
}

}  // namespace ibconform::cli
