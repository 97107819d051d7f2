// What each port should hold, as plain functions of the subnet.
#pragma once

#include <vector>

#include "reference/sm/config.h"
#include "reference/sm/subnet.h"

namespace ib::sm {

// The port's PortInfo with our values in it. PortState is left as it is.
wire::PortInfo PlannedInfo(const Port& port, const Config& config, Lid sm_lid);
// Only our M_Key, with its protection and its lease.
void PlanMKey(wire::PortInfo& info, const Config& config);

// A switch port that faces a host holds the host's keys, so that it can stop any others.
std::vector<PKey> PlannedPKeyTable(const Port& port);

}  // namespace ib::sm
