// The stack of the second machine, under test through its agent.
#pragma once

#include "conformance/harness/host_stack.h"
#include "conformance/harness/registry.h"
#include "hwtests/site.h"

namespace ibconform::hardware {

// Whether a scripted peer on the tester's port judges the far MAD layer or CM in this test.
bool NeedsScriptedPeer(const harness::TestCase& test);

// Ends the test as not applicable if the two ports cannot do what it needs.
std::unique_ptr<harness::HostStack> OpenFarStack(const Site& site, fabric::Fabric& snapshot,
                                                 const Roles& roles, const harness::TestCase& test);

}  // namespace ibconform::hardware
