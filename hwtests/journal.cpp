#include "hwtests/journal.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <sstream>

#include "conformance/os/descriptor.h"
#include "conformance/spec/classes.h"
#include "conformance/spec/layouts/mad.h"
#include "conformance/targets/bridge/protocol.h"

namespace ibconform::hardware {
namespace {

namespace fs = std::filesystem;

// The entries follow as they lie in memory, since the file never leaves its machine.
constexpr std::string_view kTitle = "ibconform journal 1\n";
constexpr const char* kFolderVariable = "IBCONFORM_JOURNALS";

// /var/tmp outlives a reboot, and is the same whatever HOME and TMPDIR a job is given.
fs::path PrivateFolder() {
  const char* chosen = getenv(kFolderVariable);
  fs::path folder = chosen && *chosen ? chosen : fmt::format("/var/tmp/ibconform-{}", geteuid());
  struct stat status{};
  const bool exists =
      (mkdir(folder.c_str(), 0700) == 0 || errno == EEXIST) && lstat(folder.c_str(), &status) == 0;
  if (exists && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
      (status.st_mode & (S_IWGRP | S_IWOTH)) == 0)
    return folder;
  throw std::runtime_error(
      fmt::format("cannot keep a journal in {}: {}; {} can name another folder", folder.string(),
                  exists ? "it must be a folder that only you can write to" : std::strerror(errno),
                  kFolderVariable));
}

// Devices change their names, and GUIDs stay. But a simulated fabric may have the GUIDs of a real
// one or of another simulated one. So a guest's journal differs by its adapter's model, and any
// other by the name of its fabric's socket.
std::string FileNameOf(const LocalPort& port) {
  const char* fabric = getenv(bridge::kSocketVariable);
  std::string name = fmt::format("{}.{:016x}.{}", port.model, port.gid.guid.value(), port.number);
  if (port.is_simulated()) name += fmt::format(".simulated-{}", fabric ? fabric : "");
  std::ranges::replace(name, '/', '-');
  return name;
}

void WriteAndSync(const fs::path& file, std::string_view bytes) {
  const Descriptor out(
      OrThrow(open(file.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), file.c_str()));
  while (!bytes.empty())
    bytes.remove_prefix(OrThrow(write(out.get(), bytes.data(), bytes.size()), file.c_str()));
  OrThrow(fsync(out.get()), file.c_str());
}

}  // namespace

spec::Record JournalEntry::request() const {
  return {is_for_sa() ? spec::sa::kLayout : spec::dr_smp::kLayout, mad};
}

bool JournalEntry::is_for_sa() const {
  return static_cast<spec::MadClass>(spec::Read(mad, spec::mad::kClass)) ==
         spec::MadClass::kSubnAdm;
}

std::string JournalEntry::Name() const {
  const spec::Record header = request();
  const spec::Layout* attribute = AttributeOf(header.Get<spec::MadClass>(spec::mad::kClass),
                                              header.Get<uint16_t>(spec::mad::kAttribute));
  return fmt::format("{}({}) for port {:#018x}",
                     ToString(header.Get<spec::Method>(spec::mad::kMethod)),
                     attribute ? attribute->name : "?", receiver.value());
}

Journal::Journal(const LocalPort& port) : path_(PrivateFolder() / FileNameOf(port)) {}

std::vector<JournalEntry> Journal::Read() const {
  if (!fs::exists(path_)) return {};
  const std::string bytes = (std::ostringstream() << std::ifstream(path_).rdbuf()).str();
  if (!bytes.starts_with(kTitle) || (bytes.size() - kTitle.size()) % sizeof(JournalEntry) != 0) {
    throw std::runtime_error(path_.string() +
                             " is damaged, or of another version; remove it to go on without it");
  }
  std::vector<JournalEntry> entries((bytes.size() - kTitle.size()) / sizeof(JournalEntry));
  std::ranges::copy(bytes.substr(kTitle.size()), reinterpret_cast<char*>(entries.data()));
  return entries;
}

void Journal::Write(const std::vector<JournalEntry>& entries) const {
  const fs::path draft = path_.string() + ".new";
  if (entries.empty()) {
    fs::remove(draft);  // A run that was killed while it wrote has left one, and it may hold keys.
    if (!fs::remove(path_)) return;
  } else {
    WriteAndSync(draft, std::string(kTitle).append(reinterpret_cast<const char*>(entries.data()),
                                                   std::span(entries).size_bytes()));
    fs::rename(draft, path_);
  }
  const Descriptor folder(open(path_.parent_path().c_str(), O_RDONLY | O_CLOEXEC));
  OrThrow(fsync(folder.get()), path_.c_str());
}

}  // namespace ibconform::hardware
