// Tells an implementation that cannot stay up at all from one that certain tests bring down. A
// baseline may excuse only the second.
#pragma once

#include "conformance/runner/supervisor.h"

namespace ibconform::runner {

// Whether the implementation has crashed or hung in it, or never came up.
bool WasLost(const report::TestResult& test);

// Why the SM cannot bring up the simplest subnet and outlive that. Empty if it can.
std::string TroubleStarting(Supervisor& supervisor);

// These two are for a run in which the implementation has crashed or hung. Each does nothing after
// any other, and returns why the run proves nothing, or an empty text.

// Leaves the SM alone for as long as it has lived in such a test.
std::string TroubleIdling(Supervisor& supervisor, const std::vector<report::TestResult>& results);
// If it has survived none of the run's tests, tries whether it survives one of a few `controls`.
std::string TroubleSurviving(Supervisor& supervisor, const std::vector<report::TestResult>& results,
                             std::vector<const harness::TestCase*> controls);

}  // namespace ibconform::runner
