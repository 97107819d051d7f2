// `ibconform fuzz`: malformed MADs for an SM, on the simulated fabric only.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace ibconform::cli {

struct FuzzOptions {
  std::string sm;
  std::string profile;
  uint64_t seed = 1;
  uint64_t count = 5000;
  std::vector<std::string> filters;
  std::vector<std::string> excludes;
  std::filesystem::path out = ".";
  std::filesystem::path replay;
};

// Returns and throws as the other commands do.
int Fuzz(const FuzzOptions& options);

}  // namespace ibconform::cli
