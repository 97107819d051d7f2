// A two-port InfiniHost (MT23108, "Tavor") as a driver sees it: config space, two BARs, DMA and an
// interrupt line. It is test equipment, and checks all that it is given.
//
// Time. A command is complete when the write of its go bit returns: the HCR, the output mailbox and
// any command event are there to be read. A doorbell is noted inside the access, and the work that
// it starts is done on the fabric's scheduler, as are receives. No access waits for the fabric.
//
// The attached DDR is hidden: there is no BAR4, QUERY_DDR says so, and MTTs are written with
// WRITE_MTT. There is no MSI-X, so all event queues share the one interrupt line.
#pragma once

#include "conformance/adapters/pci_device.h"

namespace ibconform::infinihost {

using adapters::Bar;
using adapters::HostBus;

inline constexpr Bar kRegisterBar{0};  // 1 MiB: the HCR, the ECR, interrupt clear and reset.
inline constexpr Bar kDoorbellBar{2};  // 8 MiB of UAR pages, 4 KiB each.

extern const adapters::Model kModel;

class Device final : public adapters::PciDevice {
 public:
  // Becomes the software of the node's ports, of which it uses the first two. The fabric and the
  // bus must outlive it.
  Device(fabric::Fabric& fabric, fabric::Node& node, HostBus& bus);
  ~Device() override;

  adapters::ConfigSpace& config() override;

  // Bytes are in address order, so registers and doorbells are big-endian. An access is one or more
  // aligned 32-bit words. A doorbell rings when its second word is written. BARs answer whatever
  // the PCI command register holds.
  void Read(Bar bar, uint32_t offset, std::span<uint8_t> into) override;
  void Write(Bar bar, uint32_t offset, std::span<const uint8_t> bytes) override;

  // What the driver did wrong, oldest first: refused commands, malformed WQEs, stray doorbells and
  // failed DMA. What an application can cause through a correct driver, such as a wrong key, only
  // gets its completion status. The first 1000 are kept.
  const std::vector<std::string>& diagnostics() const override;
  void ClearDiagnostics();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace ibconform::infinihost
