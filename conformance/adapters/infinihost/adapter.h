// All that exists between INIT_HCA and CLOSE_HCA.
#pragma once

#include "conformance/adapters/infinihost/multicast_table.h"
#include "conformance/adapters/infinihost/qp_table.h"

namespace ibconform::infinihost {

struct Adapter {
  Adapter(HostBus& bus, Ports& ports, Interrupt& interrupt, Diagnostics& diagnostics,
          ByteView init_hca);

  void OnDoorbell(uint32_t page, uint32_t offset, ByteView doorbell);
  void OnPacket(const fabric::Port& port, const spec::Packet& packet);
  void OnPortChange(uint8_t port, bool active);

  Memory memory;
  EventQueues events;
  CompletionQueues cqs;
  SharedQueues srqs;
  MulticastTable groups;
  QpTable qps;
};

}  // namespace ibconform::infinihost
