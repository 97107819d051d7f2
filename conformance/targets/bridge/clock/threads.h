// Runs a program's threads one at a time, on the fabric's clock.
//
//   running ──waits──▶ waiting ──woken, due, or has input──▶ ready ──chosen by the seed──▶ running
//
// Invariant: only the running thread touches this state, so it needs no lock. Each other thread is
// parked on a futex of its own. When none is ready, the running one ends the program's turn.
#pragma once

#include <poll.h>
#include <pthread.h>

#include <cstdint>
#include <span>

#include "conformance/targets/bridge/turns.h"

namespace ibconform::preload {

using bridge::kNever;

// Whether the caller is a thread of a program on the clock, and has the turn. If not, as in a shell
// or in a signal handler, it gets the C library's own functions.
bool HasTurn();
// The same, but first puts the program on the clock if it should be. A sleep may be the reason.
bool JoinClock(bool to_sleep = false);

// Nanoseconds since the fabric began. Each reading takes a little time, or a loop that watches the
// clock would never end.
int64_t Now();

// The same in each run with the fabric's seed.
uint64_t Random();

struct Wait {
  const void* object = nullptr;  // A lock, a condition or a thread.
  int64_t deadline = kNever;
  std::span<pollfd> descriptors{};
  enum Kind : uint8_t { kLock, kOther } kind = kOther;
};
// A lock is no cancellation point. A caller must expect to be woken for nothing.
enum class Wakening : uint8_t { kWoken, kDue, kSignalled, kCancelled };
Wakening Await(const Wait& wait);

void WakeAll(const void* object);
void WakeFirst(const void* object);
// Now and then lets another thread go first, so that other seeds try other interleavings.
void MaybeYield();

int StartThread(pthread_t* id, const pthread_attr_t* attributes, void* (*body)(void*),
                void* argument);
// What to await for the thread's end. Null if it has ended.
const void* LiveThread(pthread_t id);
void WakeToCancel(pthread_t id);

// Tells the fabric that the program has done something that only the wall clock can serve.
void Escape(const char* what);

}  // namespace ibconform::preload
