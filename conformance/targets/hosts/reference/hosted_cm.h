// The reference connection manager on a stack, for the tests of that role.
#pragma once

#include "conformance/harness/cm_user.h"
#include "conformance/targets/stack/port_stack.h"

namespace ibconform::targets {

std::unique_ptr<harness::CmUser> OpenCmOn(PortStack& stack);

}  // namespace ibconform::targets
