// Widths and speeds as PortInfo holds them: supported, enabled and active.
#pragma once

#include <optional>

#include "conformance/fabric/node.h"

namespace ibconform::fabric {

// Makes the port one that supports and enables this rate and those below it.
void SupportRate(Port& port, spec::LinkRate rate);
void EnableAllRates(Port& port);

// The best rate that both ends enable, if there is one.
std::optional<spec::LinkRate> NegotiateRate(const Port& a, const Port& b);

void ShowActiveRate(Port& port, spec::LinkRate rate);
spec::LinkRate ActiveRate(const Port& port);

}  // namespace ibconform::fabric
