// Waits for a subnet of any size to come up.
#pragma once

#include "conformance/harness/target.h"
#include "conformance/targets/station/station.h"

namespace ibconform::cli {

// Returns when all ports that the SM can reach are Active and its SA answers, or when `cancelled`
// holds. If the SM ends or makes no progress, returns what went wrong. `station` is the SM's.
std::optional<std::string> AwaitSubnetUp(targets::Station& station, fabric::Fabric& fabric,
                                         harness::RunningSm& sm,
                                         const std::function<bool()>& cancelled);

}  // namespace ibconform::cli
