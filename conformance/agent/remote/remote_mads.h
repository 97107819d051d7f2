// The MAD layer behind the agent's /dev/infiniband/umad devices.
#pragma once

#include "conformance/agent/remote/agent_link.h"
#include "conformance/fabric/node.h"
#include "conformance/harness/mad_agent.h"

namespace ibconform::remote {

// The request that registers an agent on the port with this number.
agent::Message OpeningOf(uint8_t port, const harness::AgentPlan& plan);

// Gives the address to send to in the place of a test's, or ends the test.
using AddressGuard = std::function<harness::Address(const harness::Address&)>;

// Null if the layer refuses the registration.
std::unique_ptr<harness::MadAgent> OpenMadAgent(AgentLink& link, const fabric::Port& port,
                                                const harness::AgentPlan& plan,
                                                AddressGuard guard = std::identity());

}  // namespace ibconform::remote
