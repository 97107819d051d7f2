// What a partitions.conf asks for and a subnet cannot have. No SM can help that, and few say so.
#pragma once

#include <string>
#include <vector>

#include "conformance/fabric/fabric.h"
#include "conformance/harness/settings.h"

namespace ibconform::targets {

// One line for each loss, once the subnet is up. There is none if the reference cannot read the
// partitions, which another SM may.
std::vector<std::string> PartitionLosses(const fabric::Fabric& fabric, const fabric::Port& sm,
                                         const harness::SmSettings& settings);

}  // namespace ibconform::targets
