// Has the traffic checkers watch a test.
#pragma once

#include "conformance/harness/subnet.h"

namespace ibconform::harness {

// From now on, what the implementation sends is judged as it leaves, before any fault of the
// test's making. What it receives only tells what it should answer. Findings count when the test's
// body is over, and only against roles that are under test.
void WatchTraffic(Subnet& subnet, const TestCase& test, const Target& target);

}  // namespace ibconform::harness
