// An adapter as a machine sees it: config space, BARs, DMA and an interrupt line. Each folder
// here has one model of an adapter, and gives a `Model` of it.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "conformance/fabric/fabric.h"

namespace ibconform::adapters {

// The machine that the device is plugged into. It must not access the device from these calls.
class HostBus {
 public:
  virtual ~HostBus() = default;
  // False if any of the bytes is not memory.
  [[nodiscard]] virtual bool DmaRead(uint64_t address, std::span<uint8_t> into) = 0;
  [[nodiscard]] virtual bool DmaWrite(uint64_t address, std::span<const uint8_t> bytes) = 0;
  // The level of INTA. Called when it changes, inside an access or from the scheduler.
  virtual void SetInterrupt(bool asserted) = 0;
};

// The number of a base address register.
enum class Bar : uint8_t {};

// A PCI header whose BARs are of 32 bits, and for memory.
class ConfigSpace {
 public:
  struct Location {
    Bar bar;
    uint32_t offset;
  };

  // Gives a word its first value, and says which of its bits software can change.
  void Define(unsigned offset, uint32_t value, uint32_t writable);

  // `size` is 1, 2 or 4. Values are as a little-endian processor holds them.
  uint32_t Read(unsigned offset, unsigned size) const;
  void Write(unsigned offset, unsigned size, uint32_t value);

  uint64_t BaseOf(Bar bar) const;
  // Nothing if the address is in no BAR.
  std::optional<Location> Decode(uint64_t address) const;

 private:
  std::array<uint8_t, 256> bytes_{};
  std::array<uint8_t, 256> writable_{};
};

// No access waits for the fabric.
class PciDevice {
 public:
  virtual ~PciDevice() = default;

  virtual ConfigSpace& config() = 0;

  // Bytes are in address order.
  virtual void Read(Bar bar, uint32_t offset, std::span<uint8_t> into) = 0;
  virtual void Write(Bar bar, uint32_t offset, std::span<const uint8_t> bytes) = 0;

  // What the driver did wrong, oldest first.
  virtual const std::vector<std::string>& diagnostics() const = 0;
};

// A kind of adapter: what can be known of it before there is a fabric.
struct Model {
  // The device becomes the software of the node's ports. The fabric and the bus must outlive it.
  std::unique_ptr<PciDevice> (*create)(fabric::Fabric& fabric, fabric::Node& node, HostBus& bus);
  ConfigSpace (*config_after_reset)();
  // Whether an access that ends just before this place starts work on the fabric.
  bool (*ends_send_doorbell)(Bar bar, uint64_t end);
  uint64_t mtu_cap;  // As PortInfo codes it.
};

}  // namespace ibconform::adapters
