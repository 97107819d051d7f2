// Event forwarding: who may subscribe to what, and the Reports that follow (IBA vol. 1, 13.4.11).
#pragma once

#include "reference/access/service.h"
#include "reference/sa/subscriptions.h"
#include "reference/sa/view.h"
#include "reference/sm/events.h"

namespace ib::sa {

class Forwarding {
 public:
  Answer Set(const Request& request, const View& view);
  Answer Find(const Request& request, const View& view) const;
  void Forget(Guid port) { subscriptions_.Forget(port); }

  // Adds a Report for each subscription that selects the event and may see it.
  void Forward(const sm::Event& event, const View& view, access::Outbox& outbox);

 private:
  wire::Status Change(const wire::InformInfo& filter, const Request& request, const View& view);
  access::Outgoing Report(const Subscription& to, const wire::Notice& notice, const View& view);

  Subscriptions subscriptions_;
  uint32_t next_tid_ = 1;
};

}  // namespace ib::sa
