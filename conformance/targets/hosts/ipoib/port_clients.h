// The SA client and the connection manager of one port, which all its interfaces share.
#pragma once

#include "conformance/targets/stack/port_stack.h"
#include "reference/access/cm/connection_manager.h"
#include "reference/access/sa_client/sa_client.h"
#include "reference/mthca/port.h"

namespace ibconform::targets::ipoib {

class PortClients {
 public:
  using CmSink = std::function<void(const ib::cm::Event&)>;

  PortClients(fabric::Scheduler& scheduler, PortStack& stack, const ib::mthca::Port& port);

  // What these produce is sent from the scheduler, and so never inside a plug-in's call.
  ib::access::SaClient& sa();
  ib::cm::ConnectionManager& cm();

  // After any event of the port.
  void FindSa() { sa_.MoveTo(AddressOfSa()); }
  void Reregister() { sa().Reregister(AddressOfSa()); }

  // `sink` gets the events of the connections that come of these.
  bool Listen(ib::cm::ServiceId service, CmSink sink);
  ib::cm::CommId Connect(const ib::wire::Req& request, const ib::access::Address& peer,
                         CmSink sink);

 private:
  // Says when it may have events.
  class WatchedCm : public ib::cm::ConnectionManager {
   public:
    WatchedCm(ib::Guid ca_guid, uint32_t first_id, fabric::Timer& news)
        : ConnectionManager(ca_guid, first_id), settle_(news) {}
    ib::access::Outbox OnMessage(const ib::access::Message& message, Instant now) override;
    ib::access::Outbox OnTimer(Instant now) override;

   private:
    fabric::Timer& settle_;
  };

  ib::access::Address AddressOfSa() const;
  void Settle();
  void Dispatch(const ib::cm::Event& event);

  PortStack& stack_;
  const ib::mthca::Port& port_;
  fabric::Timer soon_;
  ib::access::SaClient sa_;
  WatchedCm cm_;
  HostedService hosted_sa_;
  HostedService hosted_cm_;
  std::map<ib::cm::ServiceId, CmSink> listeners_;
  std::map<ib::cm::CommId, CmSink> owners_;
};

}  // namespace ibconform::targets::ipoib
