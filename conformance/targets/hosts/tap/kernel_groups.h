// The multicast groups that the kernel listens to on a device. A TAP device is not told of them.
#pragma once

#include <fstream>

#include "conformance/harness/ipoib.h"

namespace ibconform::targets {

class KernelGroups {
 public:
  // Of the namespace that we are in now.
  explicit KernelGroups(std::string device) : device_(std::move(device)) {}

  std::vector<harness::IpAddress> Read();

 private:
  std::string device_;
  std::ifstream v4_{"/proc/thread-self/net/igmp"};
  std::ifstream v6_{"/proc/thread-self/net/igmp6"};
};

}  // namespace ibconform::targets
