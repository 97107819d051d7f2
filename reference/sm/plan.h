// The middle third of a sweep: decides what the subnet should be like, and sends nothing.
#pragma once

#include "reference/sm/config.h"
#include "reference/sm/lids.h"
#include "reference/sm/subnet.h"

namespace ib::sm {

// Gives each end port its LIDs and P_Keys, and each switch its routes.
void Plan(Subnet& subnet, const Config& config, LidMemory& lids);

// Carries over what the last sweep knew of the tables that we write but do not read back. A device
// that has been reset or changed since then is treated as unknown.
void Inherit(Subnet& subnet, const Subnet& before, const Config& config);

// The routes that a switch still holds from the last sweep. Empty if they are not known.
ByteView InheritedRoutes(const Node& node, const Subnet& before);

}  // namespace ib::sm
