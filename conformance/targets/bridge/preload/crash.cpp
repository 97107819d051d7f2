// Records the stack of a program that crashes, if it is told where. The program then dies as it
// would have. A handler of its own, or a sanitizer's, takes the place of ours.
#include <pthread.h>
#include <sys/mman.h>

#include <cstdlib>
#include <new>

#include "conformance/os/backtrace/record.h"
#include "conformance/targets/bridge/preload/real.h"

namespace ibconform::preload {
namespace {

const char* stack_file = nullptr;
bool handles_overflows = false;

void OnCrash(int number, siginfo_t* signal, void* context) {
  // A second thread that crashes must not end the process while the first is writing.
  static std::atomic_flag is_recording;
  while (is_recording.test_and_set()) syscall(SYS_sched_yield);
  os::RecordStack(stack_file, *signal, context);
  std::signal(number, SIG_DFL);
  raise(number);  // It stays blocked until we return, so a core dump shows the place of the crash.
}

// Not on the heap, whose layout decides what a program's own stray pointers hit.
struct SpareStack {
  static SpareStack* Map() {
    void* memory = mmap(nullptr, sizeof(SpareStack), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? nullptr : new (memory) SpareStack;
  }
  void Unmap() { munmap(this, sizeof *this); }

  void GiveToThisThread(int flags = 0) {
    const stack_t stack{.ss_sp = bytes.data(), .ss_flags = flags, .ss_size = bytes.size()};
    sigaltstack(&stack, nullptr);
  }

  std::array<char, os::kHandlerStackSize> bytes;
  void* (*body)(void*);  // Of the thread that it is for.
  void* argument;
};

void* RunWithSpareStack(void* memory) {
  struct Loan {
    ~Loan() {
      spare.GiveToThisThread(SS_DISABLE);
      spare.Unmap();
    }
    SpareStack& spare;
  } const loan{*static_cast<SpareStack*>(memory)};
  loan.spare.GiveToThisThread();
  return loan.spare.body(loan.spare.argument);
}

__attribute__((constructor)) void WatchForCrashes() {
  stack_file = getenv(os::kStackFileVariable);
  if (!stack_file) return;
  struct sigaction ours{};
  ours.sa_sigaction = OnCrash;
  ours.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigfillset(&ours.sa_mask);
  for (const int number : os::kSignalsOfCrashes) {
    struct sigaction earlier{};
    if (sigaction(number, nullptr, &earlier) < 0 || earlier.sa_handler != SIG_DFL) continue;
    sigaction(number, &ours, nullptr);
    handles_overflows |= number == SIGSEGV;
  }
  if (SpareStack* spare = handles_overflows ? SpareStack::Map() : nullptr)
    spare->GiveToThisThread();
}

}  // namespace

extern "C" int CreateThreadWithSpareStack(pthread_t* id, const pthread_attr_t* attributes,
                                          void* (*body)(void*), void* argument)
    REPLACES(pthread_create);
int CreateThreadWithSpareStack(pthread_t* id, const pthread_attr_t* attributes,
                               void* (*body)(void*), void* argument) {
  SpareStack* const spare = handles_overflows ? SpareStack::Map() : nullptr;
  if (!spare) return REAL(pthread_create)(id, attributes, body, argument);
  spare->body = body;
  spare->argument = argument;
  const int error = REAL(pthread_create)(id, attributes, RunWithSpareStack, spare);
  if (error != 0) spare->Unmap();
  return error;
}

}  // namespace ibconform::preload
