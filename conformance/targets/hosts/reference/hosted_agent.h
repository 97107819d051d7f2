// An agent of the reference access layer, for the tests of that layer.
#pragma once

#include "conformance/harness/mad_agent.h"
#include "conformance/targets/stack/port_stack.h"

namespace ibconform::targets {

// Null if the layer refuses the registration.
std::unique_ptr<harness::MadAgent> OpenAgentOn(PortStack& stack, const harness::AgentPlan& plan);

}  // namespace ibconform::targets
