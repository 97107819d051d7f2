// The reference stack on each node under test, in this process and in the fabric's time.
#pragma once

#include "conformance/targets/parts.h"

namespace ibconform::targets {

std::unique_ptr<HostProvider> ReferenceHosts(Use use, ChannelKind channel);

// The same with a vendor's IPoIB datapath, which alone is judged. Throws std::runtime_error if the
// library is no plug-in of our version.
std::unique_ptr<HostProvider> IpoibPluginHosts(const std::filesystem::path& library);

}  // namespace ibconform::targets
