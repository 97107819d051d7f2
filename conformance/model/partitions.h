// What ports' true P_Key tables allow.
#pragma once

#include <set>

#include "conformance/model/flaw.h"
#include "conformance/model/vocabulary.h"

namespace ibconform::model {

// The valid entries of its P_Key table.
std::set<unsigned> KeysOf(const Port& port);

// As a full or a limited member.
bool HoldsPKey(const Port& port, PKey key);

// Whether packets can pass between these ports, by their true P_Key tables.
bool SharePartition(const Port& a, const Port& b);

// The switch port that faces this host enforces the host's partitions.
void AuditEnforcement(const Port& host, Flaws& flaws);

}  // namespace ibconform::model
