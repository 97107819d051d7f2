// Writes an archive of the kind that a kernel unpacks as its first root.
#pragma once

#include <memory>
#include <set>

#include "conformance/targets/hosts/linux/files.h"

struct archive;

namespace ibconform::guest {

// Folders on the way to an entry are added too. Everything throws std::runtime_error.
class Cpio {
 public:
  Cpio();

  void AddFolder(const std::filesystem::path& name);
  void AddFile(const std::filesystem::path& name, std::string_view content);
  void AddLink(const std::filesystem::path& name, const std::filesystem::path& target);
  MemoryFile Finish();

 private:
  void Add(const std::filesystem::path& name, mode_t type, std::string_view content);
  void Check(long result) const;

  MemoryFile file_;
  std::unique_ptr<archive, int (*)(archive*)> writer_;
  std::set<std::filesystem::path> names_;
};

}  // namespace ibconform::guest
