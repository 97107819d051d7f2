#include "conformance/targets/linux/kernel.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "conformance/os/programs.h"

namespace ibconform::guest {
namespace {

namespace fs = std::filesystem;

fs::path DebiansKernel() {
  fs::path folder = os::UnpackedTools() / "kernel";
  if (fs::exists(folder)) return folder;
  throw std::runtime_error("there is no kernel: `ci/setup linux` fetches Debian's");
}

// The set-up leaves an uncompressed image beside Debian's, which boots in half the time.
fs::path ImageIn(const fs::path& folder) {
  std::error_code error;
  if (const fs::directory_iterator listing(folder, error); error)
    throw std::system_error(error, "cannot read " + folder.string());
  if (fs::exists(folder / "arch/x86/boot/bzImage")) return folder / "arch/x86/boot/bzImage";
  for (const char* prefix : {"vmlinux-", "vmlinuz-"}) {
    std::vector<fs::path> images;
    std::error_code absent;
    for (const fs::path& file : fs::directory_iterator(folder / "boot", absent)) {
      if (file.filename().string().starts_with(prefix)) images.push_back(file);
    }
    if (images.size() == 1) return images[0];
    if (images.size() > 1)
      throw std::runtime_error(fmt::format("{}: it has several kernels", folder.string()));
  }
  throw std::runtime_error(
      fmt::format("{}: it has neither arch/x86/boot/bzImage nor boot/vmlinuz-*", folder.string()));
}

std::string ModuleName(const fs::path& file) {
  std::string name = file.stem();
  std::ranges::replace(name, '-', '_');
  return name;
}

std::vector<std::string> DependenciesIn(const std::string& module) {
  constexpr std::string_view kKey("\0depends=", 9);
  const size_t start = module.find(kKey);
  if (start == std::string::npos) return {};
  std::istringstream list(module.c_str() + start + kKey.size());
  std::vector<std::string> names;
  for (std::string name; std::getline(list, name, ',');) names.push_back(ModuleName(name));
  return names;
}

}  // namespace

Kernel::Kernel(const fs::path& folder)
    : folder_(folder.empty() ? DebiansKernel() : folder), image_(ImageIn(folder_)) {
  const fs::path installed = folder_ / "lib/modules";
  for (const fs::path& file :
       fs::recursive_directory_iterator(fs::exists(installed) ? installed : folder_,
                                        fs::directory_options::skip_permission_denied))
    Note(file);
}

void Kernel::Note(const fs::path& file) {
  if (file.extension() == ".ko") modules_.emplace(ModuleName(file), file);
  if (file.filename() != "modules.builtin") return;
  std::ifstream list(file);
  for (std::string line; std::getline(list, line);) built_in_.insert(ModuleName(line));
}

bool Kernel::Has(const std::string& name) const {
  return modules_.contains(name) || built_in_.contains(name);
}

std::vector<std::string> Kernel::ModulesFor(const std::string& name) const {
  if (built_in_.contains(name)) return {};
  std::vector<std::string> order;
  for (const std::string& dependency : DependenciesIn(ReadModule(name))) {
    for (const std::string& module : ModulesFor(dependency)) {
      if (std::ranges::find(order, module) == order.end()) order.push_back(module);
    }
  }
  order.push_back(name);
  return order;
}

std::string Kernel::ReadModule(const std::string& name) const {
  if (modules_.contains(name)) return ReadFile(modules_.at(name));
  throw std::runtime_error(
      fmt::format("{}: {} is neither built in nor an uncompressed module", folder_.string(), name));
}

std::string ReadFile(const fs::path& file) {
  const std::ifstream in(file, std::ios::binary);
  if (!in) throw std::system_error(errno, std::generic_category(), file.string());
  std::ostringstream text;
  text << in.rdbuf();
  return std::move(text).str();
}

}  // namespace ibconform::guest
