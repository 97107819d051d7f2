#include "conformance/harness/timeouts.h"

namespace ibconform::harness {
namespace {

constexpr Duration kSampleInterval = 50ms;
// An implementation that spins for ever is busy too.
constexpr unsigned kMostSlowdownWhileBusy = 4;
// An implementation that just keeps its word is not accused for the tester's own jitter.
constexpr double kMargin = 1.5;

}  // namespace

void Timeouts::Sample(std::function<bool()> is_busy) {
  if (sampler_ || !scheduler_.follows_wall_clock()) return;
  sampler_.emplace(scheduler_, [this, ask = std::move(is_busy)] {
    if (ask()) busy_ += kSampleInterval;
    sampler_->Set(scheduler_.now() + kSampleInterval);
  });
  sampler_->Set(scheduler_.now() + kSampleInterval);
}

Duration Timeouts::Stretched(Duration usual) const {
  const double factor = std::max(1.0, kMargin * round_trip_ / kTimeout) * environment_.slowdown;
  return std::chrono::duration_cast<Duration>(usual * factor);
}

bool Timeouts::Allow(const Wait& wait, Duration usual) {
  const Duration allowed = Stretched(usual);
  const Instant end = scheduler_.now() + kMostSlowdownWhileBusy * allowed;
  for (Duration left = allowed; left > 0s;) {
    const Duration busy_before = busy_;
    if (wait(left)) return true;
    left = std::min(busy_ - busy_before, end - scheduler_.now());
    Excuse(left);
  }
  return false;
}

void Timeouts::Excuse(Duration span) const {
  if (span > 0s && scheduler_.follows_wall_clock()) environment_.extend_limit(span);
}

}  // namespace ibconform::harness
