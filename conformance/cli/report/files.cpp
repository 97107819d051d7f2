#include "conformance/cli/report/files.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <list>
#include <sstream>

namespace ibconform::report {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void ThrowFileError(int error, std::string_view verb, const fs::path& file) {
  throw std::system_error(error, std::generic_category(),
                          fmt::format("cannot {} {}", verb, file.string()));
}

// While one exists, no signal can end the program and leave a draft behind.
class SignalsDeferred {
 public:
  SignalsDeferred() {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before_);
  }
  ~SignalsDeferred() { sigprocmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

// A file's new contents, which lie beside it until a rename puts them in its place.
class Draft {
 public:
  Draft(const fs::path& file, std::string_view contents) : name_(file) {
    std::error_code error;
    place_ = fs::weakly_canonical(file, error);
    if (error) ThrowFileError(error.value(), "write", file);
    struct stat old{};
    const bool replaces = stat(place_.c_str(), &old) == 0;
    if (replaces && S_ISDIR(old.st_mode)) ThrowFileError(EISDIR, "write", file);
    if (replaces && access(place_.c_str(), W_OK) != 0) ThrowFileError(errno, "write", file);

    path_ = fmt::format("{}.{}.part", place_.string(), getpid());
    std::ofstream out(path_, std::ios::binary);
    out << contents;
    out.close();
    if (!out) Abandon(errno);
    if (replaces) chmod(path_.c_str(), old.st_mode & ACCESSPERMS);
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { unlink(path_.c_str()); }

  void Commit() const {
    if (rename(path_.c_str(), place_.c_str()) != 0) Abandon(errno);
  }

 private:
  [[noreturn]] void Abandon(int error) const {
    unlink(path_.c_str());
    ThrowFileError(error, "write", name_);
  }

  fs::path name_;   // As the user gave it.
  fs::path place_;  // With links followed.
  fs::path path_;
};

// A device or a pipe, such as /dev/stdout, must be written to and not replaced.
bool IsStream(const fs::path& file) {
  std::error_code unknown;
  return fs::is_other(file, unknown);
}

void WriteStream(const fs::path& file, std::string_view contents) {
  if (!(std::ofstream(file) << contents << std::flush)) ThrowFileError(errno, "write", file);
}

}  // namespace

std::string ReadWhole(const fs::path& file) {
  const std::ifstream in(file, std::ios::binary);
  if (!in) ThrowFileError(errno, "read", file);
  if (fs::is_directory(file)) ThrowFileError(EISDIR, "read", file);
  return (std::ostringstream() << in.rdbuf()).str();
}

void WriteWhole(const fs::path& file, std::string_view contents) {
  WriteTogether({{file, std::string(contents)}});
}

void WriteTogether(const std::map<fs::path, std::string>& files) {
  for (const auto& [file, contents] : files) {
    if (IsStream(file)) WriteStream(file, contents);
  }
  const SignalsDeferred deferred;
  std::list<Draft> drafts;
  for (const auto& [file, contents] : files) {
    if (!IsStream(file)) drafts.emplace_back(file, contents);
  }
  for (const Draft& draft : drafts) draft.Commit();
}

void RequireWritable(const fs::path& file, size_t room) {
  if (IsStream(file)) return;
  const SignalsDeferred deferred;
  const Draft trial(file, std::string(room, '\n'));
}

void MakeWritableFolder(const fs::path& folder, size_t room) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) ThrowFileError(error.value(), "make", folder);
  try {
    RequireWritable(folder / ".trial", room);
  } catch (const std::system_error& failure) {
    ThrowFileError(failure.code().value(), "write to", folder);
  }
}

}  // namespace ibconform::report
