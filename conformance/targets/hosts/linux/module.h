// A kernel module, as its own file describes it.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace ibconform::guest {

struct Module {
  // The file may be compressed. Throws std::runtime_error if it is no module.
  explicit Module(const std::filesystem::path& path);

  std::filesystem::path file;
  std::string bytes;  // Uncompressed.
  std::string digest;
  std::string name;     // Whatever the file is called.
  std::string release;  // Of the kernel that it was built for.
  std::string version;  // Its own, which few have.
  std::vector<std::string> dependencies;
};

// The name under which modprobe knows a file: "ib_core" for "core/ib-core.ko.xz".
std::string ModuleNameOf(const std::filesystem::path& file);

}  // namespace ibconform::guest
