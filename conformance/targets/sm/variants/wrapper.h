// Stands between a subnet manager and its access layer, and passes on what it does not change.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "conformance/spec/record.h"
#include "reference/access/service.h"

namespace ibconform::targets {

class Wrapper : public ib::access::Service {
 public:
  using Message = ib::access::Message;
  using Outbox = ib::access::Outbox;
  using Outgoing = ib::access::Outgoing;

  void Enclose(std::unique_ptr<ib::access::Service> inner) { inner_ = std::move(inner); }

  std::vector<ib::access::Registration> Registrations() const final;
  Outbox Start(Instant now) final;
  Outbox OnMessage(const Message& message, Instant now) final;
  Outbox OnNoResponse(const Message& request, Instant now) final;
  Outbox OnTimer(Instant now) final;
  std::optional<Instant> NextDeadline() const final;

 protected:
  virtual Duration TimeToStart() const { return {}; }
  // NOLINTNEXTLINE(performance-unnecessary-value-param): some wrappers change it.
  virtual void OnInbound(Message message) { PassIn(message); }
  virtual void OnOutbound(Outgoing outgoing) { PassOut(std::move(outgoing)); }

  void PassIn(const Message& message);
  void PassOut(Outgoing outgoing) { outbox_.push_back(std::move(outgoing)); }
  // Answers an SA request in the SA's place.
  void Refuse(const Message& request, spec::Status status);
  void After(Duration delay, std::function<void()> action);

 private:
  void TakeFromInner(Outbox outbox);

  std::unique_ptr<ib::access::Service> inner_;
  bool has_started_ = false;
  Instant now_{};
  Outbox outbox_;
  std::multimap<Instant, std::function<void()>> agenda_;
};

bool IsOfSa(const Wrapper::Message& message);
bool IsSaRequest(const Wrapper::Message& message);
spec::Method MethodOf(const Wrapper::Message& message);
bool Carries(const Wrapper::Message& message, const spec::Layout& attribute);
// The attribute of an SA MAD, or each record of a table.
std::vector<std::span<uint8_t>> RecordsIn(Wrapper::Message& message);
// The response to this SA request that has nothing but a status.
spec::Record SaRefusal(ByteView request, spec::Status status);

}  // namespace ibconform::targets
