// An InfiniHost in a machine with a little flat memory, and the least that a driver does for it.
#pragma once

#include <array>

#include "conformance/adapters/infinihost/device.h"
#include "conformance/adapters/infinihost/layouts/entries.h"
#include "conformance/adapters/infinihost/layouts/registers.h"
#include "conformance/adapters/infinihost/refusal.h"

namespace ibconform::fuzz {

class HcaBench : private infinihost::HostBus, private fabric::Observer {
 public:
  struct Command {
    uint32_t opcode;
    uint32_t modifier;
    Bytes mailbox;
    uint32_t flags = 0;  // The rest of the HCR's last word.
  };

  static constexpr Lid kLid{1};
  // The number of the region that covers all memory, of the CQ, of the SRQ and of the first QP.
  static constexpr uint32_t kFirst = 0x20;
  // RC, UC, UD, RC on the SRQ, and QP1.
  static constexpr std::array<uint32_t, 5> kQps{kFirst, kFirst + 1, kFirst + 2, kFirst + 3,
                                                kFirst + 4};
  static constexpr uint32_t kData = 0x8000;

  HcaBench();
  ~HcaBench() override { fabric.RemoveObserver(*this); }

  static const std::vector<Command>& SetUpCommands();
  static Bytes SendWqe(uint32_t qp, uint32_t opcode, uint32_t length);
  static Bytes ReceiveWqe(uint32_t length);

  // Resets the device, and requires that each of SetUpCommands succeeds.
  void SetUp();
  infinihost::CommandStatus Run(const Command& command);
  // Returns the WQE's address.
  uint32_t Place(ByteView wqe);
  void Ring(uint32_t doorbell, uint32_t first_word, uint32_t second_word);
  void Wait(Duration time);
  fabric::Port& far_port() const { return fabric.node(1).port(1); }

  fabric::Fabric fabric;
  infinihost::Device device{fabric, fabric.node(0), *this};

 private:
  bool DmaRead(uint64_t address, std::span<uint8_t> into) override;
  bool DmaWrite(uint64_t address, std::span<const uint8_t> bytes) override;
  void SetInterrupt(bool asserted) override;
  void OnSent(const fabric::Port& source, const spec::Packet& packet) override;
  bool Holds(uint64_t address, size_t size) const;

  Bytes memory_ = Bytes(2 * kData);
  uint32_t wqes_placed_ = 0;
  bool interrupt_ = false;
};

}  // namespace ibconform::fuzz
