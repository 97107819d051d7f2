// What a report records of how it came about.
#pragma once

#include "conformance/cli/commands.h"
#include "conformance/harness/target.h"
#include "conformance/report/report.h"

namespace ibconform::cli {

// All but the results, for a run that will have so many.
report::Report BlankReport(const RunOptions& options, const harness::Target& target, size_t tests);

}  // namespace ibconform::cli
