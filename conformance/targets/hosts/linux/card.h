// An adapter's model in a machine's slot.
#pragma once

#include "conformance/adapters/pci_device.h"
#include "conformance/targets/hosts/linux/machine.h"

namespace ibconform::guest {

// Each test has a fabric of its own, and so a model of its own. To the guest it is the same card
// all along, since config space stays with the machine.
class Card : private adapters::HostBus {
 public:
  explicit Card(const Machine& machine) : machine_(machine) {}

  // Until this, there is only config space.
  void CableTo(fabric::Fabric& fabric, fabric::Node& node);
  std::vector<std::string> Diagnostics() const;

  // Returns what a read gives.
  uint64_t Perform(const Access& access);
  // Whether the access starts work on the fabric.
  bool IsSendDoorbell(const Access& access) const;
  bool is_interrupting() const { return wanted_level_; }
  // Lets the guest's processor go on after an access.
  void Answer(uint64_t value);

 private:
  bool DmaRead(uint64_t address, std::span<uint8_t> into) override;
  bool DmaWrite(uint64_t address, std::span<const uint8_t> bytes) override;
  void SetInterrupt(bool asserted) override { wanted_level_ = asserted; }

  const Machine& machine_;
  bool wanted_level_ = false;
  bool level_ = false;
  std::unique_ptr<adapters::PciDevice> model_;
};

}  // namespace ibconform::guest
