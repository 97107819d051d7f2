// What a guest boots from: busybox, the modules that it needs, and a script that starts the agent.
#pragma once

#include "conformance/targets/linux/kernel.h"

namespace ibconform::guest {

// A cpio archive. Throws std::runtime_error if a driver or a program is missing.
std::string MakeInitramfs(const Kernel& kernel);

}  // namespace ibconform::guest
