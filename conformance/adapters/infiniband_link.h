// Joins a queue pair of the transport engine to the fabric, in InfiniBand's framing.
#pragma once

#include "conformance/fabric/fabric.h"
#include "conformance/transport/queue_pair.h"

namespace ibconform::adapters {

class InfinibandLink : public transport::Link {
 public:
  InfinibandLink(fabric::Fabric& fabric, fabric::Node& node) : fabric_(fabric), node_(node) {}

  // For a packet that has reached the queue pair's port.
  void Deliver(const spec::Packet& packet, transport::QueuePair& qp);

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

  fabric::Fabric& fabric_;
  fabric::Node& node_;
  const spec::Packet* arriving_ = nullptr;
};

}  // namespace ibconform::adapters
