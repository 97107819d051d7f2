// Runs code that may crash or never return.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

namespace ibconform::targets::ipoib {

inline constexpr std::chrono::seconds kLongestCall{5};

// Returns how `call` has failed, such as "crashed with SIGSEGV", if it has. It is then left in the
// middle, so the process is good for a verdict and little more. Calls must not nest. The first
// takes over the signals of faults, and starts a timer.
std::optional<std::string> RunGuarded(const std::function<void()>& call);

// After such a failure: what to add to the sentence that tells of it.
std::string TakeBacktrace();

}  // namespace ibconform::targets::ipoib
