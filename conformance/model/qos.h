// What must hold of the SL-to-VL and arbitration tables of links.
#pragma once

#include "conformance/model/flaw.h"
#include "conformance/model/managed_subnet.h"

namespace ibconform::model {

// Whether packets go from one to the other. A host's port has one table, for its own packets.
bool Feeds(const Port& input, const Port& exit);
uint8_t VlFor(uint8_t sl, const Port& input, const Port& exit);

void AuditQos(const ManagedSubnet& managed, Flaws& flaws);

}  // namespace ibconform::model
