// The reference SM and SA, in this process and in the fabric's time.
#pragma once

#include "conformance/targets/parts.h"

namespace ibconform::targets {

// Throws std::runtime_error for a bad setting.
std::unique_ptr<harness::RunningSm> StartReferenceSm(PortStack& stack,
                                                     const harness::SmSettings& settings);

std::unique_ptr<SmProvider> ReferenceSms(Use use);

}  // namespace ibconform::targets
