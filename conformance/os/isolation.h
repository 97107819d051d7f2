// Keeps a program away from this machine's RDMA devices, and from the files of its subnet manager.
// The kernel enforces that, so it holds for a static program too. docs/isolation.md has what each
// way guarantees.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace ibconform::os {

enum class Isolation {
  kPrivateTree,  // A mount namespace, in a user namespace if it must be.
  kLandlock,     // It can deny a path, but cannot put anything in its place.
  kNone,
};

// What an isolated program is shown.
struct View {
  // In a private tree, each folder in this one appears under /sys/class.
  std::filesystem::path device_classes{};
  // The user's files. Where they lie in /var/cache or /var/log, they would else be hidden. The
  // current, home and temporary folders need no mention.
  std::vector<std::filesystem::path> in_reach{};
};

// The strongest that this machine allows.
Isolation AvailableIsolation();

// Throws std::runtime_error if there is none, and the machine has something to harm.
void RequireIsolation();

// For a new child process. It cannot be undone. Throws std::runtime_error.
void Isolate(const View& view);

}  // namespace ibconform::os
