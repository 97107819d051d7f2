// A PCI slot with the InfiniHost model in it. It is the driver's bus, and the model's host.
#pragma once

#include "conformance/adapters/pci_device.h"
#include "conformance/harness/infinihost.h"
#include "conformance/targets/stack/mthca/host_memory.h"
#include "reference/mthca/bus.h"

namespace ibconform::targets {

class Slot : public ib::mthca::Bus, private adapters::HostBus {
 public:
  // `on_interrupt` runs from the scheduler, and so never inside a call of the driver's.
  Slot(fabric::Fabric& fabric, fabric::Node& node, std::function<void()> on_interrupt);

  HostMemory& memory() { return memory_; }
  const std::vector<std::string>& diagnostics() const { return model_->diagnostics(); }
  // A new slot records too, so that the driver's start can be seen.
  void RecordCommands() { recording_ = true; }
  std::vector<harness::FirmwareCommand> EndRecording();
  const std::vector<harness::FirmwareCommand>& commands() const { return commands_; }
  void FailNext(uint16_t opcode) { to_fail_ = opcode; }

  uint32_t ReadConfig(unsigned offset) override { return model_->config().Read(offset, 4); }
  void WriteConfig(unsigned offset, uint16_t value) override {
    model_->config().Write(offset, 2, value);
  }
  uint32_t Read(ib::mthca::Bar bar, uint32_t offset) override;
  void Write(ib::mthca::Bar bar, uint32_t offset, uint32_t value) override;
  std::span<uint8_t> AllocatePages(size_t size) override { return memory_.Allocate(size); }
  void FreePages(std::span<uint8_t> pages) override { memory_.Free(pages); }
  uint64_t BusAddressOf(const uint8_t* byte) override { return memory_.BusAddressOf(byte); }

 private:
  bool DmaRead(uint64_t address, std::span<uint8_t> into) override;
  bool DmaWrite(uint64_t address, std::span<const uint8_t> bytes) override;
  void SetInterrupt(bool asserted) override;
  void OnCommand(uint32_t control);

  fabric::Fabric& fabric_;
  HostMemory memory_;
  fabric::Timer interrupt_;
  std::unique_ptr<adapters::PciDevice> model_;
  bool recording_ = true;
  std::vector<harness::FirmwareCommand> commands_;
  std::optional<uint16_t> to_fail_;
  bool failed_ = false;  // Whether the latest command was kept from the model.
};

}  // namespace ibconform::targets
