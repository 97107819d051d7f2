// Linux's ib_ipoib, under Linux's own IP stack.
#pragma once

#include "conformance/agent/remote/agent_link.h"
#include "conformance/fabric/node.h"
#include "conformance/harness/ipoib.h"

namespace ibconform::remote {

// Ends the test as `inconclusive` if the interface cannot be made. `is_twin` is for the second
// interface of a port in its first partition.
std::unique_ptr<harness::IpoibEndpoint> OpenLinuxIpoib(AgentLink& link, const fabric::Port& port,
                                                       const harness::IpoibPlan& plan,
                                                       bool is_twin);

}  // namespace ibconform::remote
