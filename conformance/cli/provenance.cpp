#include "conformance/cli/provenance.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "conformance/os/digest.h"
#include "conformance/runner/selection.h"
#include "conformance/targets/sm/external/profile.h"

namespace ibconform::cli {
namespace {

namespace fs = std::filesystem;

std::string OwnBuild(const RunOptions& options) {
  return fmt::format("{} {}", options.version, os::DigestOf("/proc/self/exe"));
}

// No paths, since they differ from one machine of a pipeline to the next.
report::Facts FactsOf(const RunOptions& options, const harness::Target& target) {
  report::Facts facts = target.Facts();
  if (target.RunsInProcess()) facts["ibconform"] = OwnBuild(options);
  if (options.sm.site)
    facts["sm-config"] = options.sm.config.filename();  // It has keys, so no hash.
  if (!options.ipoib_plugin.empty()) facts["ipoib-plugin"] = os::DigestOf(options.ipoib_plugin);
  for (const fs::path library : options.test_libraries) {
    std::string& digests = facts["tests " + library.filename().string()];
    digests += (digests.empty() ? "" : " ") + os::DigestOf(library);
  }
  return facts;
}

std::string InAnyOrder(const std::vector<std::string>& globs) {
  return fmt::format("{}", fmt::join(std::set(globs.begin(), globs.end()), " "));
}

std::string ProfileOf(const SmOptions& sm) {
  const bool is_file = !targets::Profile::IsBuiltIn(sm.profile) && fs::is_regular_file(sm.profile);
  return is_file ? os::DigestOf(sm.profile) : sm.profile;
}

// A lab profile has keys, of which even a hash would tell too much.
report::Facts SetupOf(const RunOptions& options) {
  report::Facts setup{{"ibconform", OwnBuild(options)},
                      {"--filter", InAnyOrder(options.tests.filters)},
                      {"--exclude", InAnyOrder(options.tests.excludes)},
                      {"--channel", options.channel},
                      {"--profile", ProfileOf(options.sm)},
                      {"--lab", options.lab.filename()},
                      {"--allow-changes", options.allow_changes ? "given" : ""},
                      {"--allow-crashes", options.allow_crashes ? "given" : ""}};
  std::erase_if(setup, [](const auto& entry) { return entry.second.empty(); });
  return setup;
}

}  // namespace

report::Report BlankReport(const RunOptions& options, const harness::Target& target, size_t tests) {
  report::Report report{.target = target.Name(),
                        .seed = options.seed,
                        .shard = runner::ParseShard(options.shard),
                        .facts = FactsOf(options, target)};
  if (report.shard.count > 1) {
    report.shard.planned_tests = tests;
    report.shard.setup = SetupOf(options);
  }
  return report;
}

}  // namespace ibconform::cli
