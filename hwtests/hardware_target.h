// A real adapter and its subnet, through libibumad and libibverbs. docs/hardware.md is its manual.
#pragma once

#include "conformance/harness/target.h"

namespace ibconform::hardware {

// `device` is "NAME" or "NAME:PORT", `peer` is a command that starts an agent on a second machine,
// and it and `lab` may be empty. Throws std::runtime_error, with one line, if the target cannot be
// used. Destroying it undoes whatever tests have left. It reads no more of the subnet than `tests`
// need.
std::unique_ptr<harness::Target> HardwareTarget(const std::string& device, const std::string& peer,
                                                const std::filesystem::path& lab,
                                                bool allow_changes,
                                                const std::vector<const harness::TestCase*>& tests);

}  // namespace ibconform::hardware
