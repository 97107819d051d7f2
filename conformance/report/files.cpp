#include "conformance/report/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <list>
#include <sstream>

#include "conformance/os/backtrace/record.h"
#include "conformance/os/descriptor.h"

namespace ibconform::report {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void ThrowFileError(int error, std::string_view verb, const fs::path& file) {
  throw std::system_error(error, std::generic_category(),
                          fmt::format("cannot {} {}", verb, file.string()));
}

// While one exists, no signal from outside can end the program and leave a draft behind.
class SignalsDeferred {
 public:
  SignalsDeferred() {
    sigset_t all;
    sigfillset(&all);
    // A crash cannot be put off, and blocking its signal would only pass its handler by.
    for (const int number : os::kSignalsOfCrashes) sigdelset(&all, number);
    sigprocmask(SIG_BLOCK, &all, &before_);
  }
  ~SignalsDeferred() { sigprocmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

// A file's new contents, which lie beside it until a rename puts them in its place.
class Draft {
 public:
  Draft(const fs::path& file, std::string_view contents) : name_(file), place_(PlaceOf(file)) {
    struct stat old{};
    const bool replaces = stat(place_.c_str(), &old) == 0;
    if (!replaces && errno == ELOOP) ThrowFileError(ELOOP, "write", file);
    if (replaces && S_ISDIR(old.st_mode)) ThrowFileError(EISDIR, "write", file);
    if (replaces && access(place_.c_str(), W_OK) != 0) ThrowFileError(errno, "write", file);

    path_ = fmt::format("{}.{}.part", place_.string(), getpid());
    std::ofstream out(path_, std::ios::binary);
    out << contents;
    out.close();
    if (!out) Abandon(errno);
    if (replaces) InheritRights(old);
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { unlink(path_.c_str()); }

  void Commit() const {
    if (rename(path_.c_str(), place_.c_str()) != 0) Abandon(errno);
  }

 private:
  // Only root can give a file away, but any member of its group can keep that.
  void InheritRights(const struct stat& old) const {
    std::ignore = chown(path_.c_str(), -1, old.st_gid);
    chmod(path_.c_str(), old.st_mode & ACCESSPERMS);
    std::ignore = chown(path_.c_str(), old.st_uid, -1);
  }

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

// Who had the lock before us has put a new file in the place of the one that we waited for.
Descriptor AwaitLock(const fs::path& file) {
  while (true) {
    Descriptor lock(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, DEFFILEMODE));
    if (!lock) ThrowFileError(errno, "write", file);
    TEMP_FAILURE_RETRY(flock(lock.get(), LOCK_EX));
    if (IsSameFile(fmt::format("/proc/self/fd/{}", lock.get()), file)) return lock;
  }
}

}  // namespace

fs::path PlaceOf(const fs::path& file) {
  constexpr unsigned kMostLinks = 40;  // As for the kernel.
  std::error_code error;
  fs::path place = fs::absolute(file, error);
  for (unsigned links = 0; links < kMostLinks && fs::is_symlink(place, error); ++links)
    place = place.parent_path() / fs::read_symlink(place, error);
  const fs::path canonical = fs::weakly_canonical(place, error);
  return error ? place : canonical;
}

bool IsSameFile(const fs::path& one, const fs::path& other) {
  if (one.empty() || other.empty() || IsStream(one)) return false;
  std::error_code unknown;
  return fs::equivalent(one, other, unknown) || PlaceOf(one) == PlaceOf(other);
}

std::string StartOf(const fs::path& file) {
  std::error_code unknown;
  if (!fs::is_regular_file(file, unknown)) return "";
  std::string start(8192, '\0');
  start.resize(std::ifstream(file).read(start.data(), std::ssize(start)).gcount());
  return start;
}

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

void RewriteInTurn(const fs::path& file, const std::function<std::string()>& rewrite) {
  const Descriptor lock = IsStream(file) ? Descriptor() : AwaitLock(file);
  WriteWhole(file, rewrite());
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
