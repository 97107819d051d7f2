#include "conformance/runner/selection.h"

#include <fmt/format.h>

#include <map>
#include <sstream>

#include "conformance/harness/checks.h"
#include "conformance/harness/roce.h"

namespace ibconform::runner {
namespace {

constexpr std::string_view kSoftRoceSuffix = "@rxe";

// A test of one adapter's verbs that needs nothing of the fabric suits any kind of adapter, and
// those of the transport and the CM suit both framings. These are such tests as they run on
// Soft-RoCE, by the ids of the first.
const std::map<std::string, harness::TestCase>& SoftRoceRuns() {
  static const auto kRuns = [] {
    std::map<std::string, harness::TestCase> runs;
    for (const harness::TestCase* test : harness::AllTests()) {
      const harness::Needs& needs = test->needs;
      const bool is_of_verbs =
          needs.roles == std::vector{spec::Role::kVerbs} && needs.abilities.empty();
      if (!is_of_verbs && !SuitsRoce(*test)) continue;
      harness::TestCase& run = runs.emplace(test->id, *test).first->second;
      run.id += kSoftRoceSuffix;
      run.needs.abilities.push_back(harness::Ability::kSoftRoce);
      if (!is_of_verbs || needs.NodesUnderTest() == 1) continue;
      run.needs = harness::Needs(harness::Ability::kSoftRoce);
      run.body = [](harness::Scenario&) { harness::NotApplicable("Soft-RoCE has no peer here"); };
    }
    return runs;
  }();
  return kRuns;
}

const harness::TestCase* SoftRoceRunOf(const harness::TestCase& test) {
  const auto run = SoftRoceRuns().find(test.id);
  return run == SoftRoceRuns().end() ? nullptr : &run->second;
}

// A glob that names no suffix is of both results of a test.
std::vector<std::string> WithSuffix(std::vector<std::string> globs) {
  for (std::string& glob : globs) {
    if (glob.find(kSoftRoceSuffix.front()) == std::string::npos) glob += kSoftRoceSuffix;
  }
  return globs;
}

}  // namespace

report::Shard ParseShard(const std::string& text) {
  std::istringstream in(text);
  int index = 0;
  int count = 0;
  char slash = 0;
  if (!(in >> index >> slash >> count) || !in.eof() || slash != '/' || index < 1 || index > count) {
    throw std::runtime_error(fmt::format("--shard {}: expected I/N, with I from 1 to N", text));
  }
  return {static_cast<unsigned>(index), static_cast<unsigned>(count)};
}

Tests Select(const Globs& globs, const report::Shard& shard, bool with_soft_roce) {
  globs.RequireEachMatches(with_soft_roce ? AllResultIds() : AllTestIds(),
                           "no test matches; `ibconform list --ids` shows the ids");
  const Globs of_second_runs{WithSuffix(globs.filters), WithSuffix(globs.excludes)};
  Tests tests;
  Tests second_runs;
  unsigned matched = 0;
  for (const harness::TestCase* test : harness::AllTests()) {
    const harness::TestCase* second = with_soft_roce ? SoftRoceRunOf(*test) : nullptr;
    const bool runs_first = globs.Choose(test->id);
    const bool runs_second = second && of_second_runs.Choose(second->id);
    if (!(runs_first || runs_second) || matched++ % shard.count != shard.index - 1) continue;
    if (runs_first) tests.push_back(test);
    if (runs_second) second_runs.push_back(second);
  }
  if (matched == 0) throw std::runtime_error("--exclude leaves no test");
  tests.insert(tests.end(), second_runs.begin(), second_runs.end());
  return tests;
}

Tests AllowedTests(const Globs& globs) {
  Tests tests = harness::AllTests();
  const Globs allowed{.filters = {}, .excludes = globs.excludes};
  std::erase_if(tests, [&](const harness::TestCase* test) { return !allowed.Choose(test->id); });
  return tests;
}

std::set<std::string> AllTestIds() {
  std::set<std::string> ids;
  for (const harness::TestCase* test : harness::AllTests()) ids.insert(test->id);
  return ids;
}

std::set<std::string> AllResultIds() {
  std::set<std::string> ids = AllTestIds();
  for (const auto& [id, run] : SoftRoceRuns()) ids.insert(run.id);
  return ids;
}

}  // namespace ibconform::runner
