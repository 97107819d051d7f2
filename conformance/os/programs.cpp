#include "conformance/os/programs.h"

#include <fmt/format.h>
#include <unistd.h>

#include <sstream>

namespace ibconform::os {
namespace {

namespace fs = std::filesystem;

bool IsProgram(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

fs::path OwnFolder() { return fs::read_symlink("/proc/self/exe").parent_path(); }

}  // namespace

fs::path OwnLibrary(const std::string& name) {
  return OwnFolder().parent_path() / "lib/ibconform" / name;
}

// A build of another preset is one folder deeper.
fs::path UnpackedTools() {
  if (const char* chosen = getenv("IBCONFORM_TOOLS")) return fs::absolute(chosen);
  const fs::path build = OwnFolder().parent_path();
  return (fs::exists(build / "tools") ? build : build.parent_path()) / "tools";
}

std::string ExtendedPath() {
  const char* path = getenv("PATH");
  std::string folders = fmt::format("{}:/usr/local/sbin:/usr/sbin:{}", path ? path : "/usr/bin",
                                    OwnFolder().string());
  for (const char* tools : {"usr/sbin", "usr/bin"}) {
    if (fs::exists(UnpackedTools() / tools)) folders += ":" + (UnpackedTools() / tools).string();
  }
  return folders;
}

fs::path FindProgram(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    if (IsProgram(name)) return fs::absolute(name);
    if (access(name.c_str(), F_OK) != 0)
      throw std::system_error(errno, std::generic_category(), name);
    throw std::runtime_error(name + ": not an executable file");
  }
  std::istringstream folders(ExtendedPath());
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (IsProgram(fs::path(folder) / name)) return fs::absolute(fs::path(folder) / name);
  }
  throw std::runtime_error(fmt::format("{}: no such program in PATH", name));
}

}  // namespace ibconform::os
