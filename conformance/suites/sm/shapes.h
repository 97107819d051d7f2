// Subnets for the tests of the SM. In each, node 0 is where the SM runs.
#pragma once

#include "conformance/harness/conformance.h"

namespace ibconform::suites {

// Every link between switches has a spare. "sm", "host0" and "dual" port 1 are on "leaf0"; "host1"
// and "dual" port 2 on "leaf1"; "host2" and "host3" on "leaf2". Ports 1 and 2 of each leaf go to
// "spine0" and "spine1". "newcomer" and "extra", a switch with "outpost" on it, have no cable to
// the rest.
fabric::Topology Redundant();

// A row of switches with the SM at one end and a host at the other.
fabric::Topology Chain(unsigned switches);

// One switch with a host on each of these ports.
fabric::Topology Star(uint8_t ports, const std::vector<uint8_t>& used, LinkRate rate = {});

// The external port with this number, on the switch with this description.
Port& SwitchPort(const Subnet& subnet, std::string_view description, unsigned number);

}  // namespace ibconform::suites
