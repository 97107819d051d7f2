// What a baseline says to a search. It knows a defect in one of two ways:
//
// - A written test fails, and a world can steer around just that defect, or overlook just that.
//   The history then goes on, and the same check still catches any other.
// - Its "explored" has the cause: the check, and the kinds of action that the shrunk case needs.
#pragma once

#include "conformance/explorer/history.h"

namespace ibconform::explorer {

class KnownDefects {
 public:
  KnownDefects() = default;
  // Throws std::runtime_error, naming the file and the cause.
  explicit KnownDefects(const std::filesystem::path& baseline);

  // Throws std::runtime_error if the baseline is for other roles than this target's.
  void RequireFits(const std::string& target) const;
  Excuses ExcusesIn(const World& world) const;
  bool Has(const std::string& cause) const { return causes_.contains(cause); }
  void Add(const std::string& cause) { causes_.insert(cause); }

 private:
  std::filesystem::path file_;
  std::string target_;
  std::set<std::string> failing_tests_;
  std::set<std::string> causes_;
};

// Adds causes to a baseline, which need not exist yet. All else in it stays.
void AddToBaseline(const std::filesystem::path& file, const std::string& target,
                   const std::vector<std::string>& causes);

}  // namespace ibconform::explorer
