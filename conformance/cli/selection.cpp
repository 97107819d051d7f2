#include "conformance/cli/selection.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <sstream>

#include "conformance/cli/guest_runs.h"

namespace ibconform::cli {
namespace {

bool Matches(const std::string& glob, const std::string& name) {
  return fnmatch(glob.c_str(), name.c_str(), 0) == 0;
}

void RequireMatch(const char* flag, const std::string& glob, const std::set<std::string>& names,
                  std::string_view complaint) {
  if (std::ranges::none_of(names, std::bind_front(Matches, glob)))
    throw std::runtime_error(fmt::format("{} {}: {}", flag, glob, complaint));
}

}  // namespace

bool Chooses(const Globs& globs, const std::string& name) {
  const auto matches = [&](const std::string& glob) { return Matches(glob, name); };
  return (globs.filters.empty() || std::ranges::any_of(globs.filters, matches)) &&
         std::ranges::none_of(globs.excludes, matches);
}

void RequireEachMatches(const Globs& globs, const std::set<std::string>& names,
                        std::string_view complaint) {
  for (const std::string& glob : globs.filters) RequireMatch("--filter", glob, names, complaint);
  for (const std::string& glob : globs.excludes) RequireMatch("--exclude", glob, names, complaint);
}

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

std::vector<const harness::TestCase*> Select(const RunOptions& options) {
  RequireEachMatches(options.tests, AllTestIds(),
                     "no test matches; `ibconform list --ids` shows the ids");
  const report::Shard shard = ParseShard(options.shard);
  std::vector<const harness::TestCase*> tests;
  unsigned matched = 0;
  for (const harness::TestCase* test : harness::AllTests()) {
    if (!Chooses(options.tests, test->id)) continue;
    if (matched++ % shard.count == shard.index - 1) tests.push_back(test);
  }
  if (matched == 0) throw std::runtime_error("--exclude leaves no test");
  return tests;
}

std::vector<const harness::TestCase*> AllowedTests(const RunOptions& options) {
  std::vector<const harness::TestCase*> tests = harness::AllTests();
  const Globs allowed{.filters = {}, .excludes = options.tests.excludes};
  std::erase_if(tests, [&](const harness::TestCase* test) { return !Chooses(allowed, test->id); });
  return tests;
}

std::set<std::string> AllTestIds() {
  std::set<std::string> ids;
  for (const harness::TestCase* test : harness::AllTests()) ids.insert(test->id);
  return ids;
}

std::set<std::string> AllResultIds() {
  std::set<std::string> ids = AllTestIds();
  ids.merge(GuestRuns::SecondIds());
  return ids;
}

}  // namespace ibconform::cli
