// Holds results against a baseline, and keeps a baseline up to date.
#pragma once

#include "conformance/os/descriptor.h"
#include "conformance/report/baseline.h"
#include "conformance/runner/result_files.h"

namespace ibconform::runner {

class Gate {
 public:
  // Reads the baselines, claims the folder, and finds out whether the results of so many tests can
  // be written. `ids` are those of all tests, also of the ones that will not run.
  Gate(ResultFiles files, std::set<std::string> ids, size_t tests);

  // Throws std::runtime_error if either baseline is for other roles than this target's.
  void RequireFits(const std::string& target) const;
  // Whether the baseline has just this result.
  bool Knows(const report::TestResult& test) const;
  // Gives the report its changes and causes, if there is a baseline.
  void Compare(report::Report& report) const;
  // Writes the baseline, if that was asked for and there is no objection to the run.
  void UpdateBaseline(const report::Report& report) const;

 private:
  report::Baseline BaselineToUpdate(const std::string& target) const;
  std::set<std::string> IdsWith(const report::Report& report) const;

  ResultFiles files_;
  std::set<std::string> ids_;
  std::optional<report::Baseline> baseline_;
  Descriptor claim_;
};

}  // namespace ibconform::runner
