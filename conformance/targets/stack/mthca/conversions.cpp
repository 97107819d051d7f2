#include "conformance/targets/stack/mthca/conversions.h"

#include <algorithm>

namespace ibconform::targets {
namespace {

namespace mthca = ib::mthca;
using ib::Raw;

// These three are in the order of the tester's enumerators.
constexpr std::array kQpStates{mthca::QpState::kReset, mthca::QpState::kInit, mthca::QpState::kRtr,
                               mthca::QpState::kRts,   mthca::QpState::kSqd,  mthca::QpState::kSqe,
                               mthca::QpState::kError};
constexpr std::array kMigrationStates{mthca::MigrationState::kMigrated,
                                      mthca::MigrationState::kRearm, mthca::MigrationState::kArmed};
constexpr std::array kOpcodes{mthca::Opcode::kRdmaWrite, mthca::Opcode::kRdmaWriteWithImmediate,
                              mthca::Opcode::kSend,      mthca::Opcode::kSendWithImmediate,
                              mthca::Opcode::kRdmaRead,  mthca::Opcode::kCompareSwap,
                              mthca::Opcode::kFetchAdd};

template <class Enum>
Enum PlaceIn(const auto& table, auto value) {
  return static_cast<Enum>(std::ranges::find(table, value) - table.begin());
}

auto IfGiven(const auto& value, auto convert) -> std::optional<decltype(convert(*value))> {
  if (!value) return std::nullopt;
  return convert(*value);
}

// For numbers and enumerators that differ only in type.
template <class To, class From>
std::optional<To> Retyped(const std::optional<From>& value) {
  return IfGiven(value, [](From given) { return To(static_cast<uint32_t>(given)); });
}

std::vector<mthca::DataSegment> SegmentsOf(const std::vector<verbs::Sge>& list) {
  std::vector<mthca::DataSegment> segments;
  segments.reserve(list.size());
  for (const verbs::Sge& sge : list)
    segments.push_back({sge.address, sge.length, mthca::MemoryKey{sge.lkey}});
  return segments;
}

unsigned BitsOf(mthca::Access access) {
  return (access.local_write ? verbs::access::kLocalWrite : 0) |
         (access.remote_write ? verbs::access::kRemoteWrite : 0) |
         (access.remote_read ? verbs::access::kRemoteRead : 0) |
         (access.remote_atomic ? verbs::access::kRemoteAtomic : 0);
}

verbs::AddressVector VectorOf(const mthca::AddressVector& vector) {
  return {vector.port,
          Lid(Raw(vector.lid)),
          vector.sl,
          vector.path_bits,
          IfGiven(vector.global,
                  [](const ib::access::GlobalRoute& route) {
                    return verbs::GlobalRoute{ForTester(route.gid), route.local_gid_index,
                                              route.traffic_class, route.flow_label,
                                              route.hop_limit};
                  }),
          Raw(vector.static_rate)};
}

verbs::WcStatus StatusOf(mthca::CompletionStatus status) {
  using From = mthca::CompletionStatus;
  using enum verbs::WcStatus;
  static const std::map<From, verbs::WcStatus> statuses{
      {From::kSuccess, kSuccess},
      {From::kLocalLength, kLocalLength},
      {From::kLocalQpOperation, kLocalQpOperation},
      {From::kLocalProtection, kLocalProtection},
      {From::kFlushed, kFlushed},
      {From::kBind, kBind},
      {From::kBadResponse, kBadResponse},
      {From::kLocalAccess, kLocalAccess},
      {From::kRemoteInvalidRequest, kRemoteInvalidRequest},
      {From::kRemoteAccess, kRemoteAccess},
      {From::kRemoteOperation, kRemoteOperation},
      {From::kRetryExceeded, kRetryExceeded},
      {From::kRnrRetryExceeded, kRnrRetryExceeded}};
  const auto found = statuses.find(status);
  return found == statuses.end() ? kGeneral : found->second;
}

verbs::WcOpcode OpcodeOf(const mthca::Completion& completion) {
  using enum verbs::WcOpcode;
  const bool writes = completion.opcode == mthca::Opcode::kRdmaWrite ||
                      completion.opcode == mthca::Opcode::kRdmaWriteWithImmediate;
  if (completion.is_receive) return writes ? kReceiveRdmaWithImmediate : kReceive;
  if (completion.opcode == mthca::Opcode::kRdmaRead) return kRdmaRead;
  if (completion.opcode == mthca::Opcode::kCompareSwap) return kCompareSwap;
  if (completion.opcode == mthca::Opcode::kFetchAdd) return kFetchAdd;
  if (completion.opcode == mthca::Opcode::kBindWindow) return kBind;
  return writes ? kRdmaWrite : kSend;
}

}  // namespace

ib::Gid ForDriver(const Gid& gid) { return {gid.prefix, ib::Guid{gid.guid.value()}}; }
Gid ForTester(const ib::Gid& gid) { return {gid.prefix, Guid(Raw(gid.guid))}; }

mthca::Access AccessFor(unsigned bits) {
  return {.local_write = (bits & verbs::access::kLocalWrite) != 0,
          .remote_write = (bits & verbs::access::kRemoteWrite) != 0,
          .remote_read = (bits & verbs::access::kRemoteRead) != 0,
          .remote_atomic = (bits & verbs::access::kRemoteAtomic) != 0,
          .bind_windows = (bits & verbs::access::kBindWindows) != 0};
}

mthca::Service ForDriver(verbs::QpType type) {
  if (type == verbs::QpType::kRc) return mthca::Service::kRc;
  return type == verbs::QpType::kUc ? mthca::Service::kUc : mthca::Service::kUd;
}

mthca::AddressVector ForDriver(const verbs::AddressVector& address) {
  return {address.port,
          ib::Lid{address.lid.value()},
          address.sl,
          address.path_bits,
          IfGiven(address.global,
                  [](const verbs::GlobalRoute& route) {
                    return ib::access::GlobalRoute{ForDriver(route.destination),
                                                   route.source_gid_index, route.traffic_class,
                                                   route.flow_label, route.hop_limit};
                  }),
          ib::wire::Rate{address.static_rate}};
}

mthca::QpAttributes ForDriver(const verbs::QpAttributes& attributes) {
  const auto state = [](verbs::QpState given) { return kQpStates.at(Raw(given)); };
  const auto migration = [](verbs::MigrationState given) {
    return kMigrationStates.at(Raw(given));
  };
  const auto path = [](const verbs::AddressVector& given) { return ForDriver(given); };
  const auto alternate = [](const verbs::AlternatePath& given) {
    return mthca::AlternatePath{ForDriver(given.path), given.pkey_index, given.timeout};
  };
  return {.state = IfGiven(attributes.state, state),
          .current_state = IfGiven(attributes.current_state, state),
          .notify_when_drained = attributes.notify_when_drained,
          .access = IfGiven(attributes.access, AccessFor),
          .pkey_index = attributes.pkey_index,
          .port = attributes.port,
          .qkey = Retyped<ib::QKey>(attributes.qkey),
          .path = IfGiven(attributes.path, path),
          .path_mtu = Retyped<ib::wire::Mtu>(attributes.path_mtu),
          .timeout = attributes.timeout,
          .retry_count = attributes.retry_count,
          .rnr_retry = attributes.rnr_retry,
          .receive_psn = Retyped<ib::Psn>(attributes.receive_psn),
          .initiator_depth = attributes.initiator_depth,
          .alternate = IfGiven(attributes.alternate, alternate),
          .min_rnr_timer = attributes.min_rnr_timer,
          .send_psn = Retyped<ib::Psn>(attributes.send_psn),
          .responder_resources = attributes.responder_resources,
          .migration = IfGiven(attributes.migration, migration),
          .destination_qp = Retyped<ib::Qpn>(attributes.destination_qp)};
}

verbs::QpAttributes ForTester(const mthca::QpAttributes& attributes) {
  const auto state = [](mthca::QpState given) {
    return given == mthca::QpState::kDraining ? verbs::QpState::kSqd
                                              : PlaceIn<verbs::QpState>(kQpStates, given);
  };
  const auto migration = [](mthca::MigrationState given) {
    return PlaceIn<verbs::MigrationState>(kMigrationStates, given);
  };
  const auto alternate = [](const mthca::AlternatePath& given) {
    return verbs::AlternatePath{VectorOf(given.path), given.pkey_index, given.timeout};
  };
  return {.state = IfGiven(attributes.state, state),
          .access = IfGiven(attributes.access, BitsOf),
          .pkey_index = attributes.pkey_index,
          .port = attributes.port,
          .qkey = Retyped<uint32_t>(attributes.qkey),
          .path = IfGiven(attributes.path, VectorOf),
          .path_mtu = Retyped<verbs::Mtu>(attributes.path_mtu),
          .timeout = attributes.timeout,
          .retry_count = attributes.retry_count,
          .rnr_retry = attributes.rnr_retry,
          .receive_psn = Retyped<Psn>(attributes.receive_psn),
          .initiator_depth = attributes.initiator_depth,
          .alternate = IfGiven(attributes.alternate, alternate),
          .min_rnr_timer = attributes.min_rnr_timer,
          .send_psn = Retyped<Psn>(attributes.send_psn),
          .responder_resources = attributes.responder_resources,
          .migration = IfGiven(attributes.migration, migration),
          .destination_qp = Retyped<Qpn>(attributes.destination_qp)};
}

mthca::SendRequest ForDriver(const verbs::SendRequest& request) {
  const bool swaps = request.opcode == verbs::Opcode::kCompareSwap;
  return {.id = request.id,
          .opcode = kOpcodes.at(Raw(request.opcode)),
          .gather = SegmentsOf(request.gather),
          .inline_data = request.inline_data,
          .control = {request.signaled, request.solicited, request.immediate},
          .fence = request.fence,
          .remote = {request.remote_address, mthca::MemoryKey{request.rkey}},
          .atomic = {.swap_or_add = swaps ? request.swap : request.compare_or_add,
                     .compare = swaps ? request.compare_or_add : 0}};
}

std::vector<mthca::ReceiveRequest> ForDriver(const std::vector<verbs::ReceiveRequest>& requests) {
  std::vector<mthca::ReceiveRequest> list;
  list.reserve(requests.size());
  for (const verbs::ReceiveRequest& request : requests)
    list.push_back({request.id, SegmentsOf(request.scatter)});
  return list;
}

verbs::Completion ForTester(const mthca::Completion& completion) {
  const bool has_immediate = completion.is_receive && completion.opcode != mthca::Opcode::kSend;
  return {.id = completion.id,
          .status = StatusOf(completion.status),
          .opcode = OpcodeOf(completion),
          .qp = Qpn(Raw(completion.qp)),
          .length = completion.length,
          .immediate = has_immediate ? std::optional(completion.immediate) : std::nullopt,
          .source_qp = Qpn(Raw(completion.source_qp)),
          .source_lid = Lid(Raw(completion.source_lid)),
          .sl = completion.sl,
          .path_bits = completion.path_bits,
          .has_grh = completion.has_grh};
}

verbs::AsyncEvent ForTester(const mthca::QueueEvent& event) {
  using From = mthca::EventCode;
  using enum verbs::EventType;
  static const std::map<From, verbs::EventType> types{
      {From::kPathMigrated, kPathMigrated},
      {From::kCommunicationEstablished, kCommunicationEstablished},
      {From::kSendQueueDrained, kSendQueueDrained},
      {From::kCqError, kCqError},
      {From::kQpFatal, kQpFatal},
      {From::kPathMigrationError, kPathMigrationError},
      {From::kDeviceFatal, kDeviceFatal},
      {From::kQpRequestError, kQpRequestError},
      {From::kQpAccessError, kQpAccessError},
      {From::kSrqError, kSrqError},
      {From::kLastWqeReached, kLastWqeReached},
      {From::kSrqLimitReached, kSrqLimitReached}};
  return {types.at(event.code), event.element};
}

verbs::AsyncEvent ForTester(const mthca::PortEvent& event) {
  using enum verbs::EventType;
  using Kind = mthca::PortEventKind;
  static const std::map<Kind, verbs::EventType> kTypes{
      {Kind::kActive, kPortActive}, {Kind::kDown, kPortError},
      {Kind::kNewLid, kLidChange},  {Kind::kNewPKeys, kPKeyChange},
      {Kind::kNewSm, kSmChange},    {Kind::kReregister, kClientReregister}};
  return {kTypes.at(event.kind), event.port};
}

}  // namespace ibconform::targets
