// Runs each test in a worker process of its own, so that no crash or hang ends the run.
#pragma once

#include <functional>
#include <map>

#include "conformance/harness/target.h"
#include "conformance/os/scratch.h"
#include "conformance/os/shared_counter.h"
#include "conformance/os/signals.h"
#include "conformance/report/report.h"

namespace ibconform::runner {

// In a worker's folder: all packets, and what the programs under test have printed.
inline constexpr const char* kCaptureFile = "capture.pcap";
inline constexpr const char* kLogFile = "output.log";
inline constexpr const char* kFramesFile = "frames.cap";  // Of a test on RoCE.

class Supervisor {
 public:
  // Gets each result, and its folder, which is there only during the call. Returns whether to go
  // on.
  using Sink = std::function<bool(report::TestResult result, const std::filesystem::path& folder)>;

  Supervisor(harness::Target& target, uint64_t seed, bool capturing)
      : target_(target), seed_(seed), capturing_(capturing) {}

  // `slowdown` stretches the waits within a test.
  void GiveEachTest(Duration at_least, double slowdown = 1) {
    least_limit_ = at_least;
    slowdown_ = slowdown;
  }

  // Somebody sits at a debugger. So no test has a deadline or runs twice, and Ctrl-C ends nothing.
  void LeaveTestsToTheUser(double slowdown) {
    is_attended_ = true;
    slowdown_ = slowdown;
    signals_.IgnoreInterrupts();
  }

  // For the tests that are started from now on.
  void Use(uint64_t seed, bool capturing) {
    seed_ = seed;
    capturing_ = capturing;
  }

  // Returns early if the sink or a signal says so. Tests that were running then give no result.
  // Throws std::runtime_error if the temporary folder fills up, since no result can be trusted
  // then.
  void Run(const std::vector<const harness::TestCase*>& tests, unsigned jobs, const Sink& sink);
  std::optional<int> StopRequest() { return signals_.StopRequest(); }

 private:
  struct Worker {
    const harness::TestCase* test;
    std::filesystem::path folder;
    Instant started;
    Instant deadline;
    std::optional<int> core;
    os::SharedCounter extension{};  // What the worker adds to its deadline, in nanoseconds.
    bool overdue = false;
    bool was_suspended = false;
  };

  Duration LimitOf(const harness::TestCase& test) const {
    return std::max(test.needs.deadline, least_limit_);
  }
  void Supervise(const std::vector<const harness::TestCase*>& tests, unsigned jobs,
                 const Sink& sink);
  void Abandon();
  void RequireRoom() const;
  std::optional<int> FreeCore() const;
  void Launch(const harness::TestCase& test);
  [[noreturn]] void Work(const Worker& worker, pid_t supervisor) const;
  void EndStrays() const;
  void NoticeSuspension();
  bool RunsAgain(const Worker& worker, harness::Verdict verdict);
  void EnforceDeadlines();
  bool Collect(const Sink& sink);
  harness::Outcome OutcomeOf(const Worker& worker, int wait_status) const;

  harness::Target& target_;
  uint64_t seed_;
  bool capturing_;
  Duration least_limit_{};
  double slowdown_ = 1;
  bool is_attended_ = false;
  std::vector<int> cores_;  // Empty unless each worker gets one of its own.
  Instant last_awake_{};
  std::multiset<const harness::TestCase*> repeated_;
  Instant next_look_at_room_{};
  os::Scratch scratch_;
  os::Signals signals_;  // Declared later, so that workers end before their folders are removed.
  std::map<pid_t, Worker> workers_;
};

}  // namespace ibconform::runner
