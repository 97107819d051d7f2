// Keeps a program's logs from filling the disk.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace ibconform::os::keeper {

// The start of a log tells how a program began, and the end how it died. Only the middle is lost.
class BoundedLog {
 public:
  explicit BoundedLog(int file) : file_(file) {}

  void Append(std::string_view text);
  // Writes the end, and says how much is missing before it.
  void Finish();

 private:
  int file_;
  size_t written_ = 0;
  uint64_t left_out_ = 0;
  std::string end_;
};

// Frees the middle of each file in the folder that has grown too large. It then reads as zeros.
void HollowOutLargeFiles(const std::filesystem::path& folder);

}  // namespace ibconform::os::keeper
