// Where the switches' multicast forwarding tables take a packet.
#pragma once

#include "conformance/model/flaw.h"
#include "conformance/model/vocabulary.h"

namespace ibconform::model {

struct Spread {
  std::vector<const Port*> hosts;  // Each as often as the packet reaches it.
  std::vector<const Node*> switches;
  bool loops = false;
};
Spread SpreadOf(const Port& source, Lid mlid);

bool TreeLoops(const Port& source, Lid mlid);

// Each member's packets reach each other member once, and nobody else.
void AuditTree(Lid mlid, const std::vector<const Port*>& members, Flaws& flaws);

}  // namespace ibconform::model
