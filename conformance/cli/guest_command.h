// `ibconform fabric --linux`: a command or a shell in a guest.
#pragma once

#include "conformance/cli/simulation.h"
#include "conformance/targets/linux/software.h"

namespace ibconform::cli {

guest::Software SoftwareOf(const LinuxOptions& options);

// With no plan, there is no SM. Returns the exit status.
int RunInGuest(const FabricOptions& options, const std::optional<SmPlan>& sm);

}  // namespace ibconform::cli
