#include "conformance/os/keeper/bounded_log.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>

#include "conformance/os/descriptor.h"

namespace ibconform::os::keeper {
namespace {

constexpr size_t kMebibyte = size_t{1} << 20;
constexpr size_t kKeptAtEachEnd = 4 * kMebibyte;
constexpr size_t kLargestFile = 32 * kMebibyte;

// A full disk must not stop the program, so what does not fit is dropped.
void WriteIfRoom(int file, std::string_view text) {
  [[maybe_unused]] const ssize_t written = write(file, text.data(), text.size());
}

}  // namespace

void BoundedLog::Append(std::string_view text) {
  const std::string_view start = text.substr(0, kKeptAtEachEnd - written_);
  if (!start.empty()) WriteIfRoom(file_, start);
  written_ += start.size();
  end_ += text.substr(start.size());
  if (end_.size() < 2 * kKeptAtEachEnd) return;
  left_out_ += end_.size() - kKeptAtEachEnd;
  end_.erase(0, end_.size() - kKeptAtEachEnd);
}

void BoundedLog::Finish() {
  if (left_out_ > 0)
    WriteIfRoom(file_, "\n[ibconform: " + std::to_string(left_out_) + " bytes are left out]\n");
  if (!end_.empty()) WriteIfRoom(file_, end_);
}

void HollowOutLargeFiles(const std::filesystem::path& folder) {
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator entry(folder, error);
       !error && entry != end(entry); entry.increment(error)) {
    struct stat file{};
    if (lstat(entry->path().c_str(), &file) < 0 || !S_ISREG(file.st_mode) || file.st_nlink > 1 ||
        static_cast<size_t>(file.st_blocks) * S_BLKSIZE < kLargestFile)
      continue;
    const Descriptor log(open(entry->path().c_str(), O_WRONLY | O_NOFOLLOW));
    fallocate(log.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, kKeptAtEachEnd,
              file.st_size - static_cast<off_t>(2 * kKeptAtEachEnd));
  }
}

}  // namespace ibconform::os::keeper
