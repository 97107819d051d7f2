// Makes a failing case as small and as plain as it can be.
#pragma once

#include <functional>

#include "conformance/explorer/case.h"

namespace ibconform::explorer {

// Drops messages, and then clears fields and mask bits, for as long as `still_fails` says yes.
Case Shrink(Case messages, const std::function<bool(const Case&)>& still_fails);

}  // namespace ibconform::explorer
