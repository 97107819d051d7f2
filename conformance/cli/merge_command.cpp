#include <fmt/format.h>

#include <algorithm>

#include "conformance/cli/commands.h"
#include "conformance/cli/conclusion.h"
#include "conformance/cli/overwriting.h"
#include "conformance/explorer/exploration.h"
#include "conformance/report/files.h"
#include "conformance/report/folder.h"
#include "conformance/report/html.h"
#include "conformance/report/text.h"
#include "conformance/runner/evidence.h"
#include "conformance/runner/selection.h"
#include "conformance/runner/shards.h"

namespace ibconform::cli {
namespace {

namespace fs = std::filesystem;

// Returns the exit status.
int WriteRun(runner::WholeRun& run, const fs::path& out, const runner::Gate& gate) {
  runner::Evidence evidence(out);
  for (const fs::path& folder : run.folders) evidence.KeepAllOf(folder);
  const int status =
      Conclude(run.report, gate, out, fmt::format("{}: {}", run.report.target, Totals(run.report)));
  evidence.DropTheRest();
  return status;
}

// Each gets a numbered folder.
int WriteSideBySide(std::vector<runner::WholeRun>& runs, const MergeOptions& options,
                    const runner::Gate& gate) {
  const fs::path& out = options.files.out;
  std::vector<report::Column> columns;
  std::vector<Descriptor> claims;
  for (const runner::WholeRun& run : runs) {
    const std::string folder = fmt::format("{}/", columns.size() + 1);
    RequireNoOverwriting(options, out / folder);
    claims.push_back(report::ClaimFolder(out / folder, run.report.tests.size()));
    columns.push_back({&run.report, folder});
  }
  // The page comes first, since it marks the numbered folders as ours for the next command.
  report::WriteWhole(out / report::kPageFile, ToHtml(columns));
  int status = 0;
  for (size_t i = 0; i < runs.size(); ++i)
    status = std::max(status, WriteRun(runs[i], out / columns[i].folder, gate));
  return status;
}

int MergeRuns(const MergeOptions& options) {
  std::vector<runner::WholeRun> runs = runner::JoinShards(options.folders);
  if (runs.size() > 1 && !options.files.write_baseline.empty())
    throw std::runtime_error(
        "--write-baseline needs the shards of one run, and these are of several");

  const runner::Gate gate(options.files, runner::AllResultIds(), runs.front().report.tests.size());
  for (const runner::WholeRun& run : runs) gate.RequireFits(run.report.target);
  return runs.size() == 1 ? WriteRun(runs.front(), options.files.out, gate)
                          : WriteSideBySide(runs, options, gate);
}

}  // namespace

int Merge(const MergeOptions& options) {
  const auto any_has = [&](const char* name) {
    return std::ranges::any_of(options.folders,
                               [&](const fs::path& folder) { return exists(folder / name); });
  };
  if (!any_has(explorer::kExplorationFile)) return MergeRuns(options);
  const int status = any_has(report::kJsonFile) ? MergeRuns(options) : 0;
  return std::max(status, MergeExplorations(options));
}

}  // namespace ibconform::cli
