// What a routing engine promises of its routes.
#pragma once

#include "conformance/suites/sm/audit.h"

namespace ibconform::suites {

enum class Promise : uint8_t { kReachability, kNoCreditLoop };

// Routes that only go up and then down do not join two spines.
enum class Spines : uint8_t { kJoined, kApart };

// The SL that the SA gives for each pair of hosts.
model::SlOfPairs SlsOfPaths(Subnet& subnet);

// Returns the SLs with which it is kept.
model::SlOfPairs ExpectPromiseKept(Subnet& subnet, Promise promise, Spines spines);

Verifies EngineRules();
inline Needs EngineNeeds() { return Needs(Role::kSm, Role::kSa, Ability::kFabricControl); }

}  // namespace ibconform::suites
