#include "reference/manager/umad/serve.h"

#include <algorithm>
#include <map>

namespace ib::manager {

void Serve(access::Service& service, UmadPort& port) {
  const auto now = [] { return Instant(std::chrono::steady_clock::now()); };
  // Requests that the kernel refused, by the time at which each would have timed out.
  std::multimap<Instant, access::Message> unsent;
  const auto post = [&](const access::Outbox& outbox) {
    for (const access::Outgoing& outgoing : outbox) {
      if (port.Send(outgoing) || !outgoing.retry.expects_response()) continue;
      unsent.emplace(now() + outgoing.retry.timeout, outgoing.message);
    }
  };

  for (const access::Registration& one : service.Registrations()) port.Register(one);
  port.AdvertiseSm();
  post(service.Start(now()));
  while (true) {
    const Instant timer = service.NextDeadline().value_or(Instant::max());
    const Instant give_up = unsent.empty() ? Instant::max() : unsent.begin()->first;
    if (timer <= now()) {
      post(service.OnTimer(now()));
    } else if (give_up <= now()) {
      post(service.OnNoResponse(unsent.extract(unsent.begin()).mapped(), now()));
    } else if (const auto arrival = port.Receive(std::min(timer, give_up) - now())) {
      post(arrival->is_unanswered_request ? service.OnNoResponse(arrival->message, now())
                                          : service.OnMessage(arrival->message, now()));
    }
  }
}

}  // namespace ib::manager
