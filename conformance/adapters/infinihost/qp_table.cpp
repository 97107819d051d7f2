#include "conformance/adapters/infinihost/qp_table.h"

#include <algorithm>
#include <array>

#include "conformance/adapters/infinihost/layouts/contexts.h"
#include "conformance/adapters/infinihost/layouts/registers.h"
#include "conformance/adapters/infinihost/limits.h"

namespace ibconform::infinihost {
namespace {

using transport::Service;
using transport::State;

constexpr uint32_t kAnnounceDrain = 1U << 31;
constexpr uint32_t kDrainingState = 7;

// In the order of transport::Migration.
constexpr std::array<uint32_t, 3> kMigrationCodes{3, 1, 0};

// The bits of the mailbox's mask of options, and above them groups that are never optional.
namespace group {
constexpr uint32_t kAlternatePath = 1U << 0;
constexpr uint32_t kRead = 1U << 1;
constexpr uint32_t kAtomics = 1U << 2;
constexpr uint32_t kWrite = 1U << 3;
constexpr uint32_t kPKey = 1U << 4;
constexpr uint32_t kQKey = 1U << 5;
constexpr uint32_t kRnrTimer = 1U << 6;
constexpr uint32_t kPath = 1U << 7;
constexpr uint32_t kFetchesOut = 1U << 8;
constexpr uint32_t kFetchesIn = 1U << 9;
constexpr uint32_t kMigration = 1U << 10;
constexpr uint32_t kPort = 1U << 11;
constexpr uint32_t kRetries = 1U << 12;
constexpr uint32_t kAckTimeout = 1U << 14;
constexpr uint32_t kRnrRetries = 1U << 15;
constexpr uint32_t kOptional = (1U << 17) - 1;
constexpr uint32_t kPeer = 1U << 30;
constexpr uint32_t kSendPsn = 1U << 31;
}  // namespace group

constexpr auto kGroupedFields = std::to_array<std::pair<uint32_t, Field>>({
    {group::kAlternatePath, qp_context::kAlternatePath},
    {group::kRead, qp_context::kAllowsRead},
    {group::kAtomics, qp_context::kAllowsAtomics},
    {group::kWrite, qp_context::kAllowsWrite},
    {group::kPKey, qp_context::kPKeyIndex},
    {group::kQKey, qp_context::kQKey},
    {group::kRnrTimer, qp_context::kRnrTimer},
    {group::kPath, qp_context::kPathLids},
    {group::kPath, qp_context::kPathRoute},
    {group::kFetchesOut, qp_context::kLogFetchesOut},
    {group::kFetchesOut, qp_context::kSendsReads},
    {group::kFetchesIn, qp_context::kLogFetchesIn},
    {group::kMigration, qp_context::kMigrationState},
    {group::kPort, qp_context::kPort},
    {group::kRetries, qp_context::kRetries},
    {group::kAckTimeout, qp_context::kAckTimeout},
    {group::kRnrRetries, qp_context::kRnrRetries},
    {group::kPeer, qp_context::kMtu},
    {group::kPeer, qp_context::kLogMessageSize},
    {group::kPeer, qp_context::kRemoteQp},
    {group::kPeer, qp_context::kReceivePsn},
    {group::kSendPsn, qp_context::kSendPsn},
});

struct Step {
  Transition transition;
  State from;
  State to;
  uint32_t required = 0;
};

// In the order of Transition. The step from Reset takes the whole context.
constexpr auto kSteps = std::to_array<Step>({
    {Transition::kResetToInit, State::kReset, State::kInit},
    {Transition::kInitToInit, State::kInit, State::kInit},
    {Transition::kInitToRtr, State::kInit, State::kRtr,
     group::kPeer | group::kPath | group::kFetchesIn | group::kRnrTimer},
    {Transition::kRtrToRts, State::kRtr, State::kRts,
     group::kSendPsn | group::kFetchesOut | group::kRetries | group::kRnrRetries |
         group::kAckTimeout},
    {Transition::kRtsToRts, State::kRts, State::kRts},
    {Transition::kSqErrorToRts, State::kSqError, State::kRts},
    {Transition::kRtsToSqd, State::kRts, State::kSqDrain},
    {Transition::kSqdToSqd, State::kSqDrain, State::kSqDrain},
    {Transition::kSqdToRts, State::kSqDrain, State::kRts},
});

Bytes Merged(Bytes context, ByteView mailbox, uint32_t groups) {
  for (const auto& [member_of, field] : kGroupedFields) {
    if (!(groups & member_of)) continue;
    if (field.width <= 32) {
      spec::Write(context, field, spec::Read(mailbox, field));
    } else {
      std::ranges::copy(spec::Slice(mailbox, field), &context[field.bit / 8]);
    }
  }
  return context;
}

Service ServiceOf(ByteView context) {
  switch (Get(context, qp_context::kService)) {
    case 0:
      return Service::kRc;
    case 1:
      return Service::kUc;
    case 3:
      return Service::kUd;
    case 7:
      return Service::kManagement;
    default:
      throw Refusal(CommandStatus::kBadParameter, "the service is not supported");
  }
}

// A QP that has never been given an alternate path has port 0 there, and nothing to arm.
void AddAlternatePath(ByteView context, transport::Attributes& attributes) {
  const auto port = Get<uint8_t>(context, qp_context::kAlternatePort);
  const bool is_connected =
      attributes.service == Service::kRc || attributes.service == Service::kUc;
  if (port == 0 || !is_connected) return;
  const auto* const code =
      std::ranges::find(kMigrationCodes, Get(context, qp_context::kMigrationState));
  Require(code != kMigrationCodes.end(), "there is no such migration state");
  attributes.migration = static_cast<transport::Migration>(code - kMigrationCodes.begin());
  attributes.alternate = {.port = port,
                          .pkey_index = Get(context, qp_context::kAlternatePKeyIndex),
                          .path = PathOf(spec::Slice(context, qp_context::kAlternatePath)),
                          .ack_timeout = Get<uint8_t>(context, qp_context::kAlternateAckTimeout)};
}

}  // namespace

QpTable::QpTable(const QpResources& resources, unsigned log_count)
    : resources_(resources), qps_(limits::kLogReserved, log_count, Numbers::kWithGenerations) {}

void QpTable::SetSpecial(uint32_t wire_number, uint32_t first) {
  Require(wire_number < special_.size(), "raw QPs are not supported", CommandStatus::kBadOpcode);
  Require(first % 2 == 0, "the special QP of port 1 must have an even number");
  if (first != 0) qps_.CheckNumber(first);
  special_.at(wire_number) = first;
}

void QpTable::Modify(Transition transition, uint32_t modifier, ByteView mailbox) {
  const uint32_t number = modifier & ~kAnnounceDrain;
  const Step& step = *std::ranges::find(kSteps, transition, &Step::transition);
  qps_.CheckNumber(number);
  Qp* qp = qps_.Find(number);
  Require((qp ? qp->engine().state() : State::kReset) == step.from,
          "the QP is not in the state that the command leaves", CommandStatus::kBadQpState);
  const uint32_t groups = step.required | (Get(mailbox, qp_context::kOptions) & group::kOptional);
  Bytes context =
      qp ? Merged(Query(number), mailbox, groups) : Bytes(mailbox.begin(), mailbox.end());
  const transport::Attributes attributes = AttributesOf(number, context);
  CheckContext(context, attributes, step.to);

  if (!qp) qp = &qps_.Add(number, resources_, number);
  transport::QueuePair& engine = qp->engine();
  if (groups & group::kPeer) engine.SetReceivePsn(Get<Psn>(context, qp_context::kReceivePsn));
  if (groups & group::kSendPsn) engine.SetSendPsn(Get<Psn>(context, qp_context::kSendPsn));
  qp->SetContext(std::move(context));
  engine.Enter(step.to, attributes);
  if (transition == Transition::kRtsToSqd && (modifier & kAnnounceDrain)) engine.AnnounceDrain();
}

transport::Attributes QpTable::AttributesOf(uint32_t number, ByteView context) const {
  const bool fetches = Get<bool>(context, qp_context::kSendsReads);
  transport::Attributes attributes{
      .service = ServiceOf(context),
      .number = Qpn(number),
      .domain = Get(context, qp_context::kPd),
      .shares_receives = Get<bool>(context, qp_context::kUsesSrq),
      .port = Get<uint8_t>(context, qp_context::kPort),
      .pkey_index = Get(context, qp_context::kPKeyIndex),
      .qkey = Get(context, qp_context::kQKey),
      .mtu = 128U << Get(context, qp_context::kMtu),
      .path = PathOf(spec::Slice(context, qp_context::kPath)),
      .remote_qp = Get<Qpn>(context, qp_context::kRemoteQp),
      .ack_timeout = Get<uint8_t>(context, qp_context::kAckTimeout),
      .retries = Get<uint8_t>(context, qp_context::kRetries),
      .rnr_retries = Get<uint8_t>(context, qp_context::kRnrRetries),
      .rnr_timer = Get<uint8_t>(context, qp_context::kRnrTimer),
      .fetches_in_flight = fetches ? 1U << Get(context, qp_context::kLogFetchesOut) : 0,
      .allows_write = Get<bool>(context, qp_context::kAllowsWrite),
      .allows_read = Get<bool>(context, qp_context::kAllowsRead),
      .allows_atomics = Get<bool>(context, qp_context::kAllowsAtomics)};
  AddAlternatePath(context, attributes);
  const auto* const special = std::ranges::find(special_, number & ~1U);
  Require((special != special_.end()) == (attributes.service == Service::kManagement),
          "the special QPs, and only they, have the MLX service");
  if (special != special_.end()) {
    attributes.number = Qpn(special - special_.begin());
    attributes.port = static_cast<uint8_t>(number % 2 + 1);
  }
  return attributes;
}

void QpTable::CheckContext(ByteView context, const transport::Attributes& attributes,
                           State state) const {
  Require(attributes.pkey_index < resources_.ports.At(attributes.port).pkey_capacity(),
          "the P_Key index is beyond the table");
  Require(attributes.alternate.pkey_index <
              resources_.ports.At(attributes.alternate.port).pkey_capacity(),
          "the alternate P_Key index is beyond the table");
  Require(Get(context, qp_context::kUar) < uar::kPages, "there is no such UAR page");
  Require(resources_.cqs.Has(Get(context, qp_context::kSendCq)) &&
              resources_.cqs.Has(Get(context, qp_context::kReceiveCq)),
          "there is no such CQ", CommandStatus::kBadResource);
  Require(!attributes.shares_receives || resources_.srqs.Has(Get(context, qp_context::kSrq)),
          "there is no such SRQ", CommandStatus::kBadResource);
  const uint32_t mtu = Get(context, qp_context::kMtu);
  Require(state == State::kInit || (mtu >= 1 && mtu <= limits::kMtuCode), "there is no such MTU");
}

Qp& QpTable::At(uint32_t number) {
  qps_.CheckNumber(number);
  Require(qps_.Find(number) != nullptr, "the QP is in Reset", CommandStatus::kBadQpState);
  return qps_.At(number);
}

void QpTable::ToError(uint32_t number) {
  transport::QueuePair& engine = At(number).engine();
  engine.Enter(State::kError, engine.attributes());
}

void QpTable::Reset(uint32_t number) {
  qps_.CheckNumber(number);
  qps_.Remove(number);
}

Bytes QpTable::Query(uint32_t number) {
  qps_.CheckNumber(number);
  Qp* qp = qps_.Find(number);
  Bytes context = qp ? qp->context() : Bytes(qp_context::kSize);
  if (!qp) return context;
  const transport::QueuePair& engine = qp->engine();
  spec::Write(context, qp_context::kState,
              engine.is_draining() ? kDrainingState : static_cast<uint32_t>(engine.state()));
  spec::Write(context, qp_context::kMigrationState,
              kMigrationCodes.at(static_cast<size_t>(engine.attributes().migration)));
  spec::Write(context, qp_context::kSendPsn, engine.next_send_psn());
  spec::Write(context, qp_context::kReceivePsn, engine.next_receive_psn());
  return context;
}

void QpTable::Deliver(uint8_t port, uint32_t wire_number, const spec::Packet& packet) {
  Qp* qp =
      qps_.Find(wire_number < special_.size() ? special_.at(wire_number) + port - 1 : wire_number);
  if (qp && qp->engine().attributes().number == wire_number) qp->OnPacket(port, packet);
}

}  // namespace ibconform::infinihost
