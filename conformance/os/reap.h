// Waits for a child by its pidfd, which unlike its id cannot have become another's.
#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include "conformance/os/descriptor.h"

namespace ibconform::os {

inline void Reap(const Descriptor& process) {
  constexpr auto kByDescriptor = static_cast<idtype_t>(3);  // P_PIDFD, which glibc has from 2.36.
  siginfo_t ending{};
  TEMP_FAILURE_RETRY(waitid(kByDescriptor, process.get(), &ending, WEXITED));
}

}  // namespace ibconform::os
