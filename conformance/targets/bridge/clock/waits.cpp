// Replaces the calls that read the time, and those that wait for it or for input.
#include <sched.h>
#include <sys/socket.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <map>
#include <utility>

#include "conformance/targets/bridge/clock/threads.h"
#include "conformance/targets/bridge/clock/times.h"
#include "conformance/targets/bridge/preload/real.h"

namespace ibconform::preload {
namespace {

constexpr int64_t kMicrosecond = 1'000;
constexpr int64_t kMillisecond = 1'000'000;

bool IsCalendar(clockid_t clock) {
  return clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI;
}

bool CountsProcessorTime(clockid_t clock) {
  return clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID;
}

// Returns how much of it is left, which is nothing unless a signal has cut it short.
int64_t SleepUntil(int64_t deadline) {
  for (Wakening wakening = Wakening::kWoken; wakening != Wakening::kDue;) {
    pthread_testcancel();
    wakening = Await({.deadline = deadline});
    if (wakening == Wakening::kSignalled) return std::max<int64_t>(1, deadline - Now());
  }
  return 0;
}

int Interrupted() {
  errno = EINTR;
  return -1;
}

// The bridge's sockets are of this type. Who is behind any other keeps its own time.
bool LeadsElsewhere(const pollfd& descriptor) {
  int type = SOCK_SEQPACKET;
  socklen_t size = sizeof type;
  getsockopt(descriptor.fd, SOL_SOCKET, SO_TYPE, &type, &size);
  return type != SOCK_SEQPACKET;
}

int PollUntil(std::span<pollfd> descriptors, int64_t deadline) {
  static int last_looked_at = -1;
  for (const pollfd& descriptor : descriptors) {
    if (std::exchange(last_looked_at, descriptor.fd) != descriptor.fd && LeadsElsewhere(descriptor))
      Escape("waits for a socket that is not the fabric's");
  }
  for (Wakening wakening = Wakening::kWoken;;) {
    const int ready = REAL(poll)(descriptors.data(), descriptors.size(), 0);
    if (ready != 0 || wakening == Wakening::kDue) return ready;
    if (wakening == Wakening::kSignalled) return Interrupted();
    wakening = Await({.deadline = deadline, .descriptors = descriptors});
  }
}

void NoteTimerOfKernel() {
  if (HasTurn()) Escape("uses a timer of the kernel");
}

}  // namespace

extern "C" {

int GetTime(clockid_t clock, timespec* time) REPLACES(clock_gettime);
int GetTime(clockid_t clock, timespec* time) {
  if (!HasTurn() || CountsProcessorTime(clock)) return REAL(clock_gettime)(clock, time);
  *time = TimespecOf(Now() + (IsCalendar(clock) ? kCalendarAtStart : kUptimeAtStart));
  return 0;
}

int GetTimeOfDay(timeval* time, void* zone) REPLACES(gettimeofday);
int GetTimeOfDay(timeval* time, void* zone) {
  if (!HasTurn()) return REAL(gettimeofday)(time, zone);
  const timespec now = TimespecOf(Now() + kCalendarAtStart);
  *time = {now.tv_sec, now.tv_nsec / kMicrosecond};
  return 0;
}

time_t GetSeconds(time_t* copy) REPLACES(time);
time_t GetSeconds(time_t* copy) {
  if (!HasTurn()) return REAL(time)(copy);
  const time_t seconds = (Now() + kCalendarAtStart) / kSecond;
  if (copy) *copy = seconds;
  return seconds;
}

int SleepByClock(clockid_t clock, int flags, const timespec* time, timespec* rest)
    REPLACES(clock_nanosleep);
int SleepByClock(clockid_t clock, int flags, const timespec* time, timespec* rest) {
  if (!JoinClock(/*to_sleep=*/true)) return REAL(clock_nanosleep)(clock, flags, time, rest);
  const int64_t left =
      SleepUntil(flags & TIMER_ABSTIME ? DeadlineAt(time) : Now() + NanosecondsIn(*time));
  if (left > 0 && rest) *rest = TimespecOf(left);
  return left > 0 ? EINTR : 0;
}

int SleepFor(const timespec* span, timespec* rest) REPLACES(nanosleep);
int SleepFor(const timespec* span, timespec* rest) {
  if (!JoinClock(/*to_sleep=*/true)) return REAL(nanosleep)(span, rest);
  return SleepByClock(CLOCK_MONOTONIC, 0, span, rest) == 0 ? 0 : Interrupted();
}

int SleepMicroseconds(useconds_t span) REPLACES(usleep);
int SleepMicroseconds(useconds_t span) {
  if (!JoinClock(/*to_sleep=*/true)) return REAL(usleep)(span);
  return SleepUntil(Now() + span * kMicrosecond) == 0 ? 0 : Interrupted();
}

unsigned SleepSeconds(unsigned span) REPLACES(sleep);
unsigned SleepSeconds(unsigned span) {
  if (!JoinClock(/*to_sleep=*/true)) return REAL(sleep)(span);
  return static_cast<unsigned>((SleepUntil(Now() + span * kSecond) + kSecond - 1) / kSecond);
}

int Yield() REPLACES(sched_yield);
int Yield() {
  if (!HasTurn()) return REAL(sched_yield)();
  Await({.deadline = Now() + 100 * kMicrosecond});
  return 0;
}

int Poll(pollfd* descriptors, nfds_t count, int timeout) REPLACES(poll);
int Poll(pollfd* descriptors, nfds_t count, int timeout) {
  if (!HasTurn()) return REAL(poll)(descriptors, count, timeout);
  return PollUntil({descriptors, count}, timeout < 0 ? kNever : Now() + timeout * kMillisecond);
}

int PollChecked(pollfd* descriptors, nfds_t count, int timeout, size_t room) REPLACES(__poll_chk);
int PollChecked(pollfd* descriptors, nfds_t count, int timeout, size_t room) {
  return Poll(descriptors, std::min<nfds_t>(count, room / sizeof(pollfd)), timeout);
}

// A seed must replay on a machine with other cores, too.
int Processors() REPLACES(get_nprocs);
int Processors() { return HasTurn() ? 2 : REAL(get_nprocs)(); }

// libibmad seeds its TIDs with the process id. Equal seeds still give equal numbers.
void Seed(unsigned seed) REPLACES(srandom);
void Seed(unsigned seed) {
  static auto* stand_ins = new std::map<unsigned, unsigned>;
  REAL(srandom)(HasTurn() ? stand_ins->try_emplace(seed, Random()).first->second : seed);
}

// Its files are scratch, and an SM syncs them after every sweep.
int Sync(int descriptor) REPLACES(fsync);
int Sync(int descriptor) { return HasTurn() ? 0 : REAL(fsync)(descriptor); }

unsigned Alarm(unsigned seconds) REPLACES(alarm);
unsigned Alarm(unsigned seconds) {
  if (seconds > 0) NoteTimerOfKernel();
  return REAL(alarm)(seconds);
}

int SetInterval(int which, const itimerval* value, itimerval* old) REPLACES(setitimer);
int SetInterval(int which, const itimerval* value, itimerval* old) {
  if (which == ITIMER_REAL) NoteTimerOfKernel();
  return REAL(setitimer)(which, value, old);
}

int CreateTimer(clockid_t clock, sigevent* event, timer_t* timer) REPLACES(timer_create);
int CreateTimer(clockid_t clock, sigevent* event, timer_t* timer) {
  NoteTimerOfKernel();
  return REAL(timer_create)(clock, event, timer);
}

int CreateTimerFile(int clock, int flags) REPLACES(timerfd_create);
int CreateTimerFile(int clock, int flags) {
  NoteTimerOfKernel();
  return REAL(timerfd_create)(clock, flags);
}

}  // extern "C"

}  // namespace ibconform::preload
