// A temporary folder that is removed with all that is in it.
#pragma once

#include <filesystem>

namespace ibconform::cli {

class Scratch {
 public:
  // Under TMPDIR. Throws std::runtime_error.
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace ibconform::cli
