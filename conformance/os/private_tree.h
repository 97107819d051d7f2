// A file tree of a process's own, in which the machine's devices and files are covered.
#pragma once

#include "conformance/os/host_paths.h"

namespace ibconform::os {

// Throws std::system_error, and may then have gone part of the way.
void EnterPrivateTree(const HostPaths& host, const std::filesystem::path& device_classes);

}  // namespace ibconform::os
