// Runs one test, in this process.
#pragma once

#include "conformance/harness/outcome.h"
#include "conformance/harness/subnet.h"
#include "conformance/harness/target.h"

namespace ibconform::harness {

// What the test needs and the target lacks, if anything.
std::optional<std::string> UnmetNeed(const TestCase& test, const Target& target);

Outcome RunTest(const TestCase& test, const Environment& environment);

}  // namespace ibconform::harness
