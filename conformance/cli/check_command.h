// `ibconform check`. Like the other commands, it returns the exit status or throws.
#pragma once

#include <filesystem>
#include <string>

namespace ibconform::cli {

struct CheckOptions {
  std::string capture;
  std::filesystem::path out;
  std::filesystem::path baseline;
  std::filesystem::path write_baseline;
  bool complete = false;
  bool verbose = false;
};
int CheckCapture(const CheckOptions& options);

}  // namespace ibconform::cli
