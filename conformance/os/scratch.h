// A temporary folder that is removed with all that is in it.
#pragma once

#include <filesystem>

namespace ibconform::os {

// TMPDIR, or /tmp.
std::filesystem::path TemporaryFolder();

class Scratch {
 public:
  // Under TMPDIR. Throws std::runtime_error.
  Scratch();
  explicit Scratch(const std::filesystem::path& parent);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace ibconform::os
