// Files, as a guest is made of them. Everything here throws std::runtime_error.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "conformance/os/descriptor.h"

namespace ibconform::guest {

std::string ReadFile(const std::filesystem::path& file);

// From xz, zstd, gzip, bzip2 or lz4. Anything else is returned as it is.
std::string Decompressed(std::string_view bytes);

// A file that is on no disk.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view content = "");

  int descriptor() const { return file_.get(); }
  // For us, and for a child that inherits the descriptor.
  std::filesystem::path path() const;
  // What has been written since `offset`, which moves on. The memory that held it is freed.
  std::string Consume(size_t& offset) const;

 private:
  Descriptor file_;
};

}  // namespace ibconform::guest
