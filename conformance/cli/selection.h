// Which tests a run has.
#pragma once

#include <set>

#include "conformance/cli/commands.h"
#include "conformance/cli/report/report.h"
#include "conformance/harness/registry.h"

namespace ibconform::cli {

// Throws std::runtime_error unless the text is I/N.
report::Shard ParseShard(const std::string& text);

// Throws std::runtime_error if a filter matches nothing.
std::vector<const harness::TestCase*> Select(const RunOptions& options);

std::set<std::string> AllTestIds();
// Those, and the ids of the second results that some tests give.
std::set<std::string> AllResultIds();

}  // namespace ibconform::cli
