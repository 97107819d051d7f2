// What a target is known to do. Known failures still run, pinned to how they fail.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "conformance/cli/report/report.h"

namespace ibconform::report {

class Baseline {
 public:
  // Throws std::runtime_error, naming the file and the cause.
  static Baseline Read(const std::filesystem::path& file);
  // What the file holds, so that its reasons are kept, or an empty one. Nothing without a name.
  static std::optional<Baseline> ToUpdate(const std::filesystem::path& file);
  std::string ToJson() const;

  // How this result differs from the baseline, if it does.
  std::optional<std::string> Difference(const TestResult& test) const;
  // `existing` has the ids of all tests, also those that this run left out.
  std::vector<Change> Changes(const Report& report, const std::set<std::string>& existing) const;
  std::string ReasonFor(const std::string& id) const;

  // Takes over the results of a run. Entries of tests that it left out stay, and so do reasons.
  void Update(const Report& report, const std::set<std::string>& existing);

 private:
  struct Entry {
    Verdict verdict = Verdict::kPass;
    std::set<std::string> checks{};
    std::string reason{};
  };

  std::string target_;
  std::map<std::string, Entry> entries_;
};

}  // namespace ibconform::report
