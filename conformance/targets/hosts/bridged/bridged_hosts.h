// The MAD layer as a libibumad program sees it: the agent, on this machine and on the bridge.
#pragma once

#include "conformance/targets/parts.h"

namespace ibconform::targets {

std::unique_ptr<HostProvider> BridgedHosts();

}  // namespace ibconform::targets
