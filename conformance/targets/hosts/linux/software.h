// What the user wants a guest to run.
#pragma once

#include <filesystem>
#include <vector>

namespace ibconform::guest {

struct Software {
  std::filesystem::path kernel{};                // Empty for Debian's.
  std::vector<std::filesystem::path> modules{};  // They take the places of the kernel's own.
  std::filesystem::path rdma_core{};             // Empty for this machine's.
};

}  // namespace ibconform::guest
