// Which file is which module of a kernel. The order of a folder's entries never decides that.
#pragma once

#include <map>
#include <set>

#include "conformance/targets/hosts/linux/module.h"

namespace ibconform::guest {

// Everything here throws std::runtime_error.
class ModuleIndex {
 public:
  // `folder` is a build tree or a root.
  ModuleIndex(const std::filesystem::path& folder, const std::string& release);

  bool IsBuiltIn(const std::string& name) const;
  bool HasModule(const std::string& name) const { return copies_.contains(name); }
  // The copy that takes precedence. Two that differ and have the same claim are refused.
  Module Read(const std::string& name) const;

 private:
  // By depmod's search order, with the folders that distributions add to it. The first wins.
  enum class Rank : uint8_t { kUpdate, kExtra, kKernelsOwn, kWeakUpdate };
  using Copies = std::map<Rank, std::set<std::filesystem::path>>;

  void AddBuilt();
  void AddAllFiles();
  void AddChoicesOfDepmod();
  Rank RankOf(const std::filesystem::path& file) const;

  std::filesystem::path folder_;
  std::map<std::string, Copies> copies_;
  std::set<std::string> built_in_;
};

}  // namespace ibconform::guest
