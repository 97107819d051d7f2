// Makes a target of one provider of SMs and one of host stacks.
#pragma once

#include "conformance/targets/parts.h"

namespace ibconform::targets {

// Its name is that of the parts under test, as in "linux+sm:opensm".
std::unique_ptr<harness::Target> Compose(std::unique_ptr<HostProvider> hosts,
                                         std::unique_ptr<SmProvider> sm, ChannelKind channel);

}  // namespace ibconform::targets
