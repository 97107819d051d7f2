// The subnet management interface's part in directed routing (IBA vol. 1, 14.2.2).
//
// HopPointer says where an SMP is. Outbound it rises from 0 at the requester to HopCount + 1 at the
// responder, and on the way back it falls to 0 again.
//
// A directed route lists the port to leave by at each hop, so it needs neither addresses nor
// forwarding tables. That is how an SM reaches a subnet that it has yet to configure.
//
//   outbound,  HopPointer < HopCount:  it goes up by one, and the SMP leaves by InitialPath there
//   outbound,  otherwise:              the SMP has reached the responder
//   returning, HopPointer > 1:         it goes down by one, and the SMP leaves by ReturnPath there
//   returning, otherwise:              the SMP has reached the requester
//
// A route of no hops leads to the node's own agent. Either end may be extended by a part that is
// routed by LID.
//
// Invariant: a host never passes on an SMP that it has received.
#pragma once

#include "reference/access/channel.h"
#include "reference/wire/smp.h"

namespace ib::access {

struct NextHop {
  enum class Kind : uint8_t {
    kDiscard,
    kHere,     // It has reached the node's agent (SMA), or the SM, that it is for.
    kByCable,  // It leaves by `port`.
    kByLid,    // It is LID-routed to `lid`.
  };
  Kind kind = Kind::kDiscard;
  uint8_t port = 0;
  Lid lid = kPermissiveLid;
};

// Each of these moves the SMP one step along its route, and says where it goes now.

// For an SMP that this node sends, addressed to `lid`.
NextHop RouteSent(wire::DirectedRouteSmp& smp, const PortFacts& local, Lid lid);
NextHop RouteReceived(wire::DirectedRouteSmp& smp, const PortFacts& local, uint8_t arrival_port);

}  // namespace ib::access
