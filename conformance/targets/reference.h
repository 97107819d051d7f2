// The reference stack, in this process and in virtual time.
#pragma once

#include "conformance/harness/target.h"
#include "conformance/targets/station/station.h"

namespace ibconform::targets {

// Throws std::invalid_argument for a bad setting.
std::unique_ptr<harness::RunningSm> StartReferenceSm(Station& station,
                                                     const harness::SmSettings& settings);

std::unique_ptr<harness::Target> ReferenceTarget(ChannelKind channel = ChannelKind::kLight);

// A vendor's IPoIB datapath, with the reference stack as its equipment. Throws std::runtime_error
// if the library is no plug-in of our version.
std::unique_ptr<harness::Target> IpoibPluginTarget(const std::filesystem::path& library);

}  // namespace ibconform::targets
