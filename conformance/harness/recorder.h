// Collects what the checks of the running test report, and gives the verdict.
#pragma once

#include <gtest/gtest-spi.h>

#include "conformance/harness/outcome.h"
#include "conformance/harness/registry.h"

namespace ibconform::harness {

class Target;

// Thrown to end a test early. It is no std::exception, so that nothing catches it by accident.
struct EndOfTest {
  Verdict verdict;  // kFail means that the findings so far decide.
  std::string message;
};

// While one exists, it gets every GoogleTest failure, also those of plain EXPECT macros.
class Recorder : public testing::ScopedFakeTestPartResultReporter {
 public:
  Recorder(const TestCase& test, const Target& target);
  ~Recorder() override;
  static Recorder& Current();

  const TestCase& test() const { return test_; }
  bool is_on_live_subnet() const;
  // Not if it is the tester's equipment, nor if an operator has set it up in a way unknown to us.
  bool AnswersForPreconditions(spec::Role role) const;
  void CountCheck() { ++outcome_.checks; }
  void Report(const spec::Requirement* requirement, Finding finding);
  void MarkAsPrecondition(std::string_view check);
  void AddNote(std::string text) { outcome_.notes.push_back(std::move(text)); }
  // For when our own equipment is found to have failed, and so to have caused them.
  void ForgetFindings() { outcome_.findings.clear(); }
  void End(EndOfTest end);
  void OnFirstFinding(std::function<void()> action) { on_first_finding_ = std::move(action); }

  Outcome Conclude() const;

  void ReportTestPartResult(const testing::TestPartResult& result) override;

 private:
  const TestCase& test_;
  const Target& target_;
  Outcome outcome_;
  bool broke_mandatory_rule_ = false;
  std::optional<EndOfTest> early_end_;
  std::function<void()> on_first_finding_;
};

// A file's path from the root of the source tree, and a line.
std::string SourcePlace(std::string_view file, unsigned line);

}  // namespace ibconform::harness
