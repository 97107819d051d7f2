#include "conformance/cli/scratch.h"

#include <cstdlib>

namespace ibconform::cli {

Scratch::Scratch() {
  const char* parent = std::getenv("TMPDIR");
  std::string pattern =
      std::filesystem::absolute(parent && *parent ? parent : "/tmp") / "ibconform-XXXXXX";
  if (!mkdtemp(pattern.data()))
    throw std::system_error(errno, std::generic_category(), "cannot make " + pattern);
  path_ = pattern;
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace ibconform::cli
