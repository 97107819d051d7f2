// Ends what a process has started.
#pragma once

#include <sys/types.h>

#include <set>

namespace ibconform::os {

// Kills and reaps our children, but for these. A process that adopts orphans so ends all of its
// descendants.
void EndChildrenExcept(const std::set<pid_t>& spared);

}  // namespace ibconform::os
