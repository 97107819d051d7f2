#include "conformance/targets/hosts/ipoib/port_clients.h"

namespace ibconform::targets::ipoib {

using Kind = ib::cm::Event::Kind;

PortClients::PortClients(fabric::Scheduler& scheduler, PortStack& stack,
                         const ib::mthca::Port& port)
    : stack_(stack),
      port_(port),
      soon_(scheduler, [this] { Settle(); }),
      sa_(AddressOfSa()),
      cm_(port.node_guid(), 0x4000'0001, soon_),
      hosted_sa_(stack, sa_),
      hosted_cm_(stack, cm_) {}

ib::access::SaClient& PortClients::sa() {
  soon_.Set(stack_.now());
  return sa_;
}

ib::cm::ConnectionManager& PortClients::cm() {
  soon_.Set(stack_.now());
  return cm_;
}

bool PortClients::Listen(ib::cm::ServiceId service, CmSink sink) {
  return cm_.Listen(service) && listeners_.emplace(service, std::move(sink)).second;
}

ib::cm::CommId PortClients::Connect(const ib::wire::Req& request, const ib::access::Address& peer,
                                    CmSink sink) {
  return owners_.emplace(cm().Connect(request, peer, stack_.now()), std::move(sink)).first->first;
}

ib::access::Outbox PortClients::WatchedCm::OnMessage(const ib::access::Message& message,
                                                     Instant now) {
  settle_.Set(now);
  return ConnectionManager::OnMessage(message, now);
}

ib::access::Outbox PortClients::WatchedCm::OnTimer(Instant now) {
  settle_.Set(now);
  return ConnectionManager::OnTimer(now);
}

ib::access::Address PortClients::AddressOfSa() const {
  return {.lid = port_.info().master_sm_lid,
          .qpn = ib::kGsiQp,
          .sl = port_.info().master_sm_sl,
          .pkey_index = ib::access::IndexOfPartition(port_.pkeys(), ib::kDefaultPKey).value_or(0)};
}

void PortClients::Settle() {
  while (const std::optional<ib::cm::Event> event = cm_.TakeEvent()) Dispatch(*event);
  hosted_sa_.Post(sa_.TakeOutbox());
  hosted_cm_.Post(cm_.TakeOutbox());
}

void PortClients::Dispatch(const ib::cm::Event& event) {
  if (event.kind == Kind::kSidrRequested) {  // IPoIB has no use for service id resolution.
    cm_.AnswerSidr(event.id, {.status = ib::wire::SidrStatus::kUnsupported});
    return;
  }
  if (event.kind == Kind::kRequested)
    owners_[event.id] = listeners_.at(std::get<ib::wire::Req>(event.message).service);
  owners_.at(event.id)(event);
  if (event.kind == Kind::kClosed) owners_.erase(event.id);
}

}  // namespace ibconform::targets::ipoib
