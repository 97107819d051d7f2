// What another process is doing, as /proc shows it.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>

namespace ibconform::os {

enum class Activity : uint8_t { kAsleep, kRunnable, kStopped };

// Runnable if any of its threads is running, ready to run, or waiting for a disk or a debugger.
Activity ActivityOf(pid_t process);
inline bool IsRunnable(pid_t process) { return ActivityOf(process) == Activity::kRunnable; }

// Of all its threads. Zero if it has gone.
std::chrono::nanoseconds ProcessorTimeOf(pid_t process);

}  // namespace ibconform::os
