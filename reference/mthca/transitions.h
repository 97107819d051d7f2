// The steps that a QP can take, and the attributes that go with each (IBA vol. 1, chapter 11).
#pragma once

#include "reference/mthca/qp_attributes.h"

namespace ib::mthca {

// The command that takes this step. Throws Refusal if there is no such step, or if an attribute is
// missing or out of place.
Op CommandForStep(Service service, QpState from, QpState to, const QpAttributes& attributes);

}  // namespace ib::mthca
