// Where the switches' multicast forwarding tables take a packet.
#pragma once

#include "conformance/model/flaw.h"
#include "conformance/model/vocabulary.h"

namespace ibconform::model {

bool TreeLoops(const Port& source, Lid mlid);

// Each member's packets reach each other member once, and nobody else.
void AuditTree(Lid mlid, const std::vector<const Port*>& members, Flaws& flaws);

}  // namespace ibconform::model
