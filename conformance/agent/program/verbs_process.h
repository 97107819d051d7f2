// The verbs of one device, in a process of their own. A library that crashes there leaves the agent
// standing, and all that a test has left open ends with the process.
#pragma once

#include "conformance/agent/server/session.h"

namespace ibconform::agent {

std::unique_ptr<Session> OpenVerbsInOwnProcess(const Message& request);

}  // namespace ibconform::agent
