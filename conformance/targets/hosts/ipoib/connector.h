// The CM of one plug-in interface. It also makes a connection's QP ready, as the messages say.
#pragma once

#include "conformance/targets/hosts/ipoib/port_clients.h"
#include "conformance/targets/hosts/ipoib/queues.h"
#include "reference/access/cm/qp_attributes.h"

namespace ibconform::targets::ipoib {

class Connector {
 public:
  // `tell` gets each event, with the message that caused it or with zeros.
  using Tell = std::function<void(uint32_t connection, ibc_cm_event event, Bytes message)>;

  Connector(fabric::Scheduler& scheduler, PortClients& clients, Queues& queues, Tell tell)
      : scheduler_(scheduler), clients_(clients), queues_(queues), tell_(std::move(tell)) {}

  bool Listen(ib::cm::ServiceId service);
  ib::cm::CommId Connect(const ib::wire::Req& request);
  bool Send(ib::cm::CommId id, ibc_cm_message kind, ByteView message);
  // A message has arrived on this QP, which is as good as an RTU that was lost.
  void NoteTraffic(ib::Qpn qp);

 private:
  void OnEvent(const ib::cm::Event& event);
  bool Accept(ib::cm::Connection& connection, const ib::wire::Rep& reply);
  bool Confirm(ib::cm::Connection& connection, const ib::wire::Rtu& ready);
  void MakeReady(ib::cm::Side side, const ib::wire::Req& request, const ib::wire::Rep& reply);

  fabric::Scheduler& scheduler_;
  PortClients& clients_;
  Queues& queues_;
  Tell tell_;
  std::map<ib::cm::CommId, ib::wire::Rep> unconfirmed_;
  std::map<ib::Qpn, ib::cm::CommId> awaiting_rtu_;
};

}  // namespace ibconform::targets::ipoib
