#include "conformance/targets/hosts/linux/module.h"

#include <fmt/format.h>
#include <libkmod.h>

#include <algorithm>
#include <map>
#include <memory>
#include <sstream>

#include "conformance/os/digest.h"
#include "conformance/targets/hosts/linux/files.h"

namespace ibconform::guest {
namespace {

// What modinfo prints. Empty if this is no module.
std::map<std::string, std::string> ModinfoOf(std::string_view bytes) {
  const MemoryFile file(bytes);
  const char* const no_configuration = nullptr;
  const std::unique_ptr<kmod_ctx, kmod_ctx* (*)(kmod_ctx*)> context(
      kmod_new("/", &no_configuration), kmod_unref);
  kmod_module* module = nullptr;
  if (!context || kmod_module_new_from_path(context.get(), file.path().c_str(), &module) < 0)
    return {};
  kmod_list* list = nullptr;
  kmod_module_get_info(module, &list);
  std::map<std::string, std::string> info;
  for (const kmod_list* entry = list; entry; entry = kmod_list_next(list, entry))
    info.emplace(kmod_module_info_get_key(entry), kmod_module_info_get_value(entry));
  kmod_module_info_free_list(list);
  kmod_module_unref(module);
  return info;
}

}  // namespace

Module::Module(const std::filesystem::path& path)
    : file(path), bytes(ReadFile(path)), digest(os::DigestOf(path)) {
  try {
    bytes = Decompressed(bytes);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{}: {}", path.string(), error.what()));
  }
  std::map<std::string, std::string> info = ModinfoOf(bytes);
  if (!info.contains("name") || !info.contains("vermagic"))
    throw std::runtime_error(path.string() + ": it is not a kernel module, or not a whole one");
  name = info["name"];
  release = info["vermagic"].substr(0, info["vermagic"].find(' '));
  version = info["version"];
  std::istringstream list(info["depends"]);
  for (std::string needed; std::getline(list, needed, ',');)
    dependencies.push_back(ModuleNameOf(needed));
}

std::string ModuleNameOf(const std::filesystem::path& file) {
  std::string name = file.filename();
  name.erase(std::min(name.find('.'), name.size()));
  std::ranges::replace(name, '-', '_');
  return name;
}

}  // namespace ibconform::guest
