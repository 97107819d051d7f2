// Looks for defects that are not known yet, one history after another.
#pragma once

#include "conformance/explorer/known_defects.h"
#include "conformance/explorer/workers.h"

namespace ibconform::explorer {

struct Effort {
  uint64_t histories = 0;
  uint64_t actions = 0;  // Carried out and judged. Those of shrinking do not count.
  uint64_t known = 0;    // How often a history has led to a known cause.
};

struct Discovery {
  Defect defect;
  CaseFiles evidence{};
  std::string caveat{};  // Why it is not as short as it might be, if it is not.
};

// The seed of a search's history with this number.
uint64_t SeedOfHistory(uint64_t seed, uint64_t number);

// The first finding that is not excused. An error of the tester's is one too, under its verdict.
std::optional<Defect> DefectIn(const Played& played);

class Search {
 public:
  Search(Workers& workers, const KnownDefects& known) : workers_(workers), known_(known) {}

  // Draws a history, and shrinks it if it fails. Throws std::runtime_error if history after
  // history cannot be judged.
  std::optional<Discovery> Explore(const World& world, uint64_t seed, Instant end);

  const Effort& effort() const { return effort_; }

 private:
  void RequireJudgement(const harness::Outcome& outcome);
  std::optional<Discovery> FindNew(Defect defect);
  Discovery Shrunk(const Defect& defect);

  Workers& workers_;
  const KnownDefects& known_;
  Effort effort_;
  unsigned unjudged_in_a_row_ = 0;
};

}  // namespace ibconform::explorer
