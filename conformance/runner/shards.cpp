#include "conformance/runner/shards.h"

#include <fmt/format.h>

#include <algorithm>

#include "conformance/report/folder.h"

namespace ibconform::runner {
namespace {

struct ShardReport {
  std::string folder;
  report::Report report;
};

// Those of one run, by their index.
using Siblings = std::map<unsigned, const ShardReport*>;

ShardReport ReadShard(const std::string& folder) {
  report::Report report = report::ReadReport(std::filesystem::path(folder) / report::kJsonFile);
  const size_t planned = report.shard.planned_tests.value_or(report.tests.size());
  if (report.stopped.empty() && report.tests.size() != planned) {
    throw std::runtime_error(fmt::format("{} has the results of {} tests, and should have {}",
                                         folder, report.tests.size(), planned));
  }
  return {folder, std::move(report)};
}

// All that the shards of one run have in common.
report::Facts IdentityOf(const report::Report& report) {
  report::Facts identity = report.shard.setup;
  identity["target"] = report.target;
  identity["--seed"] = std::to_string(report.seed);
  identity["number of shards"] = std::to_string(report.shard.count);
  for (const auto& [name, fact] : report.facts) identity["fact '" + name + "'"] = fact;
  return identity;
}

// Empty if they are of one run.
std::string Unlikeness(const ShardReport& one, const ShardReport& other) {
  report::Facts ours = IdentityOf(one.report);
  report::Facts theirs = IdentityOf(other.report);
  for (const auto& [name, value] : theirs) ours.try_emplace(name);
  const auto shown = [](const std::string& value) { return value.empty() ? "none" : value; };
  for (const auto& [name, value] : ours) {
    if (value == theirs[name]) continue;
    return fmt::format("{} and {} are not of one run, since they differ in {}: {} against {}",
                       one.folder, other.folder, name, shown(value), shown(theirs[name]));
  }
  return "";
}

std::vector<Siblings> SortIntoRuns(const std::vector<ShardReport>& shards) {
  std::vector<Siblings> runs;
  for (const ShardReport& shard : shards) {
    const unsigned index = shard.report.shard.index;
    const auto run = std::ranges::find_if(runs, [&](const Siblings& siblings) {
      return !siblings.contains(index) && Unlikeness(*siblings.begin()->second, shard).empty();
    });
    (run == runs.end() ? runs.emplace_back() : *run).emplace(index, &shard);
  }
  return runs;
}

void RequireEachShard(const Siblings& siblings, const std::vector<ShardReport>& all) {
  const ShardReport& first = *siblings.begin()->second;
  unsigned missing = 1;
  while (siblings.contains(missing)) ++missing;
  if (missing > first.report.shard.count) return;
  std::string text =
      fmt::format("shard {}/{} is missing beside {}, of {} with seed {}", missing,
                  first.report.shard.count, first.folder, first.report.target, first.report.seed);
  const auto stand_in = std::ranges::find(
      all, missing, [](const ShardReport& shard) { return shard.report.shard.index; });
  if (stand_in != all.end()) {
    const std::string unlikeness = Unlikeness(first, *stand_in);
    text += "; " + (unlikeness.empty() ? "is a shard given twice?" : unlikeness);
  }
  throw std::runtime_error(text);
}

WholeRun Join(const Siblings& siblings) {
  const report::Report& first = siblings.begin()->second->report;
  WholeRun run{{.target = first.target, .seed = first.seed, .facts = first.facts}};
  std::vector<report::TestResult>& tests = run.report.tests;
  for (const auto& [index, shard] : siblings) {
    run.folders.emplace_back(shard->folder);
    tests.insert(tests.end(), shard->report.tests.begin(), shard->report.tests.end());
    if (!shard->report.stopped.empty())
      run.report.Stop(fmt::format("{} is incomplete: {}", shard->folder, shard->report.stopped));
  }
  std::ranges::sort(tests, {}, &report::TestResult::id);
  const auto twice = std::ranges::adjacent_find(tests, {}, &report::TestResult::id);
  if (twice != tests.end())
    throw std::runtime_error(twice->id + " has two results, so the shards are not of one run");
  return run;
}

}  // namespace

std::vector<WholeRun> JoinShards(const std::vector<std::string>& folders) {
  std::vector<ShardReport> shards;
  for (const std::string& folder : folders) shards.push_back(ReadShard(folder));
  std::vector<WholeRun> runs;
  for (const Siblings& siblings : SortIntoRuns(shards)) {
    RequireEachShard(siblings, shards);
    runs.push_back(Join(siblings));
  }
  return runs;
}

}  // namespace ibconform::runner
