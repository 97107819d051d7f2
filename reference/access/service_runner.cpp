#include "reference/access/service_runner.h"

#include <stdexcept>

namespace ib::access {

ServiceRunner::ServiceRunner(MadLayer& layer, Service& service) : layer_(layer), service_(service) {
  for (const Registration& registration : service.Registrations()) {
    const std::optional<AgentId> id = layer.Register(registration, *this);
    if (!id) {
      UnregisterAll();
      throw std::runtime_error("another agent on this port already serves the class");
    }
    agents_.emplace(registration.mgmt_class, *id);
  }
}

ServiceRunner::~ServiceRunner() { UnregisterAll(); }

void ServiceRunner::UnregisterAll() {
  for (const auto& [mgmt_class, id] : agents_) layer_.Unregister(id);
}

void ServiceRunner::Post(Outbox outbox, Instant now) {
  for (auto& [message, retry] : outbox) {
    const wire::MadHeader header = message.header();
    const Address peer = message.peer;
    const auto agent = agents_.lower_bound(header.mgmt_class);
    const bool registered = agent != agents_.end() && agent->first == header.mgmt_class;
    const bool sent = registered && layer_.Send(agent->second, std::move(message), retry, now);
    if (!sent && retry.expects_response()) {
      unsent_.emplace(now + retry.timeout, Message{peer, wire::Encode(header)});
    }
  }
}

void ServiceRunner::OnTimer(Instant now) {
  while (!unsent_.empty() && unsent_.begin()->first <= now) {
    Post(service_.OnNoResponse(unsent_.extract(unsent_.begin()).mapped(), now), now);
  }
  const std::optional<Instant> deadline = service_.NextDeadline();
  if (deadline && *deadline <= now) Post(service_.OnTimer(now), now);
}

std::optional<Instant> ServiceRunner::NextDeadline() const {
  if (unsent_.empty()) return service_.NextDeadline();
  return Earlier(unsent_.begin()->first, service_.NextDeadline());
}

void ServiceRunner::OnMessage(AgentId /*id*/, const Message& message, Instant now) {
  Post(service_.OnMessage(message, now), now);
}

void ServiceRunner::OnNoResponse(AgentId /*id*/, const Message& request, Instant now) {
  Post(service_.OnNoResponse(request, now), now);
}

}  // namespace ib::access
