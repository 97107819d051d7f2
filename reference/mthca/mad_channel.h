// An open port, as the access layer's channel.
#pragma once

#include <functional>

#include "reference/mthca/special_qp.h"

namespace ib::mthca {

class MadChannel : public access::Channel {
 public:
  using Sink = std::function<void(access::Message mad, Qpn queue)>;

  // The link can come up once this exists.
  MadChannel(Adapter& adapter, uint8_t port, Listener& listener);
  ~MadChannel() override;

  const Port& port() const { return port_; }
  Cqn cq() const { return cq_.number(); }

  // What arrives while there is no sink is dropped.
  void DeliverTo(Sink sink) { sink_ = std::move(sink); }

  access::PortFacts Facts() const override;
  bool Send(const access::Message& mad) override;
  access::LocalResult ProcessLocally(const access::Message& mad) override;
  void AdvertiseSm(bool present) override;

  // For the device.
  void OnCompletions();
  void Refresh();

 private:
  void OnMad(access::Message mad, Qpn queue);
  void ReportEvents();

  Adapter& adapter_;
  Listener& listener_;
  Port port_;
  CompletionQueue cq_;
  SpecialQp smi_;
  SpecialQp gsi_;
  Sink sink_;
};

}  // namespace ib::mthca
