// Opens a path on the bridge.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "conformance/targets/bridge/protocol.h"

namespace ibconform::preload {

struct Opened {
  bridge::FileKind kind;
  std::string text;
  std::vector<std::string> names;  // Of a folder.
  int socket;                      // For a device. Otherwise -1.
};

// Sets errno if it fails.
std::optional<Opened> OpenOnBridge(const char* path, int flags);

}  // namespace ibconform::preload
