// Holds one master's part of the fabric, and all that its SA says, against the model.
#pragma once

#include "conformance/explorer/subnet/scene.h"

namespace ibconform::suites::histories {

// Returns the flaws of the first step that has any, since later steps need the earlier ones. If
// there are none, `registry` has begun a new period.
Flaws Audit(Scene& scene, const Manager& master, const std::vector<Manager*>& standbys, Reach reach,
            model::Registry& registry);

// Ports in other parts of the fabric may have the same LIDs. After this, each finds the one here.
void ClaimLids(const ManagedSubnet& managed);

// Judges a path, either end of which may be an alias.
void AuditPath(const Fabric& truth, const model::Registry& registry, Record path, Flaws& flaws);

}  // namespace ibconform::suites::histories
