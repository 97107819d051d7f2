// Histories of a subnet under its SMs: what clients ask of the SA, what happens to cables, nodes
// and SMs, and MADs that go astray. docs/exploring.md lists the kinds of action.
#pragma once

#include "conformance/explorer/world.h"

namespace ibconform::explorer {

const World& SubnetWorld();

}  // namespace ibconform::explorer
