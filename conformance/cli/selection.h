// What --filter, --exclude and --shard choose.
#pragma once

#include <set>

#include "conformance/cli/commands.h"
#include "conformance/cli/report/report.h"
#include "conformance/harness/registry.h"

namespace ibconform::cli {

bool Chooses(const Globs& globs, const std::string& name);
// A glob that matches no name is a slip of the user's. Throws std::runtime_error for it.
void RequireEachMatches(const Globs& globs, const std::set<std::string>& names,
                        std::string_view complaint);

// Throws std::runtime_error unless the text is I/N.
report::Shard ParseShard(const std::string& text);

// Throws std::runtime_error if no test is left. A shard of them may be empty.
std::vector<const harness::TestCase*> Select(const RunOptions& options);

// All that --exclude has not ruled out, whatever the filters and the shard are.
std::vector<const harness::TestCase*> AllowedTests(const RunOptions& options);

std::set<std::string> AllTestIds();
// Those, and the ids of the second results that some tests give.
std::set<std::string> AllResultIds();

}  // namespace ibconform::cli
