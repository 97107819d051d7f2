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
  Cqn cq() const { return queues_->cq.number(); }

  // What arrives while there is no sink is dropped.
  void DeliverTo(Sink sink) { sink_ = std::move(sink); }

  access::PortFacts Facts() const override;
  bool Send(const access::Message& mad) override;
  access::LocalResult ProcessLocally(const access::Message& mad) override;
  void AdvertiseSm(bool present) override;

  // For the device.
  void OnCompletions();
  void Refresh();
  // Around a reset of the adapter. The channel and its sink outlast that.
  void GiveUpQueues() { queues_.reset(); }
  void Reopen();

 private:
  struct Queues {
    Queues(Adapter& adapter, const Port& port);

    CompletionQueue cq;
    SpecialQp smi;
    SpecialQp gsi;
  };

  void Open();
  void OnMad(access::Message mad, Qpn queue);
  void ReportEvents();

  Adapter& adapter_;
  Listener& listener_;
  Port port_;
  std::unique_ptr<Queues> queues_;
  Sink sink_;
};

}  // namespace ib::mthca
