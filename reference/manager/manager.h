// The subnet manager and its administrator, as one service on one port.
#pragma once

#include <memory>

#include "reference/access/service.h"
#include "reference/sm/config.h"

namespace ib::manager {

// The port may be a host's, or port 0 of a switch. Whatever hosts the service sets IsSM on it
// first.
std::unique_ptr<access::Service> MakeManager(const sm::Config& config);

}  // namespace ib::manager
