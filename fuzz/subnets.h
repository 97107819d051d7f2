// What the targets that need a fabric share.
#pragma once

#include "conformance/fabric/fabric.h"
#include "fuzz/input.h"

namespace ibconform::fuzz {

// A ring of three switches, each with a host. The last host has a second port, on the first switch.
fabric::Topology SmallRing();
inline constexpr fabric::NodeIndex kRingHosts = 3;  // They are the first nodes.

// Any port, with a cable or not.
fabric::Port& AnyPort(const fabric::Fabric& fabric, Input& input);

// A MAD with a correct header. A directed route leads nowhere yet.
spec::Record MadWith(spec::MadClass mad_class, spec::Method method, const spec::Record& attribute);
// From the QP that its class uses, to the same QP.
spec::Packet PacketWith(const spec::Record& mad, Lid source, Lid destination);

// A request for any attribute. Those that make the SA keep something start as valid ones.
spec::Record AnySaRequest(Input& input, const fabric::Port& requester);

}  // namespace ibconform::fuzz
