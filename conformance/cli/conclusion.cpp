#include "conformance/cli/conclusion.h"

#include "conformance/cli/commands.h"
#include "conformance/cli/standard_output.h"
#include "conformance/report/folder.h"
#include "conformance/report/text.h"

namespace ibconform::cli {

// The reports come last, so that they tell of all that makes the command fail.
int Conclude(report::Report& report, const runner::Gate& gate, const std::filesystem::path& out,
             const std::string& headline) {
  gate.Compare(report);
  int status = report.Succeeds() ? 0 : kExitFailure;
  try {
    gate.UpdateBaseline(report);
  } catch (const std::exception& error) {
    report.Stop(error.what());
    status = kExitUsage;
  }
  if (!headline.empty()) Print(Summary(report, headline));
  if (const std::string objection = report.Objection(); !objection.empty()) Complain(objection);
  if (const std::optional<std::string> trouble = OutputTrouble()) report.Stop(*trouble);
  if (!out.empty()) WriteReports(report, out);
  return status;
}

}  // namespace ibconform::cli
