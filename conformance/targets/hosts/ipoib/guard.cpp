#include "conformance/targets/hosts/ipoib/guard.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <ctime>

#include "conformance/os/backtrace/backtrace.h"
#include "conformance/os/backtrace/record.h"
#include "conformance/os/descriptor.h"

namespace ibconform::targets::ipoib {
namespace {

constexpr int kTick = SIGVTALRM;  // SIGALRM ends a worker.
constexpr int kExit = NSIG;

sigjmp_buf way_out;
volatile std::sig_atomic_t in_call = 0;
volatile std::sig_atomic_t ticks = 0;
volatile std::sig_atomic_t is_recording = 0;  // A smashed stack may fault once more.
std::array<struct sigaction, NSIG> earlier_actions;
std::string stack_file;

void OnSignal(int number, siginfo_t* signal, void* context) {
  if (number == kTick) ticks = ticks + 1;
  if (in_call && (number != kTick || ticks > kLongestCall.count())) {
    if (!std::exchange(is_recording, 1)) os::RecordStack(stack_file.c_str(), *signal, context);
    // NOLINTNEXTLINE(modernize-avoid-setjmp-longjmp): nothing else leaves a loop or a fault.
    siglongjmp(way_out, number);
  }
  if (number == kTick) return;
  sigaction(number, &earlier_actions[number], nullptr);  // The fault is our own.
  raise(number);
}

void OnExit() {
  // NOLINTNEXTLINE(modernize-avoid-setjmp-longjmp): as above.
  if (in_call) siglongjmp(way_out, kExit);
}

// A child has none of its parent's timers.
void Install() {
  static pid_t installed_in = 0;
  if (std::exchange(installed_in, getpid()) == getpid()) return;
  struct sigaction action{};
  action.sa_sigaction = OnSignal;
  action.sa_flags = SA_NODEFER | SA_RESTART | SA_ONSTACK | SA_SIGINFO;
  sigaction(kTick, &action, nullptr);
  for (const int number : os::kSignalsOfCrashes)
    sigaction(number, &action, &earlier_actions[number]);
  stack_file =
      fmt::format("/proc/self/fd/{}", OrThrow(memfd_create("stack", MFD_CLOEXEC), "memfd_create"));

  std::atexit(OnExit);

  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = kTick;
  timer_t timer{};
  OrThrow(timer_create(CLOCK_MONOTONIC, &event, &timer), "timer_create");
  const itimerspec each_second{.it_interval = {1, 0}, .it_value = {1, 0}};
  OrThrow(timer_settime(timer, 0, &each_second, nullptr), "timer_settime");
}

}  // namespace

std::optional<std::string> RunGuarded(const std::function<void()>& call) {
  Install();
  // NOLINTNEXTLINE(modernize-avoid-setjmp-longjmp): as above.
  if (const int number = sigsetjmp(way_out, 0); number != 0) {
    in_call = 0;
    is_recording = 0;
    if (number == kExit) return "called exit";
    if (number == kTick) return fmt::format("hung for {} s", kLongestCall.count());
    return fmt::format("crashed with SIG{}", sigabbrev_np(number));
  }
  ticks = 0;
  in_call = 1;
  std::optional<std::string> failure;
  try {
    call();
  } catch (...) {
    failure = "threw an exception";
  }
  in_call = 0;
  return failure;
}

std::string TakeBacktrace() {
  std::string backtrace = os::BacktraceIn(stack_file, os::Code::kForeign);
  std::filesystem::resize_file(stack_file, 0);
  return backtrace;
}

}  // namespace ibconform::targets::ipoib
