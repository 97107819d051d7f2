// The reference stack, in this process and in virtual time.
#pragma once

#include "conformance/harness/target.h"
#include "conformance/targets/station/station.h"

namespace ibconform::targets {

// Throws std::invalid_argument for a bad setting.
std::unique_ptr<harness::RunningSm> StartReferenceSm(Station& station,
                                                     const harness::SmSettings& settings);

std::unique_ptr<harness::Target> ReferenceTarget(ChannelKind channel = ChannelKind::kLight);

}  // namespace ibconform::targets
