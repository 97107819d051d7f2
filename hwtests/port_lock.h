// Keeps a second run off a port, whoever starts it and in whatever container. The kernel holds the
// lock on the device itself, and ends it with its owner.
#pragma once

#include <memory>

#include "hwtests/umad_link.h"

namespace ibconform::hardware {

class PortLock {
 public:
  // Nothing if another run has the port. Throws std::runtime_error if it cannot be opened.
  static std::optional<PortLock> Take(const LocalPort& port, const Lab& lab);

 private:
  std::unique_ptr<UmadLink> link_;  // On InfiniBand.
  Descriptor verbs_device_;         // Elsewhere.
};

}  // namespace ibconform::hardware
