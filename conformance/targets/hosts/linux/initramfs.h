// What a guest boots from: busybox, the software under test, and a script that starts the agent.
#pragma once

#include <optional>

#include "conformance/targets/hosts/linux/file_tree.h"
#include "conformance/targets/hosts/linux/kernel.h"
#include "conformance/targets/hosts/linux/rdma_core.h"

namespace ibconform::guest {

// The script prints this on the console. What the kernel says before is not of the RDMA stack.
inline constexpr std::string_view kLoadingTheStack = "ibconform: loading the RDMA stack";

// In the guest, the files that have been written to memory: in upper/ and private/, by their paths.
inline constexpr const char* kLayersInGuest = "/dev/layer";

// Throws std::runtime_error if a program is missing.
MemoryFile MakeInitramfs(const Kernel& kernel, const std::optional<RdmaCore>& rdma_core,
                         FileTree tree);

}  // namespace ibconform::guest
