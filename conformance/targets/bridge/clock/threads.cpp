#include "conformance/targets/bridge/clock/threads.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <random>
#include <utility>
#include <vector>

#include "conformance/os/backtrace/record.h"
#include "conformance/targets/bridge/clock/fabric_link.h"
#include "conformance/targets/bridge/preload/real.h"

namespace ibconform::preload {
namespace {

constexpr int64_t kTimePerReading = 1'000;
// A program that only reads the clock must let the fabric catch up now and then.
constexpr int64_t kLongestLead = 1'000'000;
constexpr unsigned kLocksPerYield = 64;

struct Thread {
  pthread_t id{};
  void* (*body)(void*) = nullptr;
  void* argument = nullptr;
  std::atomic<uint32_t> may_run = 0;
  std::optional<Wait> wait{};  // Nothing while it is ready or running.
  uint64_t waits_since = 0;
  Wakening wakening = Wakening::kWoken;
  int signal = 0;  // To raise when it next runs.
};

struct Program {
  std::vector<Thread*> threads;  // The main one first.
  int64_t now = 0;
  int64_t turn_began = 0;
  uint64_t waits = 0;
  std::mt19937_64 random;
  bridge::TurnEnd end{};
};

// Never freed: threads outlive the program's destructors.
Program* program = nullptr;
std::atomic<Thread*> running = nullptr;
__attribute__((tls_model("initial-exec"))) thread_local Thread* self = nullptr;

void Ready(Thread& thread, Wakening why) {
  thread.wait.reset();
  thread.wakening = why;
}

bool HasInput(std::span<pollfd> descriptors) {
  timespec at_once{};
  return !descriptors.empty() &&
         syscall(SYS_ppoll, descriptors.data(), descriptors.size(), &at_once, nullptr, 0) != 0;
}

// Returns whether it has readied any.
bool ReadyWhatIsDue() {
  bool any = false;
  for (Thread* thread : program->threads) {
    if (!thread->wait) continue;
    const bool has_input = HasInput(thread->wait->descriptors);
    if (!has_input && thread->wait->deadline > program->now) continue;
    Ready(*thread, has_input ? Wakening::kWoken : Wakening::kDue);
    any = true;
  }
  return any;
}

void Begin(const bridge::Turn& turn) {
  program->now = program->turn_began = std::max(program->now, turn.now);
  if (turn.signal == 0) return;
  Thread& main = *program->threads.front();
  main.signal = static_cast<int>(turn.signal);
  if (main.wait) Ready(main, Wakening::kSignalled);
}

void LetFabricRun(int64_t at_most_until) {
  bridge::TurnEnd& end = program->end;
  end.now = program->now;
  end.deadline = at_most_until;
  end.threads_at_locks = 0;
  for (const Thread* thread : program->threads) {
    if (!thread->wait) continue;
    end.deadline = std::min(end.deadline, thread->wait->deadline);
    end.threads_at_locks += thread->wait->kind == Wait::kLock && thread->wait->object;
  }
  Begin(EndTurn(end));
  ReadyWhatIsDue();
}

Thread& ChooseNext() {
  const auto is_ready = [](const Thread* thread) { return !thread->wait; };
  if (program->now - program->turn_began > kLongestLead) LetFabricRun(program->now);
  while (std::ranges::none_of(program->threads, is_ready) && !ReadyWhatIsDue())
    LetFabricRun(kNever);
  uint64_t place = program->random() % std::ranges::count_if(program->threads, is_ready);
  return **std::ranges::find_if(
      program->threads, [&](const Thread* thread) { return is_ready(thread) && place-- == 0; });
}

void HandTurnTo(Thread& next) {
  running = &next;
  next.may_run = 1;
  syscall(SYS_futex, &next.may_run, FUTEX_WAKE_PRIVATE, 1);
}

void Park(Thread& thread) {
  while (thread.may_run.exchange(0) == 0)
    syscall(SYS_futex, &thread.may_run, FUTEX_WAIT_PRIVATE, 0, nullptr);
}

void Reschedule() {
  const int error = errno;
  if (Thread& next = ChooseNext(); &next != self) {
    HandTurnTo(next);
    Park(*self);
  }
  if (const int signal = std::exchange(self->signal, 0)) kill(getpid(), signal);
  errno = error;
}

// It also runs when the thread exits or is cancelled, since both unwind its stack.
struct ThreadEnd {
  ~ThreadEnd() {
    if (!HasTurn()) return;
    Thread* ended = std::exchange(self, nullptr);
    std::erase(program->threads, ended);
    WakeAll(ended);
    delete ended;
    if (!program->threads.empty()) HandTurnTo(ChooseNext());
  }
};

void* RunThread(void* thread) {
  self = static_cast<Thread*>(thread);
  Park(*self);
  const ThreadEnd end;
  return self->body(self->argument);
}

// The thread keeps its locks and the others go on, as they would beside it on another core.
void OnPreempted(int signal) {
  if (HasTurn()) {
    if (const char* file = getenv(os::kStackFileVariable)) os::RecordStack(file);
    while (true) Await({.kind = Wait::kLock});
  }
  if (const Thread* spinning = running) pthread_kill(spinning->id, signal);
}

void LeaveClockInChild() {
  self = nullptr;
  running = nullptr;
  DisconnectFromClock();
}

__attribute__((constructor)) void JoinAtStart() { JoinClock(); }

}  // namespace

bool HasTurn() { return self && self == running.load(std::memory_order_relaxed); }

bool JoinClock(bool to_sleep) {
  if (program) return HasTurn();
  const char* role = getenv(bridge::kClockVariable);
  if (!role || gettid() != getpid()) return false;
  if (!(to_sleep && role == bridge::kPaceSetter) && !dlsym(RTLD_DEFAULT, "umad_init")) return false;
  const std::optional<bridge::Turn> first = ConnectToClock(role);
  if (!first) return false;
  auto* main = new Thread{.id = pthread_self()};
  program = new Program{.threads = {main}, .random = std::mt19937_64(first->seed)};
  Begin(*first);
  pthread_atfork(nullptr, nullptr, LeaveClockInChild);
  std::signal(bridge::kPreemptSignal, OnPreempted);
  running = self = main;
  return true;
}

int64_t Now() {
  program->now += kTimePerReading;
  if (program->now - program->turn_began > kLongestLead) Reschedule();
  return program->now;
}

uint64_t Random() { return program->random(); }

Wakening Await(const Wait& wait) {
  self->wait = wait;
  self->waits_since = ++program->waits;
  Reschedule();
  return self->wakening;
}

void WakeAll(const void* object) {
  for (Thread* thread : program->threads) {
    if (thread->wait && thread->wait->object == object) Ready(*thread, Wakening::kWoken);
  }
}

void WakeFirst(const void* object) {
  Thread* first = nullptr;
  for (Thread* thread : program->threads) {
    const bool waits = thread->wait && thread->wait->object == object;
    if (waits && (!first || thread->waits_since < first->waits_since)) first = thread;
  }
  if (first) Ready(*first, Wakening::kWoken);
}

void MaybeYield() {
  if (program->random() % kLocksPerYield == 0) Reschedule();
}

int StartThread(pthread_t* id, const pthread_attr_t* attributes, void* (*body)(void*),
                void* argument) {
  auto* thread = new Thread{.body = body, .argument = argument};
  const int error = REAL(pthread_create)(id, attributes, RunThread, thread);
  if (error != 0) {
    delete thread;
    return error;
  }
  thread->id = *id;
  program->threads.push_back(thread);
  return 0;
}

const void* LiveThread(pthread_t id) {
  const auto found = std::ranges::find(program->threads, id, &Thread::id);
  return found == program->threads.end() ? nullptr : *found;
}

void WakeToCancel(pthread_t id) {
  for (Thread* thread : program->threads) {
    if (thread->id == id && thread->wait && thread->wait->kind != Wait::kLock)
      Ready(*thread, Wakening::kCancelled);
  }
}

void Escape(const char* what) {
  std::string_view(what).copy(program->end.escape.data(), program->end.escape.size() - 1);
}

}  // namespace ibconform::preload
