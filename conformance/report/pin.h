// How a baseline pins one result, and whether a later result is the same. What counts is what the
// implementation did, and not how we grade it.
#pragma once

#include <set>
#include <string>

#include "conformance/report/report.h"

namespace ibconform::report {

// Holds no time, LID or TID, so it is the same for every seed and machine.
struct Pin {
  Verdict verdict = Verdict::kPass;
  std::set<std::string> checks{};
};

Pin PinOf(const harness::Outcome& outcome);

// Rises with each release that withdraws a check, or tells of a known fault in another way.
inline constexpr int kGrading = 2;

// `grading` is that of the release which made the pin.
bool Holds(const Pin& pin, const TestResult& test, int grading);

}  // namespace ibconform::report
