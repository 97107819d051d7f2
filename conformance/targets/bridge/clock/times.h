// Between the times that a program sees and those of the fabric.
#pragma once

#include <cstdint>
#include <ctime>

#include "conformance/targets/bridge/turns.h"

namespace ibconform::preload {

inline constexpr int64_t kSecond = 1'000'000'000;
// When the fabric began, by the calendar and since the machine's start. They are so far apart that
// a deadline shows which of the two clocks it is on.
inline constexpr int64_t kCalendarAtStart = 1'800'000'000 * kSecond;
inline constexpr int64_t kUptimeAtStart = 1'000 * kSecond;

constexpr int64_t NanosecondsIn(const timespec& span) {
  const bool is_endless = span.tv_sec >= bridge::kNever / kSecond / 2;
  return is_endless ? bridge::kNever / 2 : span.tv_sec * kSecond + span.tv_nsec;
}

constexpr timespec TimespecOf(int64_t nanoseconds) {
  return {nanoseconds / kSecond, nanoseconds % kSecond};
}

// Null for none.
constexpr int64_t DeadlineAt(const timespec* time) {
  if (!time) return bridge::kNever;
  const int64_t nanoseconds = NanosecondsIn(*time);
  return nanoseconds - (nanoseconds > kCalendarAtStart / 2 ? kCalendarAtStart : kUptimeAtStart);
}

}  // namespace ibconform::preload
