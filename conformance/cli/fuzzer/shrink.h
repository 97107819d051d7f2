// Makes a failing case as small and as plain as it can be.
#pragma once

#include <functional>

#include "conformance/cli/fuzzer/case.h"

namespace ibconform::fuzzer {

// Drops messages, and then clears fields and mask bits, for as long as `still_fails` says yes.
Case Shrink(Case messages, const std::function<bool(const Case&)>& still_fails);

}  // namespace ibconform::fuzzer
