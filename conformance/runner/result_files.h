// Where results go, and what they are held against.
#pragma once

#include <filesystem>

namespace ibconform::runner {

// Each may be empty.
struct ResultFiles {
  std::filesystem::path out;
  std::filesystem::path baseline;
  std::filesystem::path write_baseline;
};

}  // namespace ibconform::runner
