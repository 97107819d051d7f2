// A record of each check that was made, for judging the suite itself: which checks have ever been
// seen to fail, and which name no rule. It is kept only if IBCONFORM_CHECK_LOG names a file.
#pragma once

#include "conformance/harness/checks.h"
#include "conformance/harness/registry.h"

namespace ibconform::harness {

// Appends a line, unless this process has written the same: the test, the check's place, its rule,
// `held` or `failed`, and its name, separated by tabs. The rule is `-` if the check names none and
// the test verifies several.
void LogCheck(const TestCase& test, const Check& check, bool held);

}  // namespace ibconform::harness
