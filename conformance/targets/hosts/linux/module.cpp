#include "conformance/targets/hosts/linux/module.h"

#include <fmt/format.h>
#include <gelf.h>

#include <algorithm>
#include <map>
#include <memory>
#include <sstream>

#include "conformance/os/digest.h"
#include "conformance/targets/hosts/linux/files.h"

namespace ibconform::guest {
namespace {

// Empty if the file has none, or is cut short.
std::string SectionOf(std::string bytes, std::string_view name) {
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_memory(bytes.data(), bytes.size()), elf_end);
  size_t names = 0;
  if (elf_getshdrstrndx(elf.get(), &names) < 0) return "";
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section));) {
    GElf_Shdr header{};
    gelf_getshdr(section, &header);
    const char* its_name = elf_strptr(elf.get(), names, header.sh_name);
    const Elf_Data* data = its_name && its_name == name ? elf_rawdata(section, nullptr) : nullptr;
    if (data && data->d_buf) return {static_cast<const char*>(data->d_buf), data->d_size};
  }
  return "";
}

// What modinfo prints. Empty if this is no module.
std::map<std::string, std::string> ModinfoOf(const std::string& bytes) {
  std::map<std::string, std::string> info;
  std::istringstream entries(SectionOf(bytes, ".modinfo"));
  for (std::string entry; std::getline(entries, entry, '\0');) {
    const size_t equals = entry.find('=');
    if (equals != std::string::npos)
      info.emplace(entry.substr(0, equals), entry.substr(equals + 1));
  }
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
