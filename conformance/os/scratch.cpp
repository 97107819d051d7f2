#include "conformance/os/scratch.h"

#include <cstdlib>

namespace ibconform::os {

std::filesystem::path TemporaryFolder() {
  const char* chosen = std::getenv("TMPDIR");
  return std::filesystem::absolute(chosen && *chosen ? chosen : "/tmp");
}

Scratch::Scratch() : Scratch(TemporaryFolder()) {}

Scratch::Scratch(const std::filesystem::path& parent) {
  std::string pattern = parent / "ibconform-XXXXXX";
  if (!mkdtemp(pattern.data()))
    throw std::system_error(errno, std::generic_category(), "cannot make " + pattern);
  path_ = pattern;
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace ibconform::os
