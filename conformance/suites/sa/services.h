// Requests about services.
#pragma once

#include "conformance/harness/conformance.h"

namespace ibconform::suites {

inline constexpr uint32_t kEndlessLease = 0xFFFFFFFF;

// A service in the default partition, with each field set, and set differently for each number.
Record Service(const Gid& gid, uint8_t number = 1);

// A precondition. Returns the service.
Record Register(Host& host, const Record& service);

}  // namespace ibconform::suites
