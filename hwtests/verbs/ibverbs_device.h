// The verbs that tests see, on libibverbs.
#pragma once

#include <memory>
#include <string>

#include "conformance/harness/verbs.h"

namespace ibconform::hardware {

// Null if libibverbs does not know the device. Throws std::runtime_error if it cannot be opened.
std::unique_ptr<verbs::Device> OpenIbverbsDevice(const std::string& name);

}  // namespace ibconform::hardware
