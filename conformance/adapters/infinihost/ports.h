// The device's ports on the fabric, and the firmware's SMA and PMA behind them.
#pragma once

#include <deque>
#include <functional>
#include <utility>

#include "conformance/adapters/infinihost/probe.h"
#include "conformance/fabric/fabric.h"
#include "conformance/fabric/implementation_port.h"

namespace ibconform::infinihost {

class Ports {
 public:
  struct Listener {
    std::function<void(uint8_t port, const spec::Packet& packet)> on_packet;
    std::function<void(uint8_t port, bool active)> on_change;
    std::function<void()> on_catastrophe;
  };

  Ports(fabric::Fabric& fabric, fabric::Node& node, Listener listener);
  Ports(const Ports&) = delete;
  Ports& operator=(const Ports&) = delete;
  ~Ports();

  fabric::Fabric& fabric() const { return fabric_; }
  fabric::Node& node() const { return node_; }
  unsigned count() const { return static_cast<unsigned>(attachments_.size()); }
  fabric::Port& At(uint32_t number) const;
  // The length of each port's GID table, which is a power of two.
  unsigned gids() const;

  // A multicast packet also comes back to the port that sends it.
  void Send(uint8_t port, spec::Packet packet);
  void NoteStaticRate(uint8_t port, unsigned megabits) {
    attachments_.at(port - 1).static_rate = megabits;
  }
  // The links go down, and the ports forget what software has advertised on them.
  void Halt();

  // INIT_IB, CLOSE_IB and SET_IB.
  void Open(uint32_t number, ByteView mailbox);
  void Close(uint32_t number);
  void Set(uint32_t number, ByteView mailbox);
  // MAD_IFC. Nothing if the firmware discards the MAD.
  std::optional<Bytes> AskFirmware(uint32_t modifier, uint32_t op_modifier, ByteView mailbox);

 private:
  struct Attachment : fabric::ImplementationPort, Probe {
    Attachment(Ports& owner, fabric::Port& own_port);
    void OnPacket(const spec::Packet& packet, uint8_t arrival_port) override;
    void OnPortChange() override;
    bool TakesOwnTrap(const spec::Packet& trap) override;
    void CauseCatastrophicError() override { ports.listener_.on_catastrophe(); }
    unsigned TakeStaticRate() override { return std::exchange(static_rate, 0); }

    Ports& ports;
    fabric::Port& port;
    bool active;
    unsigned static_rate = 0;
  };

  void LoopBack(uint8_t port, spec::Packet packet);
  void DeliverLoopedBack();

  fabric::Fabric& fabric_;
  fabric::Node& node_;
  Listener listener_;
  std::deque<Attachment> attachments_;
  std::vector<std::pair<uint8_t, spec::Packet>> looped_back_;
  fabric::Timer soon_;
};

}  // namespace ibconform::infinihost
