// Denies paths with Landlock, which needs no privilege and no namespace.
#pragma once

#include "conformance/os/host_paths.h"

namespace ibconform::os {

bool HasLandlock();

// From now on, this process and its children can open, make and remove nothing there. Names can
// still be listed. Throws std::system_error.
void DenyWithLandlock(const HostPaths& host);

}  // namespace ibconform::os
