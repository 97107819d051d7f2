// Holds results against a baseline, and decides whether they are a success.
#pragma once

#include "conformance/cli/commands.h"
#include "conformance/cli/report/baseline.h"

namespace ibconform::cli {

class Gate {
 public:
  // Nothing without a baseline.
  using Changes = std::optional<std::vector<report::Change>>;

  // Reads the baselines, and finds out whether the results of so many tests can be written. `ids`
  // are those of all tests, also of the ones that will not run.
  Gate(const ResultFiles& files, std::set<std::string> ids, size_t tests);

  // Whether the baseline has just this result.
  bool Knows(const report::TestResult& test) const;
  Changes ChangesIn(const report::Report& report) const;
  // Writes the baseline, if that was asked for and the report is whole.
  void Update(const report::Report& report);

  static bool Succeeds(const report::Report& report, const Changes& changes);

 private:
  std::set<std::string> IdsWith(const report::Report& report) const;

  std::filesystem::path file_to_update_;
  std::set<std::string> ids_;
  std::optional<report::Baseline> baseline_;
  std::optional<report::Baseline> updated_;
};

}  // namespace ibconform::cli
