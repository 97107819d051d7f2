// What the virtual clock and a program that follows it say to each other.
//
// The program connects to the bridge and opens kClockPath. From then on the two take turns: it gets
// a Turn, runs until all its threads wait, and answers with a TurnEnd. The fabric stands still
// meanwhile, and the program stands still between its turns.
#pragma once

#include <array>
#include <csignal>
#include <cstdint>
#include <limits>
#include <string_view>

namespace ibconform::bridge {

// If set, each program that has loaded libibumad follows the clock. Under kPaceSetter any other
// does too, once it sleeps, and time passes only while one of them waits for it.
inline constexpr const char* kClockVariable = "IBCONFORM_CLOCK";
inline constexpr std::string_view kClockPath = "clock";
inline constexpr std::string_view kPaceSetter = "pace";

// Takes the turn from a thread that has kept it for too long, for good.
inline constexpr int kPreemptSignal = SIGXCPU;

inline constexpr int64_t kNever = std::numeric_limits<int64_t>::max();

// Times are in nanoseconds since the fabric began.
struct Turn {
  int64_t now = 0;
  uint64_t seed = 0;   // Chooses the order of threads.
  int64_t signal = 0;  // For its main thread, if not zero.
};

struct TurnEnd {
  int64_t now = 0;  // Its work has taken until then.
  int64_t deadline = kNever;
  uint32_t threads_at_locks = 0;
  std::array<char, 84> escape{};  // What it has done that the clock cannot follow, if anything.
};

}  // namespace ibconform::bridge
