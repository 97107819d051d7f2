// The last third of a sweep. Each method sends only what differs from what the device is known to
// hold, and notes what the device then says it holds.
#pragma once

#include "reference/sm/demands.h"
#include "reference/sm/smp_queue.h"
#include "reference/sm/subnet.h"

namespace ib::sm {

class Writer {
 public:
  Writer(const Config& config, SmpQueue& smps, Subnet& subnet)
      : config_(config), smps_(smps), subnet_(subnet) {}

  void WritePKeys();
  void WritePortInfo();
  void WriteVlTables();
  // `held` gives a switch's present table, or as much of it as is known.
  void WriteRoutes(const std::function<ByteView(const Node&)>& held);
  // When the tree itself changes, old and new branches together could form a loop. So all switches
  // lose their old branches before any gets a new one.
  void PruneMulticast(const std::vector<MulticastTable>& tables);
  void GrowMulticast(const std::vector<MulticastTable>& tables, const MulticastGroups& groups);
  void WriteAliases(const AliasBlocks& aliases);
  // A port can become Active only when its peer is at least Armed.
  void Arm();
  void Activate();

 private:
  void ForEachPort(void (Writer::*write)(Port&));
  void WritePKeysOf(Port& port);
  void WritePortInfoOf(Port& port);
  void WriteVlTablesOf(Port& port);
  void ArmPort(Port& port);
  void ActivatePort(Port& port);
  void WriteRoutesOf(Node& node, ByteView held);
  void SetPortInfo(Port& port, wire::PortInfo info, bool settles = false);
  void SetSwitchInfo(Node& node, wire::SwitchInfo info);
  void SetMulticastBlock(Node& node, uint32_t modifier,
                         const wire::MulticastForwardingTable& block);

  const Config& config_;
  SmpQueue& smps_;
  Subnet& subnet_;
};

}  // namespace ib::sm
