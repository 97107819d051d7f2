// Subnets that show what a uniform one hides.
#pragma once

#include "conformance/harness/conformance.h"

namespace ibconform::suites {

// The plan of the first end port of the node with this description.
fabric::PortPlan& PlanOf(fabric::Topology& topology, std::string_view description);

// Gives the end ports LIDs that differ in both bytes and lie in several table blocks, in rising
// order. They suit any LMC up to 3.
void PresetLids(fabric::Topology& topology);

inline constexpr PKey kRed{0x8110};
inline constexpr PKey kBlue{0x8220};

// The hosts of a partitioned subnet.
enum PartitionedHost : uint8_t { kRed0, kRed1, kBlue0, kBlue1, kLimitedRed0, kLimitedRed1 };

// Hosts are limited members of the default partition, so they reach each other only through red
// and blue. The SM and the switches are full members of it, and so within reach of all. The SM is
// in the others too.
SubnetPlan Partitioned();

// Three switches in a row, with nodes and links that differ wherever they can. MTUs are 4096 and
// links 4x EDR unless given here.
//
//   switch0: "sm" (QDR), "edr0", "edr1", "small" (12x SDR, MTU 1024), port 1 of "dual" (QDR)
//   switch1, of 20 ports: "edr2", "router" (1x DDR), port 2 of "dual" (DDR)
//   switch2, behind an FDR link with MTU 2048: "far", "slow" (1x SDR, MTU 512 at the switch)
SubnetPlan Varied(const SmSettings& settings = {});

}  // namespace ibconform::suites
