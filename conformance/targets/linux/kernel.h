// A Linux kernel and its modules, in an unpacked package, an installation or a build tree.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace ibconform::guest {

class Kernel {
 public:
  // With no folder, Debian's, which the set-up has unpacked. Throws std::runtime_error.
  explicit Kernel(const std::filesystem::path& folder);

  const std::filesystem::path& folder() const { return folder_; }
  const std::filesystem::path& image() const { return image_; }

  // Whether it has this driver, built in or as a module.
  bool Has(const std::string& name) const;
  // The modules to load for a driver, itself last. None if it is built in.
  std::vector<std::string> ModulesFor(const std::string& name) const;
  std::string ReadModule(const std::string& name) const;

 private:
  void Note(const std::filesystem::path& file);

  std::filesystem::path folder_;
  std::filesystem::path image_;
  std::map<std::string, std::filesystem::path> modules_;
  std::set<std::string> built_in_;
};

// The whole of a file. Throws std::runtime_error.
std::string ReadFile(const std::filesystem::path& file);

}  // namespace ibconform::guest
