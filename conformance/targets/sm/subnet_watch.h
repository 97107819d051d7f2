// Waits for a subnet of any size to come up.
#pragma once

#include "conformance/harness/target.h"
#include "conformance/targets/stack/port_stack.h"

namespace ibconform::targets {

// Returns when all ports that the SM can reach are Active and its SA answers, or when `cancelled`
// holds. If the SM ends or makes no progress, returns what went wrong. `stack` is the SM's.
std::optional<std::string> AwaitSubnetUp(PortStack& stack, fabric::Fabric& fabric,
                                         harness::RunningSm& sm,
                                         const std::function<bool()>& cancelled);

}  // namespace ibconform::targets
