#include "conformance/cli/selection.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <sstream>

#include "conformance/cli/guest_runs.h"

namespace ibconform::cli {
namespace {

bool MatchesAny(const std::vector<std::string>& globs, const std::string& id) {
  return std::ranges::any_of(
      globs, [&](const std::string& glob) { return fnmatch(glob.c_str(), id.c_str(), 0) == 0; });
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

std::vector<const harness::TestCase*> Select(const RunOptions& options) {
  const std::set<std::string> ids = AllTestIds();
  for (const std::string& filter : options.filters) {
    if (std::ranges::none_of(ids,
                             [&](const std::string& id) { return MatchesAny({filter}, id); })) {
      throw std::runtime_error(
          fmt::format("--filter {}: no test matches; `ibconform list` shows the ids", filter));
    }
  }
  const report::Shard shard = ParseShard(options.shard);
  std::vector<const harness::TestCase*> tests;
  unsigned matched = 0;
  for (const harness::TestCase* test : harness::AllTests()) {
    const bool wanted = options.filters.empty() || MatchesAny(options.filters, test->id);
    if (!wanted || MatchesAny(options.excludes, test->id)) continue;
    if (matched++ % shard.count == shard.index - 1) tests.push_back(test);
  }
  if (matched == 0) throw std::runtime_error("--exclude leaves no test");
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
