// Joins a queue pair of the transport engine to the fabric, in InfiniBand's framing.
#pragma once

#include "conformance/fabric/fabric.h"
#include "conformance/transport/queue_pair.h"

namespace ibconform::adapters {

class InfinibandLink : public transport::Link {
 public:
  InfinibandLink(fabric::Fabric& fabric, fabric::Node& node) : fabric_(fabric), node_(node) {}

  // For a packet that has reached the queue pair's port.
  void Deliver(const spec::Packet& packet, transport::QueuePair& qp) {
    Deliver(packet, qp.attributes().port, qp);
  }
  // For one that has reached any port of the node.
  void Deliver(const spec::Packet& packet, uint8_t port, transport::QueuePair& qp);

  PKey PKeyOf(const transport::Attributes& qp) const final;
  void Send(const transport::Attributes& qp, const transport::Path& path,
            const spec::TransportFields& packet) final;
  bool SendFrame(const transport::Attributes& qp, const transport::SendRequest& request,
                 Bytes frame) final;

 protected:
  // The packet that is being delivered, of whose headers a receive completion tells.
  const spec::Packet& arriving() const { return *arriving_; }

 private:
  virtual void Transmit(uint8_t port, spec::Packet packet) = 0;
  // Before a packet that has one. The fabric has no bandwidth, so nothing need wait.
  virtual void OnStaticRate(uint8_t /*port*/, unsigned /*megabits*/) {}

  fabric::Fabric& fabric_;
  fabric::Node& node_;
  const spec::Packet* arriving_ = nullptr;
};

}  // namespace ibconform::adapters
