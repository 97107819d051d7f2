// An agent of the reference access layer, for the tests of that layer.
#pragma once

#include "conformance/harness/mad_agent.h"
#include "conformance/targets/station/station.h"

namespace ibconform::targets {

// Null if the layer refuses the registration.
std::unique_ptr<harness::MadAgent> OpenAgentOn(Station& station, const harness::AgentPlan& plan);

}  // namespace ibconform::targets
