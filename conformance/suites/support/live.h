// For tests that also run on a live subnet.
#pragma once

#include "conformance/harness/conformance.h"
#include "conformance/harness/live_subnet.h"
#include "conformance/suites/support/plans.h"

namespace ibconform::suites {

// A test that judges a subnet as a whole cannot do so if the walk has missed a part.
inline void RequireWholePicture(Subnet& subnet) {
  const LiveSubnet* live = subnet.bench().Live();
  if (live && live->Gap()) NotApplicable("the walk of the subnet found " + *live->Gap());
}

// On a live subnet, the tester cannot count on a path between any two ports.
inline bool MayLackPath(Host& asker, const Port& from, const Port& to) {
  const auto is_usable = [&](const Port& port) {
    return port.state() == PortState::kActive && SharePartition(asker.port(), port);
  };
  return asker.subnet().bench().Live() &&
         !(is_usable(from) && is_usable(to) && SharePartition(from, to));
}

// On a live subnet, partitions may hide ports from the tester.
inline bool SeesAllPorts(Host& host) {
  return std::ranges::all_of(host.subnet().truth().EndPorts(),
                             [&](const Port* port) { return SharePartition(host.port(), *port); });
}

// The tester's first or second adapter port, for a device under test. No Host is made on it.
inline Port& AdapterPort(Subnet& subnet, size_t index) {
  const LiveSubnet* live = subnet.bench().Live();
  if (!live) return subnet.port("host" + std::to_string(index));
  if (index >= live->own_ports()) NotApplicable("it needs a peer, from the lab profile");
  return *live->hosts()[index];
}

}  // namespace ibconform::suites
