// A guest as the stack of one node, for one test.
#pragma once

#include "conformance/targets/hosts/linux/machine.h"
#include "conformance/targets/parts.h"

namespace ibconform::guest {

enum class Adapter : uint8_t {
  kInfinihost,  // The model, which is cabled to the node's ports.
  kSoftRoce,    // On a dummy interface, so its QPs reach only each other.
};

std::unique_ptr<harness::HostStack> MakeLinuxStack(const Machine& machine, Adapter adapter,
                                                   const targets::TestSite& site,
                                                   fabric::Node& node);

}  // namespace ibconform::guest
