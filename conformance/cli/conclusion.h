// How `run`, `merge` and `check` end.
#pragma once

#include "conformance/cli/gate.h"

namespace ibconform::cli {

// Passes the report through the gate, prints its summary unless `headline` is empty, writes the
// reports unless `out` is, and returns the exit status.
int Conclude(report::Report& report, const Gate& gate, const std::filesystem::path& out,
             const std::string& headline);

}  // namespace ibconform::cli
