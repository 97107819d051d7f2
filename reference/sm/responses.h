// The SMPs with which an SM answers. They go back the way that the request came.
#pragma once

#include "reference/access/message.h"
#include "reference/wire/smp.h"

namespace ib::sm {

access::Message GetResponse(const access::Message& request, wire::Status status,
                            const wire::SmpData& data);

// Echoes the trap, which its sender repeats until this arrives. An agent checks the M_Key in it.
access::Message TrapRepress(const access::Message& trap, uint64_t m_key);

}  // namespace ib::sm
