// The paths of this machine that a simulated program must not reach.
#pragma once

#include <filesystem>
#include <vector>

#include "conformance/os/isolation.h"

namespace ibconform::os {

using Paths = std::vector<std::filesystem::path>;

// Each of these has only paths that exist, with their links resolved.
struct HostPaths {
  explicit HostPaths(const View& view);

  Paths devices;  // Of RDMA adapters, in /dev and /sys.
  Paths files;    // Configuration, caches and logs, as private_paths.h names them.
  Paths system_log;
  Paths spared;  // The user's, although they lie in one of `files`.
};

// The machine's adapters, and the files that show a subnet manager to have been set up on it.
Paths ThingsToHarm();

// Whether `path` is `folder`, or lies in it.
bool IsWithin(const std::filesystem::path& path, const std::filesystem::path& folder);

}  // namespace ibconform::os
