// Linux's CM, as far as its rdma_cm lets a program use it with InfiniBand addresses.
#pragma once

#include "conformance/agent/remote/agent_link.h"
#include "conformance/fabric/node.h"
#include "conformance/harness/cm_user.h"

namespace ibconform::remote {

std::unique_ptr<harness::CmUser> OpenRdmaCm(AgentLink& link, const fabric::Port& port);

}  // namespace ibconform::remote
