#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "conformance/cli/commands.h"
#include "conformance/cli/evidence.h"
#include "conformance/cli/gate.h"
#include "conformance/cli/report/files.h"
#include "conformance/cli/report/html.h"
#include "conformance/cli/report/text.h"
#include "conformance/cli/selection.h"

namespace ibconform::cli {
namespace {

namespace fs = std::filesystem;
using report::Report;

// The shards of one run.
struct WholeRun {
  Report report;
  std::map<unsigned, fs::path> folders{};  // By shard.

  bool Lacks(const Report& part) const {
    return part.target == report.target && part.seed == report.seed &&
           part.shard.count == report.shard.count && !folders.contains(part.shard.index);
  }
};

void AddShard(std::vector<WholeRun>& runs, const fs::path& folder) {
  const Report part = report::ReadReport(folder / "report.json");
  auto run = std::ranges::find_if(runs, [&](const WholeRun& other) { return other.Lacks(part); });
  if (run == runs.end())
    run = runs.insert(
        runs.end(),
        {{.target = part.target, .seed = part.seed, .shard = part.shard, .facts = part.facts}});
  run->folders.emplace(part.shard.index, folder);
  run->report.tests.insert(run->report.tests.end(), part.tests.begin(), part.tests.end());
  if (!part.stopped.empty()) run->report.stopped = part.stopped;
}

void Complete(WholeRun& run) {
  Report& report = run.report;
  for (unsigned index = 1; index <= report.shard.count; ++index) {
    if (run.folders.contains(index)) continue;
    throw std::runtime_error(fmt::format(
        "shard {}/{} is missing beside {}, of {} with seed {}", index, report.shard.count,
        run.folders.begin()->second.string(), report.target, report.seed));
  }
  report.shard = {};
  std::ranges::sort(report.tests, {}, &report::TestResult::id);
  const auto twice = std::ranges::adjacent_find(report.tests, {}, &report::TestResult::id);
  if (twice != report.tests.end()) {
    throw std::runtime_error(
        fmt::format("{} is in two shards: they were run with different filters", twice->id));
  }
}

// Returns whether the run is a success.
bool WriteRun(const WholeRun& run, const fs::path& out, const Gate& gate) {
  report::PrepareFolder(out, run.report.tests.size());
  Evidence evidence(out);
  for (const auto& [index, folder] : run.folders) evidence.KeepAllOf(folder);
  const Gate::Changes changes = gate.ChangesIn(run.report);
  WriteReports(run.report, out, changes);
  evidence.DropTheRest();

  fmt::print("{}: {}\n{}", report::Printable(run.report.target), Totals(run.report),
             ChangesText(run.report, changes));
  if (!run.report.stopped.empty())
    fmt::print("The run is incomplete: {}\n", report::Printable(run.report.stopped));
  return Gate::Succeeds(run.report, changes);
}

// Each gets a numbered folder.
bool WriteSideBySide(const std::vector<WholeRun>& runs, const fs::path& out, const Gate& gate) {
  bool succeeds = true;
  std::vector<report::Column> columns;
  for (const WholeRun& run : runs) {
    const std::string number = std::to_string(columns.size() + 1);
    succeeds &= WriteRun(run, out / number, gate);
    columns.push_back({&run.report, number + "/"});
  }
  report::WriteWhole(out / "report.html", ToHtml(columns));
  return succeeds;
}

}  // namespace

int Merge(const MergeOptions& options) {
  std::vector<WholeRun> runs;
  for (const std::string& folder : options.folders) AddShard(runs, folder);
  for (WholeRun& run : runs) Complete(run);
  if (runs.size() > 1 && !options.files.write_baseline.empty())
    throw std::runtime_error(
        "--write-baseline needs the shards of one run, and these are of several");

  Gate gate(options.files, AllResultIds(), runs.front().report.tests.size());
  const bool succeeds = runs.size() == 1 ? WriteRun(runs.front(), options.files.out, gate)
                                         : WriteSideBySide(runs, options.files.out, gate);
  gate.Update(runs.front().report);
  return succeeds ? 0 : kExitFailure;
}

}  // namespace ibconform::cli
