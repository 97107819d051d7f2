// Asking for paths, and holding them against the routes that packets really take.
#pragma once

#include <optional>

#include "conformance/harness/conformance.h"
#include "conformance/spec/requirements/paths.h"
#include "conformance/suites/support/tables.h"

namespace ibconform::suites {

// Names both ends by GID, and asks for one path.
Record PathQuery(const Port& from, const Port& to);

// Two ways to ask the same of an SA, which often has separate code for each.
using PathAsker = Reply (*)(const SaClient& sa, const Record& path_query);
Reply AskByPathRecord(const SaClient& sa, const Record& path_query);
// The query must name both GIDs and no LID.
Reply AskByMultiPath(const SaClient& sa, const Record& path_query);

// The MultiPathRecord that has this query's components.
Record MultiPathOf(const Record& path_query, size_t sources, size_t destinations);

// Registers "sa.path.NAME" and "sa.multipath.NAME".
void RegisterPathTests(std::string_view name, const Verifies& verifies, const Needs& needs,
                       std::function<void(Scenario&, PathAsker)> body);

// Defines both tests. The body asks through `ask`.
#define PATH_TEST(name, verifies, needs)                                                           \
  void path_test_##name(Scenario& test, PathAsker ask);                                            \
  DERIVED_TESTS(path_test_##name) { RegisterPathTests(#name, verifies, needs, path_test_##name); } \
  void path_test_##name(Scenario& test, PathAsker ask)

// Checks these paths against req::kPathHolds, and unless `lowered`, against req::kPathIsBest.
// Returns whether all held.
bool ExpectPathsHold(Subnet& subnet, const Records& paths, bool lowered = false);

}  // namespace ibconform::suites
