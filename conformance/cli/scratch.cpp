#include "conformance/cli/scratch.h"

#include <cstdlib>

namespace ibconform::cli {

Scratch::Scratch() {
  std::string pattern =
      std::filesystem::absolute(std::filesystem::temp_directory_path()) / "ibconform-XXXXXX";
  if (!mkdtemp(pattern.data()))
    throw std::system_error(errno, std::generic_category(), "cannot make " + pattern);
  path_ = pattern;
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace ibconform::cli
