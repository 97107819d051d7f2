// The parts that all of the tester's requests share.
#pragma once

#include "conformance/spec/codes.h"
#include "conformance/spec/record.h"

namespace ibconform::harness {

// In the format of its class, with valid versions and no TID.
spec::Record BlankRequest(spec::MadClass mad_class, spec::Method method, uint16_t attribute);

// Gives a directed-route SMP a route with no LID-routed part: the port to leave by at each hop.
spec::Record AlongRoute(spec::Record smp, ByteView ports);

}  // namespace ibconform::harness
