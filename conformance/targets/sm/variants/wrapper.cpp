#include "conformance/targets/sm/variants/wrapper.h"

#include "conformance/spec/layouts/mad.h"

namespace ibconform::targets {

using spec::Method;

std::vector<ib::access::Registration> Wrapper::Registrations() const {
  return inner_->Registrations();
}

Wrapper::Outbox Wrapper::Start(Instant now) {
  now_ = now;
  After(TimeToStart(), [this] {
    has_started_ = true;
    TakeFromInner(inner_->Start(now_));
  });
  return OnTimer(now);
}

Wrapper::Outbox Wrapper::OnMessage(const Message& message, Instant now) {
  now_ = now;
  if (has_started_) OnInbound(message);
  return std::exchange(outbox_, {});
}

Wrapper::Outbox Wrapper::OnNoResponse(const Message& request, Instant now) {
  now_ = now;
  TakeFromInner(inner_->OnNoResponse(request, now));
  return std::exchange(outbox_, {});
}

Wrapper::Outbox Wrapper::OnTimer(Instant now) {
  now_ = now;
  while (!agenda_.empty() && agenda_.begin()->first <= now)
    agenda_.extract(agenda_.begin()).mapped()();
  const std::optional<Instant> due = has_started_ ? inner_->NextDeadline() : std::nullopt;
  if (due && *due <= now) TakeFromInner(inner_->OnTimer(now));
  return std::exchange(outbox_, {});
}

std::optional<Instant> Wrapper::NextDeadline() const {
  const std::optional<Instant> inner = has_started_ ? inner_->NextDeadline() : std::nullopt;
  if (agenda_.empty()) return inner;
  return std::min(agenda_.begin()->first, inner.value_or(Instant::max()));
}

void Wrapper::PassIn(const Message& message) { TakeFromInner(inner_->OnMessage(message, now_)); }

void Wrapper::Refuse(const Message& request, spec::Status status) {
  const spec::Record refusal = SaRefusal(request.bytes, status);
  PassOut({{request.peer, {refusal.bytes().begin(), refusal.bytes().end()}}});
}

void Wrapper::After(Duration delay, std::function<void()> action) {
  agenda_.emplace(now_ + delay, std::move(action));
}

void Wrapper::TakeFromInner(Outbox outbox) {
  for (Outgoing& outgoing : outbox) OnOutbound(std::move(outgoing));
}

bool IsOfSa(const Wrapper::Message& message) {
  return message.header().mgmt_class == ib::wire::MgmtClass::kSubnAdm;
}

bool IsSaRequest(const Wrapper::Message& message) {
  return IsOfSa(message) && !IsResponse(MethodOf(message));
}

Method MethodOf(const Wrapper::Message& message) {
  return static_cast<Method>(Read(message.bytes, spec::mad::kMethod));
}

bool Carries(const Wrapper::Message& message, const spec::Layout& attribute) {
  return Read(message.bytes, spec::mad::kAttribute) == attribute.attribute;
}

std::vector<std::span<uint8_t>> RecordsIn(Wrapper::Message& message) {
  std::span<uint8_t> rest = std::span(message.bytes).subspan(spec::sa::kData.bit / 8);
  const Method method = MethodOf(message);
  if (method != Method::kGetTableResp && method != Method::kGetMultiResp) return {rest};
  const size_t stride = 8 * Read(message.bytes, spec::sa::kAttributeOffset);
  std::vector<std::span<uint8_t>> records;
  for (; stride > 0 && rest.size() >= stride; rest = rest.subspan(stride))
    records.push_back(rest.first(stride));
  return records;
}

spec::Record SaRefusal(ByteView request, spec::Status status) {
  const uint64_t method = Read(request, spec::mad::kMethod);
  const bool is_set = static_cast<Method>(method) == Method::kSet;
  return spec::Record(spec::sa::kLayout, request.first(spec::mad::kLayout.bytes))
      .Set(spec::mad::kMethod, is_set ? Method::kGetResp : static_cast<Method>(method | 0x80))
      .Set(spec::mad::kStatus, status);
}

}  // namespace ibconform::targets
