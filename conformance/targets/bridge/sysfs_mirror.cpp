#include "conformance/targets/bridge/sysfs_mirror.h"

#include <fcntl.h>

#include "conformance/os/descriptor.h"
#include "conformance/targets/bridge/sysfs.h"

namespace ibconform::bridge {
namespace {

constexpr Duration kRefreshInterval = 200ms;

// A file is never empty in between, since a reader may come at any time.
void Overwrite(const std::filesystem::path& path, const std::string& text, size_t old_size) {
  const Descriptor file(
      OrThrow(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0644), path.c_str()));
  OrThrow(write(file.get(), text.data(), text.size()), path.c_str());
  if (text.size() < old_size) OrThrow(ftruncate(file.get(), std::ssize(text)), path.c_str());
}

}  // namespace

SysfsMirror::SysfsMirror(fabric::Port& home, fabric::Scheduler& scheduler,
                         std::filesystem::path folder)
    : home_(home), scheduler_(scheduler), folder_(std::move(folder)) {
  std::filesystem::create_directories(folder_);
  Refresh();
}

void SysfsMirror::Refresh() {
  VisitClasses(home_, [this](const std::string& path, const File& file) {
    const auto [known, is_new] = written_.try_emplace(path);
    if (file.kind == FileKind::kFolder) {
      if (is_new) std::filesystem::create_directory(folder_ / path);
    } else if (known->second != file.text) {
      Overwrite(folder_ / path, file.text, std::exchange(known->second, file.text).size());
    }
  });
  timer_.Set(scheduler_.now() + kRefreshInterval);
}

}  // namespace ibconform::bridge
