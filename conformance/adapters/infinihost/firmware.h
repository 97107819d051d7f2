// The command interface.
#pragma once

#include "conformance/adapters/infinihost/adapter.h"
#include "conformance/adapters/infinihost/identity.h"

namespace ibconform::infinihost {

// The whole device but for its registers.
struct DeviceState {
  DeviceState(fabric::Fabric& fabric, fabric::Node& node, HostBus& host);

  void FailCatastrophically();

  HostBus& bus;
  Diagnostics diagnostics;
  adapters::ConfigSpace config = ConfigAfterReset();
  Interrupt interrupt;
  Ports ports;
  bool enabled = false;     // By SYS_EN.
  bool has_failed = false;  // Until a reset. No work is done, and each command ends in an error.
  std::unique_ptr<Adapter> adapter;
};

// Runs the command in the HCR, and leaves its status and result there.
void RunCommand(DeviceState& device, std::span<uint8_t> registers);

}  // namespace ibconform::infinihost
