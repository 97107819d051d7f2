// Which parts the user means. Each function throws std::runtime_error for one that cannot be used.
#pragma once

#include "conformance/cli/commands.h"
#include "conformance/targets/hosts/linux/software.h"
#include "conformance/targets/sm/external/external_sm.h"

namespace ibconform::cli {

// Nothing for the reference.
std::optional<targets::SmProgram> FindExternalSm(const SmOptions& sm);

guest::Software SoftwareOf(const LinuxOptions& options);

// The parts that are named are under test, and the reference plays the rest. If none is named, the
// reference is under test.
std::unique_ptr<harness::Target> ChooseTarget(const RunOptions& options);

// What to tell the user of an SM that has not brought up the simplest subnet.
std::string CannotStartText(const SmOptions& sm, const std::string& cause);

}  // namespace ibconform::cli
