// How long a test waits for the implementation. Slow is not wrong, so a wait grows with the
// response time that the implementation advertises and with the user's --time-limit, and time in
// which it is computing, or is kept from the processor, does not count.
#pragma once

#include <functional>

#include "conformance/harness/subnet.h"

namespace ibconform::harness {

class Timeouts {
 public:
  // Waits for so long at most, and returns whether what it waits for has come about.
  using Wait = std::function<bool(Duration span)>;

  Timeouts(fabric::Scheduler& scheduler, const Environment& environment)
      : scheduler_(scheduler), environment_(environment) {}

  // From now on, looks now and then whether the implementation is busy.
  void Sample(std::function<bool()> is_busy);
  // An answer may take this long by what the implementation advertises, both ways included.
  void Advertise(Duration round_trip) { round_trip_ = std::max(round_trip_, round_trip); }

  // What stands for `usual` with this implementation.
  Duration Stretched(Duration usual) const;
  // Waits for that long, and then for as long as the implementation was busy meanwhile.
  bool Allow(const Wait& wait, Duration usual);
  // Keeps time that the implementation has rightly taken from counting against the test's limit.
  void Excuse(Duration span) const;

 private:
  fabric::Scheduler& scheduler_;
  const Environment& environment_;
  Duration round_trip_{};
  Duration busy_{};
  std::optional<fabric::Timer> sampler_;
};

}  // namespace ibconform::harness
