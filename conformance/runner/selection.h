// Which tests a run has.
#pragma once

#include <set>

#include "conformance/harness/registry.h"
#include "conformance/report/report.h"
#include "conformance/runner/globs.h"

namespace ibconform::runner {

using Tests = std::vector<const harness::TestCase*>;

// Throws std::runtime_error unless the text is I/N.
report::Shard ParseShard(const std::string& text);

// Throws std::runtime_error if no test is left. A shard of them may be empty. With Soft-RoCE, each
// test that suits it runs a second time, with "@rxe" after its id.
Tests Select(const Globs& globs, const report::Shard& shard, bool with_soft_roce = false);

// All that --exclude has not ruled out, whatever the filters and the shard are.
Tests AllowedTests(const Globs& globs);

std::set<std::string> AllTestIds();
// Those, and the ids of the second results that some tests give.
std::set<std::string> AllResultIds();

}  // namespace ibconform::runner
