// What a process has started, and how that is ended.
#pragma once

#include <sys/types.h>

#include <set>
#include <vector>

namespace ibconform::os {

pid_t ParentOf(pid_t process);
std::vector<pid_t> ChildrenOf(pid_t process);

// Kills and reaps our children, but for these. A process that adopts orphans so ends all of its
// descendants.
void EndChildrenExcept(const std::set<pid_t>& spared);

}  // namespace ibconform::os
