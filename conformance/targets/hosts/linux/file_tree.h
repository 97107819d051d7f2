// The files that a guest sees. They are the host's, and differ in where a write goes:
//
//                              in a test    for a user's command
//   the system's folders       memory       memory
//   private_paths.h's          memory, and they start empty
//   all else                   memory       the host
#pragma once

#include <filesystem>
#include <vector>

#include "conformance/os/isolation.h"

namespace ibconform::guest {

enum class Writes : uint8_t { kStayInGuest, kReachHost };

// While the guest boots, it has the host's root at these two places.
inline constexpr const char* kHostUnderMemory = "/overlay";
inline constexpr const char* kHostItself = "/shared";
// It fills this with empty folders and files.
inline constexpr const char* kPrivateRoot = "/layer/private";
// Its TMPDIR is one of those, since QEMU makes no socket or FIFO on the host.
inline constexpr const char* kGuestsTemporaryFolder = "/dev/tmp";

struct Mount {
  std::filesystem::path from;
  std::filesystem::path to;
};

struct FileTree {
  FileTree(Writes writes, const os::View& view);

  std::filesystem::path root;
  std::vector<Mount> mounts;  // In their order.
  std::vector<std::filesystem::path> private_paths;
};

}  // namespace ibconform::guest
