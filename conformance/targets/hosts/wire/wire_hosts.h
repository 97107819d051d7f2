// A real RoCEv2 adapter, or a simulation of one, at the other end of an Ethernet interface.
#pragma once

#include "conformance/targets/parts.h"

namespace ibconform::wire {

// Starts the command, and tries the wire. Throws std::runtime_error if either does not work.
std::unique_ptr<targets::HostProvider> WireHosts(const std::string& interface,
                                                 const std::string& peer_command, bool may_crash);

}  // namespace ibconform::wire
