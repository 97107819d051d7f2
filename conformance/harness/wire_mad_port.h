// The tester's MAD port on a simulated fabric. It builds its own packets and does its own RMPP, so
// that it shares no code with any implementation under test.
#pragma once

#include <map>

#include "conformance/fabric/fabric.h"
#include "conformance/harness/mad_port.h"

namespace ibconform::harness {

class WireMadPort : public MadPort, private fabric::Receiver {
 public:
  WireMadPort(fabric::Fabric& fabric, fabric::Port& port);
  ~WireMadPort() override;

  void Send(const Address& to, ByteView mad) override;
  void OnArrival(Handler handler) override { handler_ = std::move(handler); }

 private:
  struct Outbound {
    Address to;
    Bytes message;
    uint64_t sent = 0;
  };
  struct Inbound {
    Arrival arrival;
    uint64_t received = 0;
    uint64_t window_last = 1;
  };

  void OnPacket(const spec::Packet& packet, uint8_t arrival_port) override;
  void SendOne(const Address& to, ByteView mad);
  void SendSegments(Outbound& transfer, uint64_t window_last);
  void OnAck(const Arrival& ack);
  void OnSegment(const Arrival& segment);
  void Acknowledge(const Arrival& packet, uint64_t segment, uint64_t window_last);

  fabric::Fabric& fabric_;
  fabric::Port& port_;
  Handler handler_;
  std::map<uint64_t, Outbound> outbound_;  // By TID.
  std::map<uint64_t, Inbound> inbound_;
};

// The port's key of the default partition, if it has one.
PKey DefaultKeyOf(const fabric::Port& port);

// The packet that carries `mad` from `port`.
spec::Packet MadPacket(const fabric::Port& port, const Address& to, ByteView mad);

}  // namespace ibconform::harness
