// Unicast routing. Both engines take the shortest routes that their rule allows, and spread the
// LIDs over the links that are equally good.
//
// A link sends only when the far end has granted room (credits), so no packet is dropped for lack
// of it. The price is deadlock if full buffers wait for each other in a circle: a credit loop.
//
// minhop  is the default. It has no rule, so on a ring or a torus its routes can form such a loop.
// updn    puts the switches in an order, and forbids a route to go up after it has gone down. Each
//         circle of cables has a lowest switch, where a route would have to do just that.
//
// Invariant: each hop leads to a switch that is closer to the destination.
#pragma once

#include <vector>

#include "reference/sm/config.h"
#include "reference/sm/subnet.h"

namespace ib::sm {

// The linear forwarding table of each of Subnet::switches(), in whole blocks.
std::vector<std::vector<uint8_t>> Route(const Subnet& subnet, Routing engine);

// All switches from the top down: breadth first from the one with the most hosts.
//
// In the usual cabling, a fat tree, the hosts are on "leaf" switches, and each leaf has a cable to
// each "spine". It is a leaf that is put at the top here, and the other leaves are then at the
// bottom. So every spine lies between them, and no shortest route between two hosts is forbidden.
// With one spine at the top, the others would be at the bottom, and carry nothing.
std::vector<const Node*> TopDown(const Subnet& subnet);

}  // namespace ib::sm
