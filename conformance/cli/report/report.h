// The results of a run. docs/running.md describes report.json.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "conformance/harness/outcome.h"

namespace ibconform::report {

using harness::Verdict;

inline bool NeedsAttention(Verdict verdict) {
  return verdict != Verdict::kPass && verdict != Verdict::kNotApplicable;
}

struct TestResult {
  std::string id;
  bool derived = false;
  std::vector<std::string> requirements{};
  harness::Outcome outcome{};
  double seconds = 0;
  std::string capture{};  // Relative to the report's folder. Empty if none was kept.
  std::string replay{};
};

struct Shard {
  unsigned index = 1;
  unsigned count = 1;
};

struct Report {
  std::string target;
  uint64_t seed = 1;
  Shard shard{};
  std::map<std::string, std::string> facts{};  // Of the target, such as its firmware.
  std::string stopped{};  // Why the run did not come to a good end, if it did not.
  std::vector<TestResult> tests{};

  size_t Count(Verdict verdict) const;
  // Whether the run succeeds when there is no baseline.
  bool Passes() const;
};

std::string ToJson(const Report& report);
// Throws std::runtime_error, naming the file and the cause.
Report ReadReport(const std::filesystem::path& file);

std::string ToJunit(const Report& report);

// Makes the folder, and finds out before a long run whether the reports of so many tests fit.
void PrepareFolder(const std::filesystem::path& folder, size_t tests);

struct Change {
  std::string id;
  std::string what;  // Such as "new fail" or "unexpected pass".
};

// Writes each format into the folder, or none. `changes` are those from a baseline, if there is
// one.
void WriteReports(const Report& report, const std::filesystem::path& folder,
                  const std::optional<std::vector<Change>>& changes = std::nullopt);

}  // namespace ibconform::report
