// Where the switches' forwarding tables take a unicast packet.
#pragma once

#include <map>
#include <optional>

#include "conformance/model/flaw.h"
#include "conformance/model/managed_subnet.h"

namespace ibconform::model {

// The ports by which a packet leaves on its way, and where it ends. A loop has no end.
struct Route {
  std::vector<const Port*> exits;
  const Port* end = nullptr;
  bool loops = false;
};
Route TraceRoute(const Port& from, Lid lid);

// What the narrowest link of a route can carry.
struct Bottleneck {
  Mtu mtu;
  unsigned megabits;
};

// Follows the switches' tables. Nothing if packets to this LID do not arrive.
std::optional<Bottleneck> BottleneckOf(const Port& from, Lid to);

// Each switch has a route to each LID.
void AuditRoutes(const ManagedSubnet& managed, Flaws& flaws);

// The SL of the path from one host to another.
using SlOfPairs = std::map<std::pair<const Port*, const Port*>, uint8_t>;
// No path's SL maps to a VL that a link on its way lacks or drops.
void AuditLanesOfPaths(const SlOfPairs& sls, Flaws& flaws);
// A pair that `sls` lacks uses SL 0.
void AuditCreditLoops(const ManagedSubnet& managed, const SlOfPairs& sls, Flaws& flaws);

}  // namespace ibconform::model
