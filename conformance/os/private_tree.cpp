#include "conformance/os/private_tree.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sched.h>
#include <sys/mount.h>

#include "conformance/os/descriptor.h"

namespace ibconform::os {
namespace {

namespace fs = std::filesystem;

// So that no log fills the memory either.
constexpr const char* kEmptyFolder = "size=256m,mode=1777";
constexpr const char* kClasses = "/sys/class";

void WriteControl(const char* path, const std::string& text) {
  const Descriptor file(OrThrow(open(path, O_WRONLY | O_CLOEXEC), path));
  OrThrow(write(file.get(), text.data(), text.size()), path);
}

// A user namespace gives an ordinary user the right to mount, until the next exec.
void EnterMountNamespace() {
  if (unshare(CLONE_NEWNS) < 0) {
    const uid_t user = geteuid();
    const gid_t group = getegid();
    OrThrow(unshare(CLONE_NEWUSER | CLONE_NEWNS), "cannot make a namespace");
    WriteControl("/proc/self/setgroups", "deny");
    WriteControl("/proc/self/uid_map", fmt::format("{0} {0} 1", user));
    WriteControl("/proc/self/gid_map", fmt::format("{0} {0} 1", group));
  }
  // No mount of ours gets out, and an automounted home folder still gets in.
  OrThrow(mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr), "cannot detach the mounts");
}

void Bind(const fs::path& from, const fs::path& to) {
  OrThrow(mount(from.c_str(), to.c_str(), nullptr, MS_BIND | MS_REC, nullptr), to.c_str());
}

// Shows `from` at a new name in a folder that we have covered.
void Show(const fs::path& from, const fs::path& name) {
  if (fs::is_directory(from))
    fs::create_directory(name);
  else
    close(OrThrow(creat(name.c_str(), 0644), name.c_str()));
  Bind(from, name);
}

// Makes a file or a folder look empty, but for these entries.
void Cover(const fs::path& path, const Paths& but_for = {}) {
  std::error_code is_covered_already;
  if (!fs::exists(path, is_covered_already)) return;
  if (!fs::is_directory(path)) {
    Bind("/dev/null", path);
    return;
  }
  const Descriptor below(OrThrow(open(path.c_str(), O_PATH | O_CLOEXEC), path.c_str()));
  OrThrow(mount("ibconform", path.c_str(), "tmpfs", MS_NOSUID | MS_NODEV, kEmptyFolder),
          path.c_str());
  for (const fs::path& entry : but_for) {
    if (entry.parent_path() == path)
      Show(fmt::format("/proc/self/fd/{}/{}", below.get(), entry.filename().string()), entry);
  }
}

// Nothing can be added to sysfs, so its list of classes is laid anew.
void ReplaceDeviceClasses(const fs::path& simulated) {
  Paths others;
  for (const fs::path& entry : fs::directory_iterator(kClasses)) {
    if (!entry.filename().string().starts_with("infiniband")) others.push_back(entry);
  }
  Cover(kClasses, others);
  for (const fs::path& entry : fs::directory_iterator(simulated))
    Show(entry, kClasses / entry.filename());
}

}  // namespace

void EnterPrivateTree(const HostPaths& host, const fs::path& device_classes) {
  std::error_code ignored;
  const fs::path here = fs::current_path(ignored);
  EnterMountNamespace();
  for (const fs::path& device : host.devices) Cover(device);
  for (const fs::path& log : host.system_log) Cover(log);
  if (!device_classes.empty() && fs::exists(kClasses)) ReplaceDeviceClasses(device_classes);
  for (const fs::path& file : host.files) Cover(file, host.spared);
  // The current folder would else lead under its cover.
  for (const Paths* covered : {&host.devices, &host.files}) {
    for (const fs::path& folder : *covered) {
      if (!IsWithin(here, folder)) continue;
      fs::create_directories(here);
      fs::current_path(here);
    }
  }
}

}  // namespace ibconform::os
