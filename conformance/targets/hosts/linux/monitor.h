// QEMU's machine protocol, QMP. QEMU exits with 0 both when its guest panics and when it is told to
// end, and only says here which it was.
#pragma once

#include <cstdint>
#include <optional>

#include "conformance/os/descriptor.h"

namespace ibconform::guest {

class Monitor {
 public:
  enum class Cause : uint8_t { kGuest, kHost };

  explicit Monitor(Descriptor socket);

  // Who has made QEMU shut down, if anyone has. It takes nothing away, so each process may ask.
  std::optional<Cause> Shutdown() const;

 private:
  Descriptor socket_;
};

}  // namespace ibconform::guest
