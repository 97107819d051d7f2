#include "conformance/agent/remote/cm_conversions.h"

#include <endian.h>
#include <infiniband/ib.h>
#include <rdma/ib_user_sa.h>

#include "conformance/agent/protocol.h"
#include "conformance/spec/layouts/ip_cm.h"
#include "conformance/spec/layouts/path_record.h"
#include "conformance/spec/roce.h"

namespace ibconform::remote {
namespace {

using spec::CmNews;
using spec::Record;
namespace cm_path = spec::cm_path;
namespace cm_rej = spec::cm_rej;
namespace cm_rep = spec::cm_rep;
namespace cm_req = spec::cm_req;
namespace sidr_rep = spec::sidr_rep;
namespace sidr_req = spec::sidr_req;

// Of enum rdma_cm_event_type.
enum class EventCode : uint8_t {
  kConnectRequest = 4,
  kConnectResponse = 5,
  kUnreachable = 7,
  kRejected = 8,
  kEstablished = 9,
  kDisconnected = 10,
};

// For both directions, and for the CM's own messages.
constexpr uint32_t kPrimaryPath = IB_PATH_GMP | IB_PATH_PRIMARY | IB_PATH_BIDIRECTIONAL;

harness::CmEvent Told(CmNews news, const spec::Layout& layout, ByteView private_data,
                      std::initializer_list<std::pair<spec::Field, uint64_t>> values) {
  harness::CmEvent event{.news = news, .message = Record(layout)};
  event.message->SetBytes(layout.fields.back(), private_data);
  for (const auto& [field, value] : values) event.message->Set(field, value);
  return event;
}

std::optional<harness::CmEvent> LookupEvent(const rdma_ucm_event_resp& event) {
  const rdma_ucm_ud_param& told = event.param.ud;
  const ByteView data(told.private_data, told.private_data_len);
  switch (static_cast<EventCode>(event.event)) {
    case EventCode::kEstablished:
      return Told(CmNews::kAnswered, sidr_rep::kLayout, data,
                  {{sidr_rep::kQpn, told.qp_num}, {sidr_rep::kQKey, told.qkey}});
    case EventCode::kUnreachable:
      if (static_cast<int>(event.status) < 0) return harness::CmEvent{CmNews::kUnreachable};
      return Told(CmNews::kAnswered, sidr_rep::kLayout, data, {{sidr_rep::kStatus, event.status}});
    default:
      return std::nullopt;
  }
}

// The two depths come as the user would need them: the peer's one is its own other.
std::optional<harness::CmEvent> ConnectionEvent(const rdma_ucm_event_resp& event) {
  const rdma_ucm_conn_param& told = event.param.conn;
  const ByteView data(told.private_data, told.private_data_len);
  switch (static_cast<EventCode>(event.event)) {
    case EventCode::kConnectRequest:
      // A listener is told of both in one form. Only the room for private data differs.
      if (data.size() * 8 == sidr_req::kPrivateData.width)
        return Told(CmNews::kAsked, sidr_req::kLayout, data, {});
      return Told(CmNews::kRequested, cm_req::kLayout, data,
                  {{cm_req::kQpn, told.qp_num},
                   {cm_req::kResponderResources, told.initiator_depth},
                   {cm_req::kInitiatorDepth, told.responder_resources},
                   {cm_req::kFlowControl, told.flow_control},
                   {cm_req::kRetryCount, told.retry_count},
                   {cm_req::kRnrRetryCount, told.rnr_retry_count},
                   {cm_req::kSrq, told.srq}});
    case EventCode::kConnectResponse:
      return Told(CmNews::kReplied, cm_rep::kLayout, data,
                  {{cm_rep::kQpn, told.qp_num},
                   {cm_rep::kResponderResources, told.initiator_depth},
                   {cm_rep::kInitiatorDepth, told.responder_resources},
                   {cm_rep::kFlowControl, told.flow_control},
                   {cm_rep::kRnrRetryCount, told.rnr_retry_count},
                   {cm_rep::kSrq, told.srq}});
    case EventCode::kRejected:
      return Told(CmNews::kRejected, cm_rej::kLayout, data, {{cm_rej::kReason, event.status}});
    case EventCode::kUnreachable:
      return harness::CmEvent{CmNews::kUnreachable};
    case EventCode::kEstablished:
      return harness::CmEvent{CmNews::kEstablished};
    case EventCode::kDisconnected:
      return harness::CmEvent{CmNews::kDisconnected};
    default:
      return std::nullopt;
  }
}

}  // namespace

harness::CmTraits RdmaCmTraits() {
  return {
      .service = uint64_t{RDMA_PS_IB} << 16 | 0x7788,
      .reserved_private_bytes = 1,
      .user_sends_mra = false,
      .tells_before_answer = false,
      .tells_of_refusals = false,
      .own_choices = {{&cm_req::kLayout,
                       {cm_req::kPsn, cm_req::kRemoteTimeout, cm_req::kLocalTimeout,
                        cm_req::kMaxRetries, Inside(cm_req::kPrimary, cm_path::kAckTimeout)}},
                      {&cm_rep::kLayout, {cm_rep::kPsn}},
                      {&spec::cm_rtu::kLayout, {spec::cm_rtu::kPrivateData}},
                      {&spec::cm_dreq::kLayout, {spec::cm_dreq::kPrivateData}}},
      .told = {{&cm_req::kLayout,
                {cm_req::kQpn, cm_req::kResponderResources, cm_req::kInitiatorDepth,
                 cm_req::kFlowControl, cm_req::kRetryCount, cm_req::kRnrRetryCount, cm_req::kSrq,
                 cm_req::kPrivateData}},
               {&cm_rep::kLayout,
                {cm_rep::kQpn, cm_rep::kResponderResources, cm_rep::kInitiatorDepth,
                 cm_rep::kFlowControl, cm_rep::kRnrRetryCount, cm_rep::kSrq, cm_rep::kPrivateData}},
               {&cm_rej::kLayout, {cm_rej::kReason, cm_rej::kPrivateData}},
               {&sidr_rep::kLayout,
                {sidr_rep::kStatus, sidr_rep::kQpn, sidr_rep::kQKey, sidr_rep::kPrivateData}},
               {&spec::cm_rtu::kLayout, {}},
               {&spec::cm_dreq::kLayout, {}}}};
}

harness::CmTraits RdmaCmTraitsOverIp(harness::RoceIdentities identities) {
  harness::CmTraits traits = RdmaCmTraits();
  traits.roce = std::move(identities);
  std::vector<spec::Field>& chosen = traits.own_choices[&cm_req::kLayout];
  chosen.push_back(cm_req::kMtu);
  traits.own_choices[&sidr_rep::kLayout] = {sidr_rep::kQKey};  // Only AF_IB takes the user's.
  for (const spec::Field& field : cm_path::kFields) {
    if (field.width != 128) chosen.push_back(Inside(cm_req::kPrimary, field));
  }
  spec::Field& private_data = traits.told[&cm_req::kLayout].back();
  private_data.bit += 8 * spec::ip_cm::kSize;
  private_data.width -= 8 * spec::ip_cm::kSize;
  return traits;
}

Bytes IpSocketAddress(const Gid& address, uint16_t port) {
  if (spec::IsIpv4(address)) {
    const sockaddr_in ipv4{AF_INET, htobe16(port), {htobe32(static_cast<uint32_t>(address.guid))}};
    return agent::Message().Add(ipv4).body;
  }
  sockaddr_in6 ipv6{.sin6_family = AF_INET6, .sin6_port = htobe16(port)};
  spec::Write(ipv6.sin6_addr.s6_addr, {"GID", 0, 128}, address);
  return agent::Message().Add(ipv6).body;
}

void LeaveOutIpHeader(rdma_ucm_conn_param& request) {
  std::ranges::rotate(request.private_data, std::begin(request.private_data) + spec::ip_cm::kSize);
  request.private_data_len -= spec::ip_cm::kSize;
}

void LeaveRoomForIpHeader(rdma_ucm_event_resp& event) {
  if (event.event != static_cast<uint32_t>(EventCode::kConnectRequest)) return;
  rdma_ucm_conn_param& told = event.param.conn;
  std::ranges::rotate(told.private_data, std::end(told.private_data) - spec::ip_cm::kSize);
  std::fill_n(told.private_data, spec::ip_cm::kSize, 0);
  told.private_data_len += spec::ip_cm::kSize;
}

Bytes SocketAddress(const Gid& gid, PKey pkey, uint64_t service) {
  sockaddr_ib address{.sib_family = AF_IB,
                      .sib_pkey = htobe16(pkey),
                      .sib_sid = htobe64(service),
                      .sib_sid_mask = ~uint64_t{0}};
  spec::Write(address.sib_addr.sib_raw, {"GID", 0, 128}, gid);
  return agent::Message().Add(address).body;
}

// Linux makes the ACK timeout from the packet's life time and the adapter's own delay.
Bytes PathOption(const Record& path, PKey pkey, uint64_t mtu) {
  namespace path_record = spec::path_record;
  const Record record = Record(path_record::kLayout)
                            .Set(path_record::kSgid, path.GetGid(cm_path::kLocalGid))
                            .Set(path_record::kDgid, path.GetGid(cm_path::kRemoteGid))
                            .Set(path_record::kSlid, path.Get(cm_path::kLocalLid))
                            .Set(path_record::kDlid, path.Get(cm_path::kRemoteLid))
                            .Set(path_record::kFlowLabel, path.Get(cm_path::kFlowLabel))
                            .Set(path_record::kTrafficClass, path.Get(cm_path::kTrafficClass))
                            .Set(path_record::kHopLimit, path.Get(cm_path::kHopLimit))
                            .Set(path_record::kSl, path.Get(cm_path::kSl))
                            .Set(path_record::kRate, path.Get(cm_path::kPacketRate))
                            .Set(path_record::kLifeTime, path.Get(cm_path::kAckTimeout) - 1)
                            .Set(path_record::kReversible, 1)
                            .Set(path_record::kPKey, pkey)
                            .Set(path_record::kMtu, mtu);
  return agent::Message().Add(kPrimaryPath).Add(uint32_t{0}).AddBytes(record.bytes()).body;
}

rdma_ucm_conn_param ParametersOf(const Record& message) {
  const spec::Layout& layout = message.layout();
  const auto byte = [&](const spec::Field& field) { return message.Get<uint8_t>(field); };
  rdma_ucm_conn_param parameters{};
  if (&layout == &cm_req::kLayout) {
    parameters = {.qp_num = message.Get<uint32_t>(cm_req::kQpn),
                  .srq = byte(cm_req::kSrq),
                  .responder_resources = byte(cm_req::kResponderResources),
                  .initiator_depth = byte(cm_req::kInitiatorDepth),
                  .flow_control = byte(cm_req::kFlowControl),
                  .retry_count = byte(cm_req::kRetryCount),
                  .rnr_retry_count = byte(cm_req::kRnrRetryCount)};
  } else if (&layout == &cm_rep::kLayout) {
    parameters = {.qp_num = message.Get<uint32_t>(cm_rep::kQpn),
                  .srq = byte(cm_rep::kSrq),
                  .responder_resources = byte(cm_rep::kResponderResources),
                  .initiator_depth = byte(cm_rep::kInitiatorDepth),
                  .flow_control = byte(cm_rep::kFlowControl),
                  .rnr_retry_count = byte(cm_rep::kRnrRetryCount)};
  } else if (&layout == &sidr_rep::kLayout) {
    parameters = {.qp_num = message.Get<uint32_t>(sidr_rep::kQpn),
                  .qkey = message.Get<uint32_t>(sidr_rep::kQKey)};
  }
  const ByteView data = message.GetBytes(layout.fields.back());
  std::ranges::copy(data, parameters.private_data);
  parameters.private_data_len = data.size();
  parameters.valid = 1;
  return parameters;
}

std::optional<harness::CmEvent> EventOf(const rdma_ucm_event_resp& event, bool is_lookup) {
  return is_lookup ? LookupEvent(event) : ConnectionEvent(event);
}

}  // namespace ibconform::remote
