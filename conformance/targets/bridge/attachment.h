// Prepares a program to run on a simulated host.
#pragma once

#include <optional>
#include <string>

#include "conformance/os/process.h"
#include "conformance/os/scratch.h"

namespace ibconform::bridge {

inline constexpr const char* kLibraryName = "libibconform-bridge.so";
inline constexpr const char* kClockLibraryName = "libibconform-clock.so";

// Where a program finds its host.
struct Address {
  std::string socket;
  std::filesystem::path device_classes;  // The host's part of /sys/class.
  std::string host;                      // Empty for the bridge's default.
  std::string_view clock{};              // Its role on the virtual clock. Empty for the wall clock.
};

// It must outlive the programs that it has prepared.
class Attacher {
 public:
  // Throws std::runtime_error if the library to preload is missing.
  Attacher();

  // `folder` is a temporary one for this program alone, which is made if it is needed.
  os::Command Attach(os::Command command, const Address& address,
                     const std::filesystem::path& folder) const;

 private:
  std::filesystem::path Loadable(const char* name);

  std::optional<os::Scratch> plain_folder_;
  std::filesystem::path library_;
  std::filesystem::path clock_library_;
};

// Asks a bridge in another process. Throws std::runtime_error if it or the host is not there.
Address AddressOn(const std::string& socket, const std::string& host);

}  // namespace ibconform::bridge
