// The clock and the I/O that a Service does not have.
#pragma once

#include "reference/manager/umad/umad_port.h"

namespace ib::manager {

// Runs an SM on the port until the process is ended, or the port fails.
[[noreturn]] void Serve(access::Service& service, UmadPort& port);

}  // namespace ib::manager
