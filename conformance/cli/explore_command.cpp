#include <fmt/format.h>

#include <algorithm>

#include "conformance/cli/commands.h"
#include "conformance/cli/replay.h"
#include "conformance/cli/standard_output.h"
#include "conformance/cli/target_choice.h"
#include "conformance/explorer/exploration.h"
#include "conformance/explorer/hosts/host_worlds.h"
#include "conformance/explorer/subnet/subnet_world.h"
#include "conformance/harness/execution.h"
#include "conformance/report/files.h"
#include "conformance/report/text.h"
#include "conformance/runner/selection.h"
#include "conformance/runner/survival.h"

namespace ibconform::cli {
namespace {

using explorer::Defect;
using explorer::Exploration;
using explorer::KnownDefects;

// On the wall clock, a history waits for real through leases, sweeps and takeovers.
// And an SM in virtual time is seen to hang without any limit, which a busy machine could only
// trip.
constexpr Duration kLimitOutOfProcess = 1800s;

explorer::Worlds AllWorlds() {
  return {&explorer::SubnetWorld(), &explorer::VerbsWorld(), &explorer::SoftRoceWorld(),
          &explorer::CmWorld(), &explorer::IpoibWorld()};
}

std::string Counted(uint64_t count, const char* one, const char* several) {
  return fmt::format("{} {}", count, count == 1 ? one : several);
}

KnownDefects KnownTo(const runner::ResultFiles& files) {
  if (!files.write_baseline.empty()) report::RequireWritable(files.write_baseline);
  return files.baseline.empty() ? KnownDefects() : KnownDefects(files.baseline);
}

// An earlier summary goes at once, or a pipeline would take it for ours if we were killed.
void WithdrawSummary(const std::filesystem::path& out) {
  const std::filesystem::path summary = out / explorer::kExplorationFile;
  if (out.empty() || !exists(summary)) return;
  explorer::ReadExploration(summary);  // Refuses a file that only has the name.
  remove(summary);
}

// Writes what was asked for, prints the last line, and returns the exit status.
int ConcludeExploration(const Exploration& whole, const runner::ResultFiles& files,
                        const std::string& remark) {
  std::vector<std::string> causes;
  for (const explorer::SavedCase& finding : whole.findings) causes.push_back(finding.cause);
  if (!files.write_baseline.empty() && whole.stopped.empty())
    explorer::AddToBaseline(files.write_baseline, whole.target, causes);
  if (!files.out.empty()) report::WriteWhole(files.out / explorer::kExplorationFile, ToJson(whole));
  const std::string known =
      whole.effort.known > 0 ? fmt::format(", {} known", whole.effort.known) : "";
  Print(report::Printable(fmt::format(
      "{}: {}{} in {} of {}{}\n", whole.target,
      causes.empty() ? "nothing new" : Counted(causes.size(), "new defect", "new defects"), known,
      Counted(whole.effort.actions, "action", "actions"),
      Counted(whole.effort.histories, "history", "histories"), remark)));
  if (!whole.stopped.empty()) Complain(report::Printable(whole.stopped));
  return causes.empty() && whole.stopped.empty() ? 0 : kExitFailure;
}

class Expedition {
 public:
  Expedition(const ExploreOptions& options, KnownDefects known)
      : options_(options),
        known_(std::move(known)),
        target_(ChooseTarget(options.run)),
        supervisor_(*target_, options.run.seed, /*capturing=*/false),
        workers_(*target_, supervisor_) {
    known_.RequireFits(target_->Name());
    if (const auto& file = options.run.files.write_baseline;
        is_regular_file(file) && !is_empty(file))
      KnownDefects(file).RequireFits(target_->Name());
    const Duration usual = target_->RunsInProcess() ? 0s : kLimitOutOfProcess;
    supervisor_.GiveEachTest(std::max<Duration>(usual, options.run.time_limit * 1s),
                             std::max(1.0, options.run.time_limit / 60.0));
    const std::string trouble =
        options.run.sm.program == "reference" ? "" : TroubleStarting(supervisor_);
    if (!trouble.empty()) throw std::runtime_error(CannotStartText(options.run.sm, trouble));
  }

  int Replay(explorer::History history) {
    if (const auto lack = LackFor(*history.world)) throw std::runtime_error(*lack);
    history.excuses.merge(known_.ExcusesIn(*history.world));
    const std::filesystem::path& out = options_.run.files.out;
    std::optional<explorer::Played> played = workers_.Repeat(history, !out.empty());
    if (!played) return ExitStatusForSignal(supervisor_.StopRequest().value());
    const std::optional<Defect> defect = DefectIn(*played);
    if (!defect) return Passed(*played, history.actions.size());
    Print(Explain(*defect));
    if (!out.empty()) Save({*defect, played->evidence}, "replay");
    if (defect->verdict == harness::Verdict::kError) return kExitUsage;
    if (!known_.Has(defect->Cause())) return kExitFailure;
    Print("The baseline knows this defect.\n");
    return 0;
  }

  int Search(const report::Shard& shard) {
    Exploration whole{target_->Name(), {{options_.run.seed, shard.index, shard.count}}};
    explorer::Search search(workers_, known_);
    const Instant start = std::chrono::steady_clock::now();
    const bool could_judge = Roam(search, shard, start + options_.seconds * 1s, whole);
    const std::optional<int> signal = supervisor_.StopRequest();
    if (signal) whole.stopped = "interrupted";
    if (const auto trouble = target_->PutAway()) whole.stopped = *trouble;
    whole.effort = search.effort();
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
    const int status =
        ConcludeExploration(whole, options_.run.files,
                            fmt::format(" ({:.1f} s, seed {})", spent.count(), options_.run.seed));
    if (signal) return ExitStatusForSignal(*signal);
    return could_judge ? status : kExitUsage;
  }

