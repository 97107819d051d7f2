// The reference MAD layer as a libibumad program sees it through the bridge. The agent that judges
// Linux's ib_umad judges the bridge here, with the same tests.
#pragma once

#include "conformance/harness/target.h"

namespace ibconform::remote {

std::unique_ptr<harness::Target> BridgedTarget();

}  // namespace ibconform::remote
