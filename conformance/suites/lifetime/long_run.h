// For tests that take minutes or hours of an SM's time.
#pragma once

#include "conformance/suites/convergence/site.h"

namespace ibconform::suites {

using std::chrono_literals::operator""min;
using std::chrono_literals::operator""h;

inline Needs LongRun() {
  return Needs(Role::kSm, Role::kSa, Ability::kFabricControl, Ability::kSmLifeCycle,
               Ability::kVirtualTime, Hosts(3));
}

// For a test of the SA's timers alone, where a day of sweeps would only cost time.
inline SmSettings RarelySweeping() { return SmSettings().With(setting::kSweepSeconds, 3600); }

}  // namespace ibconform::suites
