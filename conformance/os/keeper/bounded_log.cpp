#include "conformance/os/keeper/bounded_log.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "conformance/os/descriptor.h"

namespace ibconform::os::keeper {
namespace {

constexpr size_t kMebibyte = size_t{1} << 20;
constexpr size_t kKeptAtEachEnd = 4 * kMebibyte;
constexpr size_t kLargestFile = 32 * kMebibyte;

// A full disk must not stop the program. Returns how much has fitted.
size_t WriteIfRoom(int file, std::string_view text) {
  return text.empty() ? 0 : std::max<ssize_t>(0, write(file, text.data(), text.size()));
}

}  // namespace

void BoundedLog::Append(std::string_view text) {
  const size_t taken =
      end_.empty() ? WriteIfRoom(file_, text.substr(0, kKeptAtEachEnd - written_)) : 0;
  written_ += taken;
  end_ += text.substr(taken);
  if (end_.size() < 2 * kKeptAtEachEnd) return;
  left_out_ += end_.size() - kKeptAtEachEnd;
  end_.erase(0, end_.size() - kKeptAtEachEnd);
}

void BoundedLog::Finish() {
  if (left_out_ > 0)
    WriteIfRoom(file_, "\n[ibconform: " + std::to_string(left_out_) + " bytes are left out]\n");
  WriteIfRoom(file_, end_);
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
