// Translates addresses between the tester and the access layer. The tester has keys and GIDs where
// the layer has indices into the tables of its port.
#pragma once

#include "conformance/fabric/node.h"
#include "conformance/harness/mad_port.h"
#include "reference/access/message.h"

namespace ibconform::targets {

// For a MAD that `port` sends, and for one that it has received.
ib::access::Address AddressTo(const harness::Address& to, const fabric::Port& port);
harness::Address AddressFrom(const ib::access::Address& from, const fabric::Port& port);

// The GRH of a packet that `port` sends, and the route back for one that it has received.
spec::GlobalRoute OutgoingGrh(const ib::access::GlobalRoute& route, const fabric::Port& port);
ib::access::GlobalRoute RouteBack(const spec::GlobalRoute& grh, const fabric::Port& port);

}  // namespace ibconform::targets
