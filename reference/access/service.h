// A protocol machine that speaks in MADs, such as the subnet manager.
#pragma once

#include <optional>
#include <vector>

#include "reference/access/message.h"

namespace ib::access {

struct Outgoing {
  Message message;
  RetryPolicy retry{};
};

using Outbox = std::vector<Outgoing>;

// A service does no I/O and owns no clock, so the same code runs on our access layer in virtual
// time and on a kernel's. Whatever hosts it does retries and RMPP, drops responses that nobody
// waits for, and replaces the upper 32 bits of each request's TID: match on the lower 32.
class Service {
 public:
  virtual ~Service() = default;

  // One for each class that the service sends or receives.
  virtual std::vector<Registration> Registrations() const = 0;

  [[nodiscard]] virtual Outbox Start(Instant now) = 0;
  // A request, or the response to one of ours.
  [[nodiscard]] virtual Outbox OnMessage(const Message& message, Instant now) = 0;
  // A request of ours has had all its retries, or could not be sent. Only its address and its
  // 24-byte MAD header come back.
  [[nodiscard]] virtual Outbox OnNoResponse(const Message& request, Instant now) = 0;
  [[nodiscard]] virtual Outbox OnTimer(Instant now) = 0;
  virtual std::optional<Instant> NextDeadline() const = 0;
};

}  // namespace ib::access
