// Runs a Service on a port's MAD layer.
#pragma once

#include <map>

#include "reference/access/mad_layer.h"
#include "reference/access/service.h"

namespace ib::access {

class ServiceRunner : public Agent {
 public:
  // Registers the service's agents. Throws std::runtime_error if the port already has such agents.
  ServiceRunner(MadLayer& layer, Service& service);
  ServiceRunner(const ServiceRunner&) = delete;
  ServiceRunner& operator=(const ServiceRunner&) = delete;
  ~ServiceRunner() override;

  // Sends what the service has produced at its start, or on a call from its user.
  void Post(Outbox outbox, Instant now);

  void OnTimer(Instant now);
  std::optional<Instant> NextDeadline() const;

  void OnMessage(AgentId id, const Message& message, Instant now) override;
  void OnNoResponse(AgentId id, const Message& request, Instant now) override;

 private:
  void UnregisterAll();

  MadLayer& layer_;
  Service& service_;
  std::multimap<wire::MgmtClass, AgentId> agents_;
  // Requests that the layer refused, with the time at which each would have timed out. A service
  // that tries again at once must not spin.
  std::multimap<Instant, Message> unsent_;
};

}  // namespace ib::access
