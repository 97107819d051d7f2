// Histories for host stacks.
#pragma once

#include "conformance/explorer/world.h"

namespace ibconform::explorer {

// Work on RC connections between two adapters, which fail, are reset, and lose packets.
const World& VerbsWorld();
// The same on one adapter of Soft-RoCE, whose packets no fault can reach.
const World& SoftRoceWorld();
// Two connection managers, whose messages are lost, late and repeated.
const World& CmWorld();
// An IPoIB interface among scripted peers, while groups, links and SMs come and go.
const World& IpoibWorld();

}  // namespace ibconform::explorer
