// Which port an SM may take. It takes over that port's subnet, so a real one is never guessed.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace ib::manager {

struct PortName {
  std::string device;
  int number = 0;

  friend bool operator==(const PortName&, const PortName&) = default;
};

// All that libibumad shows.
std::vector<PortName> LocalPorts();

// `device` may be empty. For the simulated device the number may be 0, which leaves the choice to
// libibumad. Throws std::invalid_argument, with the choices, unless just one port is meant.
PortName ChoosePort(const std::vector<PortName>& ports, const std::string& device,
                    std::optional<int> number);

}  // namespace ib::manager
