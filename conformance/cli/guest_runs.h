// The part of a Linux run in which the hardware target runs inside the guest.
#pragma once

#include <deque>
#include <set>

#include "conformance/cli/supervisor.h"

namespace ibconform::cli {

// Starting the program in a guest takes seconds, so one worker runs a batch of tests there.
class GuestRuns {
 public:
  // Takes the tests that it will run out of `tests`.
  GuestRuns(std::vector<const harness::TestCase*>& tests, uint64_t seed);

  // A test that runs on Soft-RoCE too gives a second result, with an id of its own.
  size_t result_count() const;
  static std::set<std::string> SecondIds();
  // The id of the test that gave a result.
  static std::string TestOf(const std::string& result);

  // Runs the batches, and `others` beside them.
  void Run(Supervisor& supervisor, const std::vector<const harness::TestCase*>& others,
           unsigned jobs, const Supervisor::Sink& sink);

 private:
  struct Batch {
    bool on_soft_roce;
    std::vector<const harness::TestCase*> tests;
  };

  const harness::TestCase* Carry(Batch batch);
  bool Unpack(const Batch& batch, const report::TestResult& carried,
              const std::filesystem::path& folder, const Supervisor::Sink& sink);

  uint64_t seed_;
  std::deque<harness::TestCase> carriers_;
  std::map<std::string, Batch> batches_;  // By the id of the test that carries each.
  std::vector<const harness::TestCase*> waiting_;
  unsigned splits_ = 0;
};

}  // namespace ibconform::cli
