// The verbs of a device, through the agent beside it.
#pragma once

#include "conformance/agent/remote/agent_link.h"
#include "conformance/harness/verbs.h"

namespace ibconform::remote {

// Each verb runs the fabric until its reply comes. If the stack is lost, it ends the test.
std::unique_ptr<verbs::Device> OpenVerbs(AgentLink& link, const std::string& device);

}  // namespace ibconform::remote
