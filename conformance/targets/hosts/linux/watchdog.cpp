#include "conformance/targets/hosts/linux/watchdog.h"

namespace ibconform::guest {
namespace {

// An emulator that gets no processor at all for this many seconds waits for nothing.
constexpr unsigned kMostIdleLooks = 30;

}  // namespace

Watchdog::Watchdog(const Machine& machine, Duration allowed)
    : machine_(machine), allowed_(allowed) {}

void Watchdog::Check() {
  const Instant now = std::chrono::steady_clock::now();
  if (now < next_look_) return;
  next_look_ = now + 1s;
  Console();  // Or a flood would pile up.
  const Duration used = machine_.ProcessorTime();
  idle_looks_ = used - std::exchange(last_seen_, used) < 1ms ? idle_looks_ + 1 : 0;
  if (!hungry_since_) {
    hungry_since_ = used;
    idle_looks_ = 0;
  }
  if (used - *hungry_since_ > allowed_ || idle_looks_ > kMostIdleLooks) throw GuestHasHung();
}

const Transcript& Watchdog::Console() {
  console_.Append(machine_.ReadConsole());
  return console_;
}

}  // namespace ibconform::guest
