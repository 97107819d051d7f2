#include "conformance/targets/hosts/linux/module_index.h"

#include <fmt/format.h>

#include <fstream>

#include "conformance/targets/hosts/linux/image.h"

namespace ibconform::guest {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> LinesOf(const fs::path& file) {
  std::vector<std::string> lines;
  std::ifstream text(file);
  for (std::string line; std::getline(text, line);) lines.push_back(line);
  return lines;
}

bool IsNamedAsModule(fs::path file) {
  const fs::path last = file.extension();
  if (last == ".xz" || last == ".zst" || last == ".gz") file.replace_extension();
  return file.extension() == ".ko";
}

// A build tree may hold what an earlier build has installed, so its own list comes first.
fs::path FolderOfModules(const fs::path& folder, const std::string& release) {
  if (IsBuildTree(folder) && exists(folder / "modules.order")) return folder;
  for (const char* installed : {"lib/modules", "usr/lib/modules"}) {
    if (exists(folder / installed / release)) return folder / installed / release;
  }
  if (IsBuildTree(folder)) return folder;
  throw std::runtime_error(fmt::format("{0}: its kernel is {1}, and it has no lib/modules/{1}",
                                       folder.string(), release));
}

}  // namespace

ModuleIndex::ModuleIndex(const fs::path& folder, const std::string& release)
    : folder_(FolderOfModules(folder, release)) {
  for (const std::string& line : LinesOf(folder_ / "modules.builtin"))
    built_in_.insert(ModuleNameOf(line));
  if (IsBuildTree(folder_) && exists(folder_ / "modules.order")) {
    AddBuilt();
  } else {
    AddAllFiles();
    AddChoicesOfDepmod();
  }
}

// What `make modules_install` would take, and so no leftover of another configuration or of a
// package. By the kernel's age, the list names each as "kernel/PATH.ko", "PATH.ko" or "PATH.o".
void ModuleIndex::AddBuilt() {
  for (const std::string& line : LinesOf(folder_ / "modules.order")) {
    fs::path file = fs::path(line).replace_extension(".ko");
    if (line.starts_with("kernel/") && !exists(folder_ / file))
      file = file.lexically_relative("kernel");
    copies_[ModuleNameOf(file)][Rank::kKernelsOwn].insert(folder_ / file);
  }
}

void ModuleIndex::AddAllFiles() {
  for (fs::recursive_directory_iterator entry(folder_,
                                              fs::directory_options::follow_directory_symlink);
       entry != end(entry); ++entry) {
    const fs::path& file = entry->path();
    // These lead to the kernel's sources, and depmod does not go there either.
    if (file.filename() == "build" || file.filename() == "source")
      entry.disable_recursion_pending();
    if (IsNamedAsModule(file)) copies_[ModuleNameOf(file)][RankOf(file)].insert(file);
  }
}

// Its configuration may prefer another folder, but its list may also be older than an update. So
// what it has preferred to the kernel's own has the same claim as an update.
void ModuleIndex::AddChoicesOfDepmod() {
  for (const std::string& line : LinesOf(folder_ / "modules.dep")) {
    const fs::path file = folder_ / line.substr(0, line.find(':'));
    if (line.starts_with('/') || !is_regular_file(file) || RankOf(file) == Rank::kKernelsOwn)
      continue;
    copies_[ModuleNameOf(file)][Rank::kUpdate].insert(file);
  }
}

ModuleIndex::Rank ModuleIndex::RankOf(const fs::path& file) const {
  const fs::path top = *file.lexically_relative(folder_).begin();
  if (top == "kernel" || IsBuildTree(folder_)) return Rank::kKernelsOwn;
  if (top == "updates") return Rank::kUpdate;
  return top == "weak-updates" ? Rank::kWeakUpdate : Rank::kExtra;
}

bool ModuleIndex::IsBuiltIn(const std::string& name) const {
  if (!built_in_.contains(name)) return false;
  if (!HasModule(name)) return true;
  const auto& [rank, files] = *copies_.at(name).begin();
  if (rank >= Rank::kKernelsOwn) return true;
  throw std::runtime_error(fmt::format("{}: it cannot be loaded, since {} is built into the kernel",
                                       files.begin()->string(), name));
}

Module ModuleIndex::Read(const std::string& name) const {
  if (!HasModule(name))
    throw std::runtime_error(
        fmt::format("{}: {} is neither built in nor a module", folder_.string(), name));
  const std::set<fs::path>& files = copies_.at(name).begin()->second;
  Module module(*files.begin());
  for (const fs::path& other : files) {
    if (other != module.file && Module(other).bytes != module.bytes)
      throw std::runtime_error(
          fmt::format("{} and {} differ; remove one, or name one with --module",
                      module.file.string(), other.string()));
  }
  if (module.name != name)
    throw std::runtime_error(fmt::format("{}: it is the module {}, and not {}",
                                         module.file.string(), module.name, name));
  return module;
}

}  // namespace ibconform::guest
