// The C library's own versions of the functions that we replace.
//
// Programs cancel threads inside these calls, which unwinds through our frames. So nothing in this
// folder is noexcept, catches everything, or holds a lock without a guard.
#pragma once

#include <dlfcn.h>
#include <sys/types.h>

namespace ibconform::preload {

template <class Function>
Function* Next(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

inline int RealClose(int fd) {
  static auto* const kClose = Next<int(int)>("close");
  return kClose(fd);
}

}  // namespace ibconform::preload

// Exports a function under the C library's name, without clashing with its declaration.
#define REPLACES(name) __asm__(#name) __attribute__((visibility("default")))
