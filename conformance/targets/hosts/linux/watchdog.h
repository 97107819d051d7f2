// Notices a guest that has hung, crashed or complained.
#pragma once

#include "conformance/targets/hosts/linux/machine.h"
#include "conformance/targets/hosts/linux/transcript.h"

namespace ibconform::guest {

struct GuestHasHung : std::runtime_error {
  GuestHasHung() : std::runtime_error("the guest has hung") {}
};

class Watchdog {
 public:
  // `allowed` is processor time of the emulator's.
  Watchdog(const Machine& machine, Duration allowed);

  void Feed() { hungry_since_.reset(); }
  // Throws GuestHasHung if it has not been fed for too long.
  void Check();
  // What the guest has printed under this watch.
  const Transcript& Console();

 private:
  const Machine& machine_;
  Duration allowed_;
  Instant next_look_{};
  std::optional<Duration> hungry_since_;
  unsigned idle_looks_ = 0;
  Duration last_seen_{};
  Transcript console_;
};

}  // namespace ibconform::guest
