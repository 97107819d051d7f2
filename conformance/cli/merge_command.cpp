#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "conformance/cli/commands.h"
#include "conformance/cli/report/baseline.h"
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
    throw std::runtime_error(fmt::format("shard {}/{} is missing beside {}", index,
                                         report.shard.count, run.folders.begin()->second.string()));
  }
  report.shard = {};
  std::ranges::sort(report.tests, {}, &report::TestResult::id);
  const auto twice = std::ranges::adjacent_find(report.tests, {}, &report::TestResult::id);
  if (twice != report.tests.end()) {
    throw std::runtime_error(fmt::format(
        "{} is in two shards: they were run with different filters", report::Printable(twice->id)));
  }
}

void CopyCaptures(const WholeRun& run, const fs::path& out) {
  fs::create_directories(out);
  for (const auto& [index, folder] : run.folders) {
    if (!fs::is_directory(folder / "captures") || fs::equivalent(folder, out)) continue;
    fs::copy(folder / "captures", out / "captures",
             fs::copy_options::overwrite_existing | fs::copy_options::recursive |
                 fs::copy_options::skip_symlinks);
  }
}

}  // namespace

int Merge(const MergeOptions& options) {
  std::vector<WholeRun> runs;
  for (const std::string& folder : options.folders) AddShard(runs, folder);
  for (WholeRun& run : runs) Complete(run);
  const auto baseline = options.baseline.empty()
                            ? std::nullopt
                            : std::optional(report::Baseline::Read(options.baseline));

  bool succeeds = true;
  std::vector<report::Column> columns;
  for (const WholeRun& run : runs) {
    columns.push_back(
        {&run.report, runs.size() == 1 ? "" : fmt::format("{}/", columns.size() + 1)});
    CopyCaptures(run, options.out / columns.back().folder);
    const auto changes =
        baseline ? baseline->Changes(run.report, AllResultIds()) : std::vector<report::Change>();
    WriteReports(run.report, options.out / columns.back().folder,
                 baseline ? std::optional(changes) : std::nullopt);
    std::string text = fmt::format("{}: {}\n", run.report.target, Totals(run.report));
    for (const auto& [id, what] : changes) text += fmt::format("  {}: {}\n", id, what);
    fmt::print("{}", report::Printable(text));
    succeeds &= baseline ? changes.empty() && run.report.stopped.empty() : run.report.Passes();
  }
  report::WriteWhole(options.out / "report.html", ToHtml(columns));
  return succeeds ? 0 : kExitFailure;
}

}  // namespace ibconform::cli
