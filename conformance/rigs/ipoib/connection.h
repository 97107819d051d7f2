// The peer's end of a connection: SENDs both ways, and on RC acknowledgements and retries.
#pragma once

#include <deque>

#include "conformance/fabric/fabric.h"

namespace ibconform::suites::ipoib {

class Connection {
 public:
  Connection(fabric::Fabric& fabric, fabric::Port& port);

  void Send(ByteView message);
  // Returns the message that this packet ends, if it ends one.
  std::optional<Bytes> OnPacket(const spec::Packet& packet);
  // While they are held, the other side's sends do not complete.
  void HoldAcknowledgements(bool hold);

  uint8_t block = 0;  // The first byte of the service id.
  bool open = false;
  bool is_reliable = true;
  uint32_t own_id = 0;
  uint32_t their_id = 0;
  uint64_t tid = 0;
  Qpn own_qp{};
  spec::Envelope route{};  // With the PSN of the next new packet.
  Psn expected{};
  unsigned path_mtu = 0;
  uint32_t their_receive_mtu = 0;
  unsigned messages_received = 0;

 private:
  std::optional<Bytes> OnUnreliablePacket(const spec::Packet& packet);
  void OnAcknowledgement(const spec::Packet& packet);
  void Acknowledge(uint8_t syndrome, uint64_t psn);
  void SendAgain();

  fabric::Fabric& fabric_;
  fabric::Port& port_;
  std::deque<spec::Packet> unacknowledged_;
  fabric::Timer retry_;
  Bytes partial_;
  bool holds_ = false;
  bool awaits_retry_ = false;
};

}  // namespace ibconform::suites::ipoib
