// Holds all that the SA says against the subnet's true state.
#pragma once

#include "conformance/suites/sm/audit.h"

namespace ibconform::suites {

// The SA's table of these records is true of the subnet.
void AuditTable(const SaClient& sa, const Layout& layout, const ManagedSubnet& managed,
                Flaws& flaws);
// The host has a path to each port, which the route carries.
void AuditPathsFrom(Host& host, const ManagedSubnet& managed, Flaws& flaws);

// As ExpectEventually, for an audit that is too costly to repeat every few milliseconds. Each flaw
// counts against `rule`, since what led to it may have been beyond the duties of an SM.
bool ExpectInTheEnd(const Requirement& rule, Subnet& subnet, const Audit& audit,
                    const Port* master = nullptr);

// Ports, LIDs, links and routes, and then the SA's records of nodes, ports and links.
bool ExpectConverged(const Requirement& rule, Host& witness, const Port* master = nullptr);

}  // namespace ibconform::suites
