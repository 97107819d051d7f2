// The scripted peer's wire: a port of the fabric, and InfiniBand's framing.
#pragma once

#include <utility>

#include "conformance/harness/conformance.h"

namespace ibconform::suites::transport {

class Wire : private fabric::Receiver {
 public:
  // Keeps what comes to `qp` on the port `own`.
  Wire(Subnet& subnet, Port& own, Qpn qp, const Port& remote)
      : subnet_(subnet), own_(own), qp_(qp), remote_(remote) {
    subnet.control().Attach(own, *this, fabric::Management::kByFabric);
  }
  ~Wire() override { subnet_.control().Detach(own_); }

  Packet Framed(const TransportFields& packet,
                const std::optional<GlobalRoute>& global = {}) const {
    return {RoutingHeaders{.source = own_.lid(), .destination = remote_.lid(), .global = global},
            packet};
  }
  void Send(const TransportFields& packet) { Send(Framed(packet)); }
  // For a test that has changed the frame.
  void Send(Packet packet) { subnet_.control().Send(own_, std::move(packet)); }

  size_t waiting() const { return inbox_.size(); }
  std::vector<Frame> TakeArrivals() { return std::exchange(inbox_, {}); }

 private:
  void OnPacket(const Packet& packet, uint8_t /*arrival_port*/) override {
    if (packet.destination_qp() == qp_) inbox_.push_back({subnet_.now(), &own_, packet});
  }

  Subnet& subnet_;
  Port& own_;
  Qpn qp_;
  const Port& remote_;
  std::vector<Frame> inbox_;
};

}  // namespace ibconform::suites::transport
