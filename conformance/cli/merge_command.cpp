#include <fmt/format.h>

#include <algorithm>

#include "conformance/cli/commands.h"
#include "conformance/cli/conclusion.h"
#include "conformance/cli/evidence.h"
#include "conformance/cli/overwriting.h"
#include "conformance/cli/report/files.h"
#include "conformance/cli/report/folder.h"
#include "conformance/cli/report/html.h"
#include "conformance/cli/report/text.h"
#include "conformance/cli/selection.h"
#include "conformance/cli/shards.h"

namespace ibconform::cli {
namespace {

namespace fs = std::filesystem;

// Returns the exit status.
int WriteRun(WholeRun& run, const fs::path& out, const Gate& gate) {
  Evidence evidence(out);
  for (const fs::path& folder : run.folders) evidence.KeepAllOf(folder);
  const int status =
      Conclude(run.report, gate, out, fmt::format("{}: {}", run.report.target, Totals(run.report)));
  evidence.DropTheRest();
  return status;
}

// Each gets a numbered folder.
int WriteSideBySide(std::vector<WholeRun>& runs, const MergeOptions& options, const Gate& gate) {
  const fs::path& out = options.files.out;
  std::vector<report::Column> columns;
  std::vector<Descriptor> claims;
  for (const WholeRun& run : runs) {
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

}  // namespace

int Merge(const MergeOptions& options) {
  std::vector<WholeRun> runs = JoinShards(options.folders);
  if (runs.size() > 1 && !options.files.write_baseline.empty())
    throw std::runtime_error(
        "--write-baseline needs the shards of one run, and these are of several");

  const Gate gate(options.files, AllResultIds(), runs.front().report.tests.size());
  for (const WholeRun& run : runs) gate.RequireFits(run.report.target);
  return runs.size() == 1 ? WriteRun(runs.front(), options.files.out, gate)
                          : WriteSideBySide(runs, options, gate);
}

}  // namespace ibconform::cli
