#include "conformance/targets/hosts/tap/kernel_groups.h"

#include <bit>
#include <sstream>

namespace ibconform::targets {
namespace {

std::istream& Rewound(std::istream& file) {
  file.clear();
  return file.seekg(0);
}

}  // namespace

std::vector<harness::IpAddress> KernelGroups::Read() {
  std::vector<harness::IpAddress> groups;
  std::string line;
  std::string index;
  std::string device;
  // A line names a device. Its groups follow, indented, each as the number that it is in memory.
  for (Rewound(v4_); std::getline(v4_, line);) {
    if (!line.starts_with('\t')) {
      std::istringstream(line) >> index >> device;
    } else if (device == device_) {
      const auto number = static_cast<uint32_t>(std::stoul(line, nullptr, 16));
      const auto bytes = std::bit_cast<std::array<uint8_t, 4>>(number);
      groups.emplace_back(bytes.begin(), bytes.end());
    }
  }
  for (Rewound(v6_); std::getline(v6_, line);) {
    std::string digits;
    std::istringstream(line) >> index >> device >> digits;
    if (device != device_ || digits.starts_with("ff01")) continue;  // Those never leave the host.
    harness::IpAddress& group = groups.emplace_back();
    for (size_t i = 0; i < digits.size(); i += 2)
      group.push_back(static_cast<uint8_t>(std::stoul(digits.substr(i, 2), nullptr, 16)));
  }
  return groups;
}

}  // namespace ibconform::targets
