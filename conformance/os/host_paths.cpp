#include "conformance/os/host_paths.h"

#include <glob.h>

#include <algorithm>
#include <span>

#include "conformance/os/private_paths.h"
#include "conformance/os/programs.h"
#include "conformance/os/scratch.h"

namespace ibconform::os {
namespace {

namespace fs = std::filesystem;

constexpr std::array kDeviceFolders{"/dev/infiniband", "/dev/mst", "/dev/hfi1*",
                                    "/sys/class/infiniband*"};
// OpenSM writes to the console if nothing listens to the log.
constexpr std::array kSystemLog{"/dev/log", "/dev/console"};
constexpr std::array kAdapters{"/dev/infiniband/*", "/sys/class/infiniband*/*/"};
constexpr std::array kSmFiles{"/etc/opensm/*",           "/etc/rdma/opensm*",
                              "/var/cache/opensm/*",     "/var/log/opensm*",
                              "/usr/local/etc/opensm/*", "/usr/local/var/cache/opensm/*"};

Paths Matching(std::span<const char* const> patterns) {
  Paths paths;
  for (const char* pattern : patterns) {
    glob_t found{};
    glob(pattern, 0, nullptr, &found);
    for (const char* name : std::span(found.gl_pathv, found.gl_pathc)) {
      std::error_code dangling;
      if (fs::path path = fs::canonical(name, dangling); !dangling) paths.push_back(path);
    }
    globfree(&found);
  }
  return paths;
}

// A class in sysfs holds only links. The adapters themselves lie under their PCI devices.
Paths Devices() {
  Paths devices = Matching(kDeviceFolders);
  for (const fs::path& adapter : Matching(kAdapters)) {
    const auto has_it = [&](const fs::path& folder) { return IsWithin(adapter, folder); };
    if (IsWithin(adapter, "/sys/devices") && std::ranges::none_of(devices, has_it))
      devices.push_back(adapter.parent_path());
  }
  return devices;
}

// A CI system may keep its work in /var/cache. Then its whole folder there is the user's.
Paths Spared(const Paths& hidden, Paths wanted) {
  std::error_code error;
  const char* home = getenv("HOME");
  wanted.insert(wanted.end(),
                {fs::current_path(error), home ? home : "/", TemporaryFolder(), OwnLibrary("")});
  Paths spared;
  for (const fs::path& given : wanted) {
    const fs::path path = fs::canonical(given, error);
    for (const fs::path& folder : hidden) {
      if (path == folder || !IsWithin(path, folder)) continue;
      const fs::path top = folder / *path.lexically_relative(folder).begin();
      if (top.filename() != "opensm" && !std::ranges::count(spared, top)) spared.push_back(top);
    }
  }
  return spared;
}

}  // namespace

HostPaths::HostPaths(const View& view)
    : devices(Devices()),
      files(Matching(kPrivatePaths)),
      system_log(Matching(kSystemLog)),
      spared(Spared(files, view.in_reach)) {}

Paths ThingsToHarm() {
  Paths things = Matching(kAdapters);
  std::ranges::copy(Matching(kSmFiles), std::back_inserter(things));
  return things;
}

bool IsWithin(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

}  // namespace ibconform::os
