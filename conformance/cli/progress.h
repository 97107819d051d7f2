// Shows a run on standard output as it goes.
#pragma once

#include "conformance/cli/commands.h"
#include "conformance/cli/report/baseline.h"

namespace ibconform::cli {

class Progress {
 public:
  // `baseline` may be null.
  Progress(const RunOptions& options, const report::Baseline* baseline, size_t total);

  void Show(const report::TestResult& test);
  void Finish(const report::Report& report, const std::vector<report::Change>& changes) const;

 private:
  std::string TextFor(const report::TestResult& test) const;
  void Print(const std::string& text) const;

  const RunOptions& options_;
  const report::Baseline* baseline_;
  size_t total_;
  size_t done_ = 0;
  bool on_terminal_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
};

}  // namespace ibconform::cli
