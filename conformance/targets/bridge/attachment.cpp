#include "conformance/targets/bridge/attachment.h"

#include <fmt/format.h>

#include "conformance/os/host_paths.h"
#include "conformance/os/private_paths.h"
#include "conformance/os/programs.h"
#include "conformance/targets/bridge/protocol.h"
#include "conformance/targets/bridge/socket_io.h"
#include "conformance/targets/bridge/turns.h"

namespace ibconform::bridge {
namespace {

namespace fs = std::filesystem;

// Adds to a list that is separated by colons.
void Append(os::Command& command, const char* variable, const std::string& entry) {
  const char* inherited = getenv(variable);
  std::string& list =
      command.environment.try_emplace(variable, inherited ? inherited : "").first->second;
  list += (list.empty() ? "" : ":") + entry;
}

// Stands in for the private tree. A program still sees which folders the machine has, and makes
// only the others. What is the user's is linked back to its real place.
void MakePrivateRoot(const fs::path& root, const os::View& view) {
  const os::HostPaths host(view);
  for (const fs::path& path : host.files) {
    std::error_code is_no_folder;
    const fs::directory_iterator entries(path, is_no_folder);
    if (is_no_folder) continue;
    fs::create_directories(root / path.relative_path());
    for (const fs::directory_entry& entry : entries) {
      const fs::path own = root / entry.path().relative_path();
      if (std::ranges::count(host.spared, entry.path()) > 0)
        fs::create_symlink(entry, own);
      else if (entry.is_directory(is_no_folder))
        fs::create_directory(own);
    }
  }
}

}  // namespace

Attacher::Attacher()
    : library_(Loadable(kLibraryName)), clock_library_(Loadable(kClockLibraryName)) {}

fs::path Attacher::Loadable(const char* name) {
  fs::path library = os::OwnLibrary(name);
  OrThrow(access(library.c_str(), R_OK), library.c_str());
  if (library.string().find_first_of(" :") == std::string::npos) return library;
  // LD_PRELOAD splits at these, and TMPDIR may have them too.
  if (!plain_folder_) plain_folder_.emplace("/tmp");
  fs::create_symlink(library, plain_folder_->path() / name);
  return plain_folder_->path() / name;
}

os::Command Attacher::Attach(os::Command command, const Address& address,
                             const fs::path& folder) const {
  auto& environment = command.environment;
  environment[kSocketVariable] = address.socket;
  environment[kHomeVariable] = address.host;
  for (const char* inherited : kHostVariables) environment[inherited] = "";
  environment.emplace("PATH", os::ExtendedPath());
  // An OpenSM of any prefix, and whatever our own environment says, then uses private folders.
  environment.emplace("OSM_CACHE_DIR", "/var/cache/opensm");
  environment.emplace("OSM_TMP_DIR", "/var/log");
  Append(command, "LD_PRELOAD", library_);
  environment[kClockVariable] = address.clock;
  if (!address.clock.empty()) Append(command, "LD_PRELOAD", clock_library_);
  // The library passes on all that it does not serve, so it may come before the sanitizer's.
  Append(command, "ASAN_OPTIONS", "verify_asan_link_order=0");

  command.view.device_classes = address.device_classes;
  command.view.in_reach.emplace_back(command.arguments[0]);
  if (os::AvailableIsolation() == os::Isolation::kPrivateTree) return command;
  MakePrivateRoot(folder / ".root", command.view);
  environment[os::kPrivateRootVariable] = folder / ".root";
  command.folder = folder;
  return command;
}

Address AddressOn(const std::string& socket, const std::string& host) {
  const Descriptor bridge(ConnectTo(socket, SOCK_CLOEXEC));
  if (!bridge) throw std::runtime_error(fmt::format("no fabric named {} is running", socket));
  const OpenRequest request = RequestFor(kMirrorPath, host);
  SendParts(bridge.get(), BytesOf(request), {}, -1, 0);

  OpenReply reply;
  std::string text(kMaxText, '\0');
  int attached = -1;
  const ssize_t size = ReceiveParts(bridge.get(), SpaceOf(reply),
                                    std::as_writable_bytes(std::span(text)), attached, 0);
  if (size < ssize_t{sizeof reply})
    throw std::runtime_error(fmt::format("the fabric {} is another user's, or has ended", socket));
  text.resize(size - sizeof reply);
  if (reply.error != 0) throw std::runtime_error(text);
  return {socket, text, host};
}

}  // namespace ibconform::bridge
