// Subnets for the tests of the SM. In each, node 0 is where the SM runs.
#pragma once

#include <array>
#include <utility>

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

// Numbers of VLs, each with its code in PortInfo.
inline constexpr std::array kVlCodes{std::pair(1, 1), std::pair(2, 2), std::pair(4, 3),
                                     std::pair(15, 5)};

// Lowers a capability. A port comes up using all that it can, so the setting follows.
void Limit(Port& port, const Field& capability, const Field& setting, uint64_t value);

// Starts the redundant subnet with this limit on a host, on a switch port that faces a host, and
// between switches.
Subnet& StartUneven(Scenario& test, const Field& capability, const Field& setting, uint64_t code,
                    const SmSettings& settings = {});

}  // namespace ibconform::suites
