// Makes checks of what the model says.
#pragma once

#include "conformance/harness/conformance.h"
#include "conformance/model/flaw.h"

namespace ibconform::suites {

inline Check CheckOf(const model::Claim& claim) {
  Check check(claim.name, claim.where);
  check.requirement = claim.requirement;
  return check;
}

}  // namespace ibconform::suites
