// The device's ports on the fabric, and the firmware's SMA and PMA behind them.
#pragma once

#include <deque>
#include <functional>

#include "conformance/fabric/fabric.h"
#include "conformance/fabric/implementation_port.h"

namespace ibconform::infinihost {

class Ports {
 public:
  struct Listener {
    std::function<void(uint8_t port, const spec::Packet& packet)> on_packet;
    std::function<void(uint8_t port, bool active)> on_change;
  };

  Ports(fabric::Fabric& fabric, fabric::Node& node, Listener listener);
  Ports(const Ports&) = delete;
  Ports& operator=(const Ports&) = delete;
  ~Ports();

  fabric::Fabric& fabric() const { return fabric_; }
  fabric::Node& node() const { return node_; }
  unsigned count() const { return static_cast<unsigned>(attachments_.size()); }
  fabric::Port& At(uint32_t number) const;

  // A multicast packet also comes back to the port that sends it.
  void Send(uint8_t port, spec::Packet packet);

  // INIT_IB, CLOSE_IB and SET_IB.
  void Open(uint32_t number, ByteView mailbox);
  void Close(uint32_t number);
  void Set(uint32_t number, ByteView mailbox);
  // MAD_IFC. Nothing if the firmware discards the MAD.
  std::optional<Bytes> AskFirmware(uint32_t modifier, uint32_t op_modifier, ByteView mailbox);

 private:
  struct Attachment : fabric::ImplementationPort {
    Attachment(Ports& owner, fabric::Port& own_port);
    void OnPacket(const spec::Packet& packet, uint8_t arrival_port) override;
    void OnPortChange() override;
    bool TakesOwnTrap(const spec::Packet& trap) override;

    Ports& ports;
    fabric::Port& port;
    bool active;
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
