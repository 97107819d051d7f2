// The MAD layer behind the agent's /dev/infiniband/umad devices.
#pragma once

#include "conformance/agent/remote/agent_link.h"
#include "conformance/fabric/node.h"
#include "conformance/harness/mad_agent.h"

namespace ibconform::remote {

// Null if the layer refuses the registration.
std::unique_ptr<harness::MadAgent> OpenMadAgent(AgentLink& link, const fabric::Port& port,
                                                const harness::AgentPlan& plan);

}  // namespace ibconform::remote
