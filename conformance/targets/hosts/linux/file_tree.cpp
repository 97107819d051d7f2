#include "conformance/targets/hosts/linux/file_tree.h"

#include "conformance/os/host_paths.h"
#include "conformance/os/scratch.h"

namespace ibconform::guest {
namespace {

namespace fs = std::filesystem;

// A command is root in its guest, and may set that up as it likes. The host must not be set up too.
constexpr std::array kSystemFolders{"/bin", "/boot", "/etc",  "/lib", "/lib64",
                                    "/opt", "/run",  "/sbin", "/usr", "/var"};

// The guest has its own of these, and the host's lead to real devices.
bool IsOfTheKernel(const fs::path& path) {
  return os::IsWithin(path, "/proc") || os::IsWithin(path, "/sys") ||
         (os::IsWithin(path, "/dev") && !os::IsWithin(path, "/dev/shm"));
}

// They are the user's even where they lie in one of the system's.
os::Paths UsersFolders() {
  const char* home = getenv("HOME");
  os::Paths folders;
  for (const fs::path& given :
       os::Paths{home ? home : "/", "/var/tmp", os::TemporaryFolder(), fs::current_path()}) {
    std::error_code absent;
    const fs::path folder = canonical(given, absent);
    if (!absent && folder != "/" && is_directory(folder) && !IsOfTheKernel(folder))
      folders.push_back(folder);
  }
  return folders;
}

}  // namespace

FileTree::FileTree(Writes writes, const os::View& view)
    : root(writes == Writes::kReachHost ? kHostItself : kHostUnderMemory) {
  const auto show = [&](const fs::path& source, const fs::path& path) {
    mounts.push_back({source / path.relative_path(), path});
  };
  if (writes == Writes::kReachHost) {
    for (const fs::path folder : kSystemFolders) {
      if (is_directory(folder) && !is_symlink(folder)) show(kHostUnderMemory, folder);
    }
    for (const fs::path& folder : UsersFolders()) show(root, folder);
  }
  const os::HostPaths host(view);
  private_paths = host.files;
  for (const fs::path& path : private_paths) show(kPrivateRoot, path);
  for (const fs::path& path : host.spared) show(root, path);
}

}  // namespace ibconform::guest
