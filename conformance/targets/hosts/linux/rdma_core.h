// A user's build of rdma-core, which takes the place of this machine's in a guest.
#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace ibconform::guest {

inline constexpr std::array kCoreLibraries{"libibverbs.so.1", "librdmacm.so.1", "libibumad.so.3"};
// Those for which a guest can have a device.
inline constexpr std::array kProviders{"mthca", "rxe"};

// A guest has a copy of the build here, in lib/ and bin/.
inline constexpr const char* kRdmaCoreInGuest = "/dev/rdma-core";

class RdmaCore {
 public:
  // `folder` is a build tree, the sources with build/, a prefix or a DESTDIR. Throws
  // std::runtime_error if it lacks one of the core libraries, or their provider for mthca.
  explicit RdmaCore(const std::filesystem::path& folder);

  // By their names in the guest's copy, such as "lib/libibverbs.so.1".
  const std::map<std::filesystem::path, std::filesystem::path>& files() const { return files_; }
  // The folder that was compiled into libibverbs, in which it reads which providers to load.
  const std::filesystem::path& driver_folder() const { return driver_folder_; }
  // What to tell it there. Given a whole path, it looks nowhere else if a provider is broken.
  const std::vector<std::string>& drivers() const { return drivers_; }

 private:
  void AddProviders(const std::filesystem::path& libraries);

  std::map<std::filesystem::path, std::filesystem::path> files_;
  std::filesystem::path driver_folder_;
  std::vector<std::string> drivers_;
};

// This machine's libraries and tools of rdma-core, each with the name that it has in a guest's
// copy.
std::map<std::filesystem::path, std::filesystem::path> SystemsRdmaCore();

}  // namespace ibconform::guest
