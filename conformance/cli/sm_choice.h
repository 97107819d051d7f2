// Which subnet manager the user means.
#pragma once

#include "conformance/cli/commands.h"
#include "conformance/targets/external_sm.h"

namespace ibconform::cli {

// Nothing for the reference. Throws std::runtime_error for a bad program or profile.
std::optional<targets::SmProgram> FindExternalSm(const SmOptions& sm);

// The reference stack, or the program. Both run on the simulated fabric.
std::unique_ptr<harness::Target> SmTarget(
    const SmOptions& sm, targets::ChannelKind channel = targets::ChannelKind::kLight);

// What to tell the user of an SM that has not brought up the simplest subnet.
std::string CannotStartText(const SmOptions& sm, const std::string& cause);

}  // namespace ibconform::cli
