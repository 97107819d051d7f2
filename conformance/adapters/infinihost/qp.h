// A QP as the device holds it: its context, and the bridge from the transport to memory and queues.
#pragma once

#include "conformance/adapters/infiniband_link.h"
#include "conformance/adapters/infinihost/completion_queues.h"
#include "conformance/adapters/infinihost/ports.h"
#include "conformance/adapters/infinihost/shared_queues.h"
#include "conformance/adapters/infinihost/wqe_reader.h"

namespace ibconform::infinihost {

// The parts of the device that a QP uses.
struct QpResources {
  Ports& ports;
  Diagnostics& diagnostics;
  Memory& memory;
  EventQueues& events;
  CompletionQueues& cqs;
  SharedQueues& srqs;
};

class Qp : private transport::ChannelAdapter, private adapters::InfinibandLink {
 public:
  Qp(const QpResources& resources, uint32_t number);

  transport::QueuePair& engine() { return engine_; }
  const Bytes& context() const { return context_; }
  void SetContext(Bytes context) { context_ = std::move(context); }

  void OnPacket(uint8_t port, const spec::Packet& packet) { Deliver(packet, port, engine_); }
  void OnSendDoorbell(uint32_t page, ByteView doorbell);
  void OnReceiveDoorbell(uint32_t page, ByteView doorbell);

 private:
  bool Allows(uint32_t domain, const Extent& extent, Access access) override;
  bool Load(uint32_t domain, const Extent& extent, Access access, uint8_t* into) override;
  bool Store(uint32_t domain, const Extent& extent, Access access, const uint8_t* from) override;
  bool Bind(uint32_t domain, const transport::Binding& binding) override;
  void Transmit(uint8_t port, spec::Packet packet) override;
  void OnStaticRate(uint8_t port, unsigned megabits) override;
  std::optional<transport::ReceiveRequest> TakeSharedReceive() override;
  bool CompleteSend(const transport::SendRequest& request, transport::Status status) override;
  bool CompleteReceive(const transport::Arrival& arrival) override;
  void Raise(transport::Event event) override;

  void MakeAlternatePathPrimary();
  WqeReader ReaderFor(uint32_t page) const;
  RingEntry EntryFor(uint64_t tag, transport::Status status) const;

  QpResources resources_;
  uint32_t number_;
  Bytes context_;
  transport::QueuePair engine_;
  bool last_send_failed_ = false;
};

}  // namespace ibconform::infinihost
