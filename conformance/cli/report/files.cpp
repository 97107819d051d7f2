#include "conformance/cli/report/files.h"

#include <fmt/format.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

namespace ibconform::report {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void ThrowFileError(int error, std::string_view verb, const fs::path& file) {
  throw std::system_error(error, std::generic_category(),
                          fmt::format("cannot {} {}", verb, file.string()));
}

// Writes beside `file`, so that a rename can put the contents in its place.
fs::path WriteDraft(const fs::path& file, std::string_view contents) {
  if (fs::is_directory(file)) ThrowFileError(EISDIR, "write", file);
  fs::path draft = fmt::format("{}.{}.part", fs::weakly_canonical(file).string(), getpid());
  std::ofstream out(draft, std::ios::binary);
  out << contents;
  out.close();
  if (out) return draft;
  const int error = errno;
  unlink(draft.c_str());
  ThrowFileError(error, "write", file);
}

// A device or a pipe, such as /dev/stdout, must be written to and not replaced.
bool IsStream(const fs::path& file) { return fs::is_other(file); }

}  // namespace

std::string ReadWhole(const fs::path& file) {
  const std::ifstream in(file, std::ios::binary);
  if (!in) ThrowFileError(errno, "read", file);
  if (fs::is_directory(file)) ThrowFileError(EISDIR, "read", file);
  return (std::ostringstream() << in.rdbuf()).str();
}

void WriteWhole(const fs::path& file, std::string_view contents) {
  if (!IsStream(file)) {
    fs::rename(WriteDraft(file, contents), fs::weakly_canonical(file));
  } else if (!(std::ofstream(file) << contents << std::flush)) {
    ThrowFileError(errno, "write", file);
  }
}

void RequireWritable(const fs::path& file) {
  if (!IsStream(file)) fs::remove(WriteDraft(file, "\n"));
}

}  // namespace ibconform::report
