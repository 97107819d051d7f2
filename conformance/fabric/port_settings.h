// Set(PortInfo): its value checks, its writable fields and its state changes (IBA vol.
// 1, 14.2.5.6).
#pragma once

#include "conformance/fabric/links.h"

namespace ibconform::fabric {

// Changes nothing if any value is invalid.
spec::Status SetPortInfo(Port& port, ByteView wanted, Links& links);

}  // namespace ibconform::fabric
