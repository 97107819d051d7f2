// Records the stack of a thread that has got a signal, for backtrace.h to read later.
//
// A record is the process's /proc/self/maps, a zero byte, and an address in each frame from the
// innermost outwards. It is written with plain system calls, since the heap may be broken, and the
// C library's functions may be the bridge's.
#pragma once

#include <fcntl.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

#include <array>
#include <csignal>
#include <cstdint>

namespace ibconform::os {

// The file into which the preloaded libraries record, if it is set.
inline constexpr const char* kStackFileVariable = "IBCONFORM_STACK_FILE";

inline constexpr std::array kSignalsOfCrashes{SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL};

// A handler needs a stack of its own to tell of one that has overflowed.
inline constexpr size_t kHandlerStackSize = size_t{64} * 1024;

inline void CopyMappingsTo(long file) {
  const long maps = syscall(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
  std::array<char, 1024> block;
  for (long size = 0; (size = syscall(SYS_read, maps, block.data(), block.size())) > 0;)
    syscall(SYS_write, file, block.data(), size);
  syscall(SYS_close, maps);
  syscall(SYS_write, file, "", 1);
}

// Each address is written at once, since a smashed stack can end the walk with a second fault.
inline void WriteFramesTo(long file) {
  struct Walk {
    long file;
    unsigned room = 64;
    bool is_past_handler = false;
  } whole{file};
  const auto visit = [](_Unwind_Context* frame, void* state) {
    Walk& walk = *static_cast<Walk*>(state);
    int was_interrupted = 0;
    uint64_t address = _Unwind_GetIPInfo(frame, &was_interrupted);
    walk.is_past_handler |= was_interrupted != 0;
    if (!walk.is_past_handler || address == 0) return _URC_NO_REASON;
    // Any other is where a call returns to, and the call lies before it.
    if (!was_interrupted) --address;
    syscall(SYS_write, walk.file, &address, sizeof address);
    return --walk.room > 0 ? _URC_NO_REASON : _URC_END_OF_STACK;
  };
  _Unwind_Backtrace(visit, &whole);
}

// For a signal handler. It replaces what the file has held.
inline void RecordStack(const char* path) {
  const long file =
      syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  if (file < 0) return;
  CopyMappingsTo(file);
  WriteFramesTo(file);
  syscall(SYS_close, file);
}

// The same, for a handler with SA_SIGINFO. A call through a null or wild pointer leads to where
// there is no code to unwind from, so the walk then starts at that call.
inline void RecordStack(const char* path, const siginfo_t& signal, void* context) {
  mcontext_t& registers = static_cast<ucontext_t*>(context)->uc_mcontext;
  const mcontext_t as_they_were = registers;
#ifdef __x86_64__
  if (signal.si_signo == SIGSEGV &&
      reinterpret_cast<greg_t>(signal.si_addr) == registers.gregs[REG_RIP]) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it is the stack pointer.
    registers.gregs[REG_RIP] = *reinterpret_cast<greg_t*>(registers.gregs[REG_RSP]) - 1;
    registers.gregs[REG_RSP] += sizeof(greg_t);
  }
#endif
  RecordStack(path);
  registers = as_they_were;
}

}  // namespace ibconform::os
