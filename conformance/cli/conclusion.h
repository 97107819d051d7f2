// How `run`, `merge` and `check` end.
#pragma once

#include "conformance/runner/gate.h"

namespace ibconform::cli {

// Passes the report through the gate, prints its summary unless `headline` is empty, writes the
// reports unless `out` is, and returns the exit status.
int Conclude(report::Report& report, const runner::Gate& gate, const std::filesystem::path& out,
             const std::string& headline);

}  // namespace ibconform::cli
