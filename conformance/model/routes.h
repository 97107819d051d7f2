// Where the switches' forwarding tables take a unicast packet.
#pragma once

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
void AuditCreditLoops(const ManagedSubnet& managed, Flaws& flaws);

}  // namespace ibconform::model
