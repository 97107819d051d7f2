// The C library's own versions of the functions that we replace.
//
// Programs cancel threads inside these calls, which unwinds through our frames. So nothing in this
// folder is noexcept, catches everything, or holds a lock without a guard.
#pragma once

#include <dlfcn.h>
#include <sys/types.h>

#include <atomic>

namespace ibconform::preload {

template <class Function>
Function* Next(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

// The calls on conditions have an older version too, which some C libraries would find first.
inline void* NewestOf(const char* name) {
  void* versioned = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
  return versioned ? versioned : dlsym(RTLD_NEXT, name);
}

inline int RealClose(int fd) {
  static auto* const kClose = Next<int(int)>("close");
  return kClose(fd);
}

}  // namespace ibconform::preload

// The C library's function of this name.
#define REAL(name)                                                                     \
  ([] {                                                                                \
    static std::atomic<void*> found;                                                   \
    if (!found.load(std::memory_order_relaxed)) found = preload::NewestOf(#name);      \
    return reinterpret_cast<decltype(&::name)>(found.load(std::memory_order_relaxed)); \
  }())

// Exports a function under the C library's name, without clashing with its declaration.
#define REPLACES(name) __asm__(#name) __attribute__((visibility("default")))