 private:
  std::optional<std::string> LackFor(const explorer::World& world) const {
    return UnmetNeed({"", world.verifies, world.needs, nullptr}, *target_);
  }

  explorer::Worlds FittingWorlds() const {
    explorer::Worlds worlds;
    std::string reason = "there is no world " + options_.world;
    for (const explorer::World* world : AllWorlds()) {
      if (!options_.world.empty() && world->name != options_.world) continue;
      const std::optional<std::string> lack = LackFor(*world);
      if (!lack) worlds.push_back(world);
      reason = lack.value_or("");
    }
    if (worlds.empty()) throw std::runtime_error(reason);
    return worlds;
  }

  // Returns whether the target could be judged. What was found until then is kept either way.
  bool Roam(explorer::Search& search, const report::Shard& shard, Instant end, Exploration& whole) {
    const explorer::Worlds worlds = FittingWorlds();
    for (uint64_t done = 0; done < options_.histories && !supervisor_.StopRequest() &&
                            std::chrono::steady_clock::now() < end;
         ++done) {
      const uint64_t seed =
          explorer::SeedOfHistory(options_.run.seed, done * shard.count + shard.index - 1);
      const auto discovery = search.Explore(*worlds[seed % worlds.size()], seed, end);
      if (!discovery) continue;
      const Defect& defect = discovery->defect;
      Print(Explain(defect) + (discovery->caveat.empty() ? "" : discovery->caveat + "\n"));
      const std::string file = Save(*discovery, fmt::format("explore-{}", options_.run.seed));
      if (defect.verdict == harness::Verdict::kError) {
        whole.stopped = "a history could not be judged";
        return false;
      }
      whole.findings.push_back(
          {defect.Symptom(), defect.Cause(), file, defect.history.actions.size()});
      known_.Add(defect.Cause());
      if (!options_.keep_going) break;
    }
    return true;
  }

  // Returns the name of the case in its folder.
  std::string Save(explorer::Discovery discovery, const std::string& stem) const {
    discovery.evidence[".json"] = ToJson(discovery.defect, target_->Name());
    const std::filesystem::path file =
        explorer::SaveCase(options_.run.files.out, stem, discovery.evidence);
    Print(fmt::format("  replay: {} explore{} --replay {}\n\n", ShellWord(options_.run.program),
                      TargetWords(options_.run), ShellWord(file)));
    return file.filename();
  }

  int Passed(const explorer::Played& played, size_t planned) const {
    const harness::Verdict verdict = played.outcome.verdict;
    if (verdict == harness::Verdict::kNotApplicable || verdict == harness::Verdict::kInconclusive)
      throw std::runtime_error("the history cannot be judged: " + played.outcome.message);
    const size_t done = played.history.actions.size();
    Print(fmt::format(
        "{} passed {}{}\n", target_->Name(), Counted(done, "action", "actions"),
        done < planned ? fmt::format("; {} could not be carried out", planned - done) : ""));
    return 0;
  }

  const ExploreOptions& options_;
  KnownDefects known_;
  std::unique_ptr<harness::Target> target_;
  runner::Supervisor supervisor_;
  explorer::Workers workers_;
};

// Shows a case of another folder, and copies it. Returns its new name.
std::string Adopt(const std::filesystem::path& file, const std::filesystem::path& out) {
  Print(Explain(explorer::ReadDefect(file, AllWorlds())));
  std::filesystem::path copy = file;
  if (!equivalent(file.parent_path(), out)) {
    explorer::CaseFiles files;
    for (const char* extension : {".json", ".pcap", ".log"}) {
      const auto part = std::filesystem::path(file).replace_extension(extension);
      if (is_regular_file(symlink_status(part))) files[extension] = report::ReadWhole(part);
    }
    if (!files.contains(".json")) throw std::runtime_error(file.string() + " is no regular file");
    copy = explorer::SaveCase(out, file.stem(), files);
  }
  Print(report::Printable(fmt::format("  case: {}\n\n", copy.string())));
  return copy.filename();
}

}  // namespace

int Explore(const ExploreOptions& options) {
  if (options.seconds == 0) throw std::runtime_error("--seconds: expected at least 1");
  if (options.histories == 0) throw std::runtime_error("--histories: expected at least 1");
  const std::filesystem::path& out = options.run.files.out;
  if (options.replay.empty()) WithdrawSummary(out);
  const report::Shard shard = runner::ParseShard(options.run.shard);
  const KnownDefects known = KnownTo(options.run.files);
  if (options.replay.empty()) {
    report::MakeWritableFolder(out.empty() ? "." : out, explorer::kRoomForACase);
    return Expedition(options, known).Search(shard);
  }
  const Defect saved = explorer::ReadDefect(options.replay, AllWorlds());
  if (!out.empty()) report::MakeWritableFolder(out, explorer::kRoomForACase);
  return Expedition(options, known).Replay(saved.history);
}

int MergeExplorations(const MergeOptions& options) {
  const auto is_out = [&](const std::string& folder) {
    return report::IsSameFile(folder, options.files.out);
  };
  if (std::ranges::none_of(options.folders, is_out)) WithdrawSummary(options.files.out);
  const KnownDefects known = KnownTo(options.files);
  Exploration whole = explorer::JoinExplorations(
      options.folders, [&](const explorer::SavedCase& one) { return known.Has(one.cause); });
  known.RequireFits(whole.target);
  report::MakeWritableFolder(options.files.out, explorer::kRoomForACase);
  for (explorer::SavedCase& finding : whole.findings)
    finding.file = Adopt(finding.file, options.files.out);
  return ConcludeExploration(whole, options.files, "");
}

}  // namespace ibconform::cli
