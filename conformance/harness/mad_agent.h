// The upper side of a MAD layer under test: what its agents can do, and what they are told.
#pragma once

#include <deque>
#include <vector>

#include "conformance/harness/mad_port.h"

namespace ibconform::harness {

struct AgentPlan {
  spec::MadClass mad_class{};
  uint8_t class_version = 1;
  std::vector<spec::Method> methods{};  // The requests that it takes.
  uint32_t oui = 0;
  bool rmpp = false;
};

struct AgentEvent {
  Instant at;
  bool timed_out = false;  // Then `bytes` starts with the request's MAD header.
  Address peer;
  Bytes bytes;
};

// Destroying it unregisters it.
class MadAgent {
 public:
  virtual ~MadAgent() = default;

  // With a timeout, a response is expected. Returns false if the layer refuses at once.
  virtual bool Send(const Address& to, ByteView message, Duration timeout = {},
                    unsigned retries = 0) = 0;

  const std::deque<AgentEvent>& events() const { return events_; }

 protected:
  void Add(AgentEvent event) { events_.push_back(std::move(event)); }

 private:
  std::deque<AgentEvent> events_;
};

}  // namespace ibconform::harness
