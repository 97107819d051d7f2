// A simulated host's part of /sys/class as real files, which a private tree shows in that place.
// The preloaded library has the live values. These serve `cd`, `test`, `ls` and static programs.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "conformance/fabric/node.h"
#include "conformance/fabric/scheduler.h"

namespace ibconform::bridge {

class SysfsMirror {
 public:
  // Makes the folder. Throws std::system_error, now or later, if it cannot be written.
  SysfsMirror(fabric::Port& home, fabric::Scheduler& scheduler, std::filesystem::path folder);

  const std::filesystem::path& folder() const { return folder_; }
  void Refresh();

 private:
  fabric::Port& home_;
  fabric::Scheduler& scheduler_;
  std::filesystem::path folder_;
  std::map<std::string, std::string> written_;
  fabric::Timer timer_{scheduler_, [this] { Refresh(); }};
};

// A mirror that never changes, in `shelf`. Other processes may have made it, and may use it too.
std::filesystem::path SharedSnapshot(fabric::Port& home, const std::filesystem::path& shelf);

}  // namespace ibconform::bridge
