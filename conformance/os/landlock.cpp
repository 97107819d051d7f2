#include "conformance/os/landlock.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <algorithm>

#include "conformance/os/descriptor.h"

namespace ibconform::os {
namespace {

namespace fs = std::filesystem;

// Older headers lack these two. They came with versions 2 and 3 of the interface.
constexpr uint64_t kRefer = 1ULL << 13;
constexpr uint64_t kTruncate = 1ULL << 14;

constexpr uint64_t kUseOfFiles =
    LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE | kTruncate;
constexpr uint64_t kChangeOfFolders =
    LANDLOCK_ACCESS_FS_REMOVE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_MAKE_CHAR |
    LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_SYM |
    kRefer;

long LandlockVersion() {
  return syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

uint64_t KnownRights() {
  const long version = LandlockVersion();
  return (kUseOfFiles | kChangeOfFolders) & ~(version < 2 ? kRefer : 0) &
         ~(version < 3 ? kTruncate : 0);
}

class Ruleset {
 public:
  Ruleset() {
    const landlock_ruleset_attr handled{.handled_access_fs = rights_};
    rules_ = Descriptor(static_cast<int>(
        OrThrow(syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0), "Landlock")));
  }

  void Allow(const fs::directory_entry& entry) const {
    const Descriptor place(open(entry.path().c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
    std::error_code gone;
    const landlock_path_beneath_attr rule{
        .allowed_access = entry.is_directory(gone) ? rights_ : rights_ & kUseOfFiles,
        .parent_fd = place.get()};
    // What cannot be allowed stays denied, which is the safe side.
    syscall(SYS_landlock_add_rule, rules_.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
  }

  // A rule can only allow, and holds for all below it. So each folder on the way to a denied path
  // gets no rule, and all its other entries get one.
  void AllowAllBut(const Paths& denied, const fs::path& folder) const {
    std::error_code unreadable;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
      if (entry.is_symlink(unreadable) || std::ranges::count(denied, entry.path())) continue;
      const auto lies_below = [&](const fs::path& path) { return IsWithin(path, entry); };
      std::ranges::any_of(denied, lies_below) ? AllowAllBut(denied, entry) : Allow(entry);
    }
  }

  void Enforce() const {
    OrThrow(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "Landlock");
    OrThrow(syscall(SYS_landlock_restrict_self, rules_.get(), 0), "Landlock");
  }

 private:
  uint64_t rights_ = KnownRights();
  Descriptor rules_;
};

}  // namespace

bool HasLandlock() { return LandlockVersion() >= 1; }

void DenyWithLandlock(const HostPaths& host) {
  Paths denied = host.devices;
  denied.insert(denied.end(), host.files.begin(), host.files.end());
  const Ruleset rules;
  rules.AllowAllBut(denied, "/");
  for (const fs::path& path : host.spared) rules.Allow(fs::directory_entry(path));
  rules.Enforce();
}

}  // namespace ibconform::os
