// The parts that all of the tester's requests share.
#pragma once

#include "conformance/spec/codes.h"
#include "conformance/spec/record.h"

namespace ibconform::spec {

// In the format of its class, with valid versions and no TID.
Record BlankRequest(MadClass mad_class, Method method, uint16_t attribute);

// Gives a directed-route SMP a route with no LID-routed part: the port to leave by at each hop.
// Of a route that is too long, HopCount has the length, and InitialPath as much as fits.
Record AlongRoute(Record smp, ByteView ports);

}  // namespace ibconform::spec
