#include "reference/mthca/queue_pair.h"

#include <algorithm>

#include "reference/mthca/transitions.h"

namespace ib::mthca {
namespace {

constexpr uint8_t kFromAnyStateWithNoOutput = 3;
constexpr uint32_t kEventWhenDrained = 1U << 31;

size_t SendWqeSize(const QpInitAttributes& plan) {
  const size_t data = std::max<size_t>(plan.capacity.send_sges * DataSegment::kSize,
                                       InlineHeader::kSize + plan.capacity.inline_bytes);
  if (plan.service == Service::kUd) return kWqeUnit + DatagramSegment::kSize + data;
  return kWqeUnit + RemoteSegment::kSize +
         std::max(data, AtomicSegment::kSize + DataSegment::kSize);
}

QpInitAttributes Checked(QpInitAttributes plan, const Limits& limits) {
  QpCapacity& capacity = plan.capacity;
  // Its receives come from the shared queue. With no room of its own, it refuses any that is posted
  // [verbs.srq-qp-takes-no-receives].
  if (plan.srq) capacity.receives = capacity.receive_sges = 0;
  // These are the limits that the device states [verbs.limits-are-true].
  Require(std::max(capacity.sends, capacity.receives) <= limits.queue_depth, "a queue is too deep");
  Require(std::max(capacity.send_sges, capacity.receive_sges) <= limits.sges,
          "no WQE can hold lists that long");
  Require(SendWqeSize(plan) <= limits.wqe_size, "no WQE can hold that much inline data");
  return plan;
}

}  // namespace

QueuePair::QueuePair(Adapter& adapter, const QpInitAttributes& plan, std::optional<Qpn> special)
    : adapter_(adapter),
      plan_(Checked(plan, adapter.limits)),
      lease_(special ? nullptr : std::make_unique<Lease>(adapter.qps)),
      number_(special ? *special : Qpn{**lease_}),
      receive_shape_(plan_.capacity.receives,
                     kWqeUnit + plan_.capacity.receive_sges * DataSegment::kSize),
      send_shape_(plan_.capacity.sends, SendWqeSize(plan_), receive_shape_.end()),
      buffer_(adapter, plan.pd, send_shape_.end()),
      receives_(buffer_, receive_shape_),
      sends_(buffer_, send_shape_) {
  plan_.send_cq.Join(number_, *this);
  plan_.receive_cq.Join(number_, *this);
}

// The number is given back last, when nothing of this QP is left in the adapter or in a CQ.
QueuePair::~QueuePair() {
  if (state_ != QpState::kReset) {
    adapter_.firmware.Try(
        {.op = Op::kToReset, .subject = Raw(number_), .variant = kFromAnyStateWithNoOutput});
    DiscardWork();
  }
  plan_.send_cq.Leave(number_);
  plan_.receive_cq.Leave(number_);
}

void QueuePair::Modify(QpAttributes attributes) {
  const QpContext current = CurrentContext();
  const QpState from = current.state == QpState::kDraining ? QpState::kSqd : current.state;
  const QpState to = attributes.state.value_or(from);
  const Op op = CommandForStep(plan_.service, from, to, attributes);
  Require(attributes.current_state.value_or(from) == from, "the QP is not in the state assumed");
  Require(current.state != QpState::kDraining || op == Op::kToReset || op == Op::kToError,
          "the send queue is still draining");
  CheckValues(attributes, adapter_);
  Require(attributes.migration != MigrationState::kRearm || attributes.alternate ||
              current.alternate.vector.port != 0,
          "the QP has no alternate path to arm");

  if (to == QpState::kReset) {
    if (from == QpState::kReset) return;
    adapter_.firmware.Run(
        {.op = op, .subject = Raw(number_), .variant = kFromAnyStateWithNoOutput});
    DiscardWork();
    state_ = to;
    return;
  }

  // A responder with no resources must refuse reads and atomics, whatever it has been granted
  // [verbs.reads-need-resources].
  const Access granted = attributes.access.value_or(granted_);
  const uint8_t resources = attributes.responder_resources.value_or(responder_resources_);
  if (attributes.access || attributes.responder_resources)
    attributes.access = resources > 0 ? granted : Access{.remote_write = granted.remote_write};

  if (attributes.path) attributes.path = adapter_.WithOwnRate(*attributes.path);
  if (auto& alternate = attributes.alternate)
    alternate->path = adapter_.WithOwnRate(alternate->path);

  QpContext context = current;
  context.changes = 0;
  context.state = to;
  WriteAttributes(attributes, context);
  const uint32_t event = attributes.notify_when_drained.value_or(false) ? kEventWhenDrained : 0;
  adapter_.firmware.Run(
      {.op = op, .subject = event | Raw(number_), .mailbox = wire::Encode(context)});
  state_ = to;
  granted_ = granted;
  responder_resources_ = resources;
}

QpAttributes QueuePair::Query() {
  // The adapter is asked, since an error moves a QP without the driver's knowing [verbs.qp-query]
  // [verbs.qp-query-is-current].
  QpAttributes attributes = ReadAttributes(CurrentContext());
  if (state_ != QpState::kReset) attributes.access = granted_;
  return attributes;
}

// The adapter knows nothing of a QP in Reset.
QpContext QueuePair::CurrentContext() {
  if (state_ == QpState::kReset) return NewContext();
  return adapter_.firmware.Query<QpContext>({.op = Op::kQueryQp, .subject = Raw(number_)});
}

QpContext QueuePair::NewContext() const {
  const bool connected = plan_.service == Service::kRc || plan_.service == Service::kUc;
  return {.state = QpState::kReset,
          .service = plan_.service,
          .mtu = wire::Mtu::k2048,
          .log_message_size = static_cast<uint8_t>(connected ? 31 : 11),
          .uar = adapter_.uar(),
          .number = number_,
          .pd = plan_.pd,
          .wqe_key = buffer_.key(),
          .signal_all = plan_.signal_all,
          .send_cq = plan_.send_cq.number(),
          .responder_slots = adapter_.ResponderSlotsOf(number_),
          .receive_cq = plan_.receive_cq.number(),
          .uses_srq = plan_.srq != nullptr,
          .srq = plan_.srq ? plan_.srq->number() : Srqn{}};
}

// An entry that stayed in a CQ would name a WQE that later work is using [verbs.reset-discards].
void QueuePair::DiscardWork() {
  plan_.send_cq.Purge(number_);
  plan_.receive_cq.Purge(number_);
  sends_.Clear();
  receives_.Clear();
}

}  // namespace ib::mthca
