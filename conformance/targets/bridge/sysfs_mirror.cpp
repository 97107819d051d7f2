#include "conformance/targets/bridge/sysfs_mirror.h"

#include <fcntl.h>

#include "conformance/os/descriptor.h"
#include "conformance/targets/bridge/sysfs.h"

namespace ibconform::bridge {
namespace {

constexpr Duration kRefreshInterval = 200ms;

void Create(const std::filesystem::path& path, const std::string& text) {
  const Descriptor file(
      OrThrow(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644), path.c_str()));
  OrThrow(write(file.get(), text.data(), text.size()), path.c_str());
}

}  // namespace

SysfsMirror::SysfsMirror(fabric::Port& home, fabric::Scheduler& scheduler,
                         std::filesystem::path folder)
    : home_(home), scheduler_(scheduler), folder_(std::move(folder)) {
  std::filesystem::create_directories(folder_);
  Refresh();
}

// Each start of an SM makes a mirror. Most of its files are equal entries of tables, and a link
// costs far less than a file. A reader may come at any time, so a change is made beside its file.
void SysfsMirror::Refresh() {
  std::map<std::string, std::filesystem::path> first_with;
  VisitClasses(home_, [&](const std::string& name, const File& file) {
    const auto [known, is_new] = written_.try_emplace(name, file.text);
    if (!is_new && known->second == file.text) return;
    const std::filesystem::path path = folder_ / name;
    if (file.kind == FileKind::kFolder) {
      std::filesystem::create_directory(path);
    } else if (is_new) {
      const auto [equal, is_first] = first_with.try_emplace(file.text, path);
      if (is_first || link(equal->second.c_str(), path.c_str()) < 0) Create(path, file.text);
    } else {
      const std::filesystem::path draft = folder_.string() + ".new";
      Create(draft, known->second = file.text);
      std::filesystem::rename(draft, path);
    }
  });
  // On the virtual clock an idle hour would be spent here.
  if (scheduler_.follows_wall_clock()) timer_.Set(scheduler_.now() + kRefreshInterval);
}

std::filesystem::path SharedSnapshot(fabric::Port& home, const std::filesystem::path& shelf) {
  std::string all;
  VisitClasses(home, [&](const std::string& name, const File& file) { all += name + file.text; });
  std::filesystem::path snapshot = shelf / std::to_string(std::hash<std::string>()(all));
  if (exists(snapshot)) return snapshot;
  fabric::Scheduler never_run;
  const SysfsMirror draft(home, never_run, shelf / ("draft" + std::to_string(getpid())));
  if (rename(draft.folder().c_str(), snapshot.c_str()) < 0) remove_all(draft.folder());
  return snapshot;
}

}  // namespace ibconform::bridge
