// What an id does with the connection manager: connections for RC and UC, and SIDR for UD.
#include <infiniband/ib.h>

#include "conformance/targets/bridge/rdma_cm/cm_host.h"
#include "reference/access/cm/qp_attributes.h"

namespace ibconform::bridge {
namespace {

namespace wire = ib::wire;
using ib::Raw;
using ib::cm::Connection;

// As Linux has them: 4.3 s for an answer, which is asked for 16 times.
constexpr uint8_t kResponseTimeout = 20;
constexpr uint8_t kCmRetries = 15;
constexpr uint8_t kMostRetries = 7;

ByteView PrivateDataOf(const rdma_ucm_conn_param& offer) {
  return {offer.private_data, offer.private_data_len};
}

void Fill(std::span<uint8_t> field, ByteView private_data) {
  Require(private_data.size() <= field.size(), EINVAL,
          "rdma_cm: the private data is too long for the message");
  std::ranges::copy(private_data, field.begin());
}

template <class Parameters>
void Give(ByteView private_data, Parameters& parameters) {
  std::ranges::copy(private_data, parameters.private_data);
  parameters.private_data_len = static_cast<uint8_t>(private_data.size());
}

// An event has the peer's offer as it bears on this side, so the two depths change places.
template <class Message>
rdma_ucm_conn_param OfferIn(const Message& message) {
  return {.qp_num = Raw(message.qpn),
          .srq = message.srq,
          .responder_resources = message.initiator_depth,
          .initiator_depth = message.responder_resources,
          .flow_control = message.end_to_end_flow_control,
          .rnr_retry_count = message.rnr_retry_count};
}

template <class Message>
void PutOffer(const rdma_ucm_conn_param& offer, Message& message) {
  message.qpn = ib::Qpn{offer.qp_num & kMulticastQp};
  message.responder_resources = offer.responder_resources;
  message.initiator_depth = offer.initiator_depth;
  message.end_to_end_flow_control = offer.flow_control != 0;
  message.rnr_retry_count = std::min(offer.rnr_retry_count, kMostRetries);
  message.srq = offer.srq != 0;
}

// Unlike that of the QP's last connection.
ib::Psn FirstPsnOf(uint32_t id, Instant now) {
  return static_cast<ib::Psn>((id * 0x9E3779 + now.time_since_epoch() / 1us) & 0xFFFFFF);
}

wire::CmPath CmPathOf(const wire::PathRecord& path) {
  const wire::PathTraits& traits = path.traits;
  return {.local_lid = path.slid,
          .remote_lid = path.dlid,
          .local_gid = path.sgid,
          .remote_gid = path.dgid,
          .flow_label = traits.flow_label,
          .rate = traits.rate,
          .traffic_class = traits.traffic_class,
          .hop_limit = traits.hop_limit,
          .sl = traits.sl,
          .subnet_local = traits.hop_limit <= 1,
          .local_ack_timeout = std::min<uint8_t>(traits.packet_life_time + 1, 31)};
}

wire::PathRecord PathBack(const wire::Req& request) {
  const wire::CmPath& path = request.primary;
  return {.dgid = path.local_gid,
          .sgid = path.remote_gid,
          .dlid = path.local_lid,
          .slid = path.remote_lid,
          .traits = {.flow_label = path.flow_label,
                     .hop_limit = path.hop_limit,
                     .traffic_class = path.traffic_class,
                     .reversible = true,
                     .pkey = request.pkey,
                     .sl = path.sl,
                     .mtu = request.mtu,
                     .rate = path.rate,
                     .packet_life_time =
                         static_cast<uint8_t>(std::max<int>(path.local_ack_timeout - 1, 0))}};
}

}  // namespace

bool CmId::WithConnection(const std::function<bool(Connection&)>& action) const {
  return state_ == State::kConnecting && services().cm().With(connection_, action);
}

Bytes CmId::PrivateDataOfRequest(const rdma_ucm_conn_param& offer) const {
  Bytes data = source_.family == AF_IB ? Bytes() : IpHeader{source_, destination_}.bytes();
  std::ranges::copy(PrivateDataOf(offer), std::back_inserter(data));
  return data;
}

wire::Req CmId::RequestWith(const rdma_ucm_conn_param& offer) const {
  wire::Req request{.service = wire::ServiceId{ServiceIdOf(destination_.space, destination_.port)},
                    .remote_cm_response_timeout = kResponseTimeout,
                    .transport = qp_type_ == IBV_QPT_UC ? wire::TransportServiceType::kUc
                                                        : wire::TransportServiceType::kRc,
                    .starting_psn = FirstPsnOf(number_, host_.now()),
                    .local_cm_response_timeout = kResponseTimeout,
                    .retry_count = std::min(offer.retry_count, kMostRetries),
                    .pkey = path_->traits.pkey,
                    .mtu = path_->traits.mtu,
                    .max_cm_retries = kCmRetries,
                    .primary = CmPathOf(*path_)};
  PutOffer(offer, request);
  Fill(request.private_data, PrivateDataOfRequest(offer));
  return request;
}

void CmId::Connect(const rdma_ucm_conn_param& offer) {
  Require(state_ == State::kRouteResolved && offer.valid);
  ib::access::Address peer = PathOf(ib::cm::Side::kActive, CmPathOf(*path_), port_->lmc());
  peer.qpn = ib::kGsiQp;
  peer.pkey_index = pkey_index();
  if (is_datagram()) {
    wire::SidrReq request{
        .pkey = path_->traits.pkey,
        .service = wire::ServiceId{ServiceIdOf(destination_.space, destination_.port)}};
    Fill(request.private_data, PrivateDataOfRequest(offer));
    connection_ = services().cm().ResolveServiceId(
        request, peer, {TimeoutOf(kResponseTimeout), kCmRetries}, host_.now());
  } else {
    request_ = RequestWith(offer);
    connection_ = services().cm().Connect(request_, peer, host_.now());
  }
  host_.Route(*port_, connection_, *this);
  state_ = State::kConnecting;
}

void CmId::Arrive(CmId& listener, fabric::Port& port, const ib::cm::Event& request,
                  const std::optional<IpHeader>& header) {
  state_ = State::kConnecting;
  is_passive_ = true;
  port_ = &port;
  connection_ = request.id;
  options = listener.options;
  CmEvent event{.uid = listener.uid, .id = number_, .event = CmEventType::kConnectRequest};
  const size_t skipped = header ? IpHeader::kSize : 0;
  if (const auto* sidr = std::get_if<wire::SidrReq>(&request.message)) {
    // The event has the form of its listener's type.
    const ByteView data = ByteView(sidr->private_data).subspan(skipped);
    listener.is_datagram() ? Give(data, event.param.ud) : Give(data, event.param.conn);
    if (const fabric::Port* far = header ? host_.PortWith(header->source) : nullptr)
      far_gid_ = far->gid();
  } else {
    request_ = std::get<wire::Req>(request.message);
    path_ = PathBack(request_);
    far_gid_ = ForFabric(path_->dgid);
    reply_ = {.starting_psn = FirstPsnOf(number_, host_.now()),
              .responder_resources = request_.initiator_depth,
              .initiator_depth = request_.responder_resources};
    event.param.conn = OfferIn(request_);
    event.param.conn.retry_count = request_.retry_count;
    Give(ByteView(request_.private_data).subspan(skipped), event.param.conn);
    host_.Route(port, connection_, *this);
  }
  source_ = header ? header->destination : Endpoint{AF_IB, port.gid(), 0, space_, pkey()};
  source_.port = listener.source_.port;
  destination_ = header ? header->source : Endpoint{AF_IB, far_gid_, 0, space_, pkey()};
  listener.Push(event);
}

void CmId::Accept(const rdma_ucm_conn_param& offer) {
  Require(state_ == State::kConnecting);
  if (is_datagram()) {
    if (offer.qkey != 0) qkey_ = offer.qkey;
    wire::SidrRep reply{.qpn = ib::Qpn{offer.qp_num & kMulticastQp}, .qkey = ib::QKey{qkey_}};
    Fill(reply.private_data, PrivateDataOf(offer));
    Require(services().cm().AnswerSidr(connection_, reply));
  } else if (is_passive_) {
    PutOffer(offer, *reply_);
    Fill(reply_->private_data, PrivateDataOf(offer));
    Require(WithConnection([&](Connection& c) { return c.Accept(*reply_, host_.now()); }));
  } else {
    Require(WithConnection([](Connection& c) { return c.Confirm({}); }));
  }
}

void CmId::Reject(ByteView private_data, uint8_t reason) {
  Require(state_ == State::kConnecting);
  if (is_datagram()) {
    wire::SidrRep reply{.status = wire::SidrStatus::kRejected};
    Fill(reply.private_data, private_data);
    Require(services().cm().AnswerSidr(connection_, reply));
    return;
  }
  wire::Rej reject{.reason =
                       reason ? wire::RejectReason{reason} : wire::RejectReason::kConsumerReject};
  Fill(reject.private_data, private_data);
  Require(WithConnection([&](Connection& c) { return c.Reject(reject, host_.now()); }));
}

void CmId::NoteTraffic() {
  Require(state_ == State::kConnecting);
  Require(WithConnection([](Connection& c) { return c.NoteTraffic(); }), EISCONN);
}

// It succeeds too if the peer has been first.
void CmId::Disconnect() {
  Require(state_ == State::kConnecting);
  WithConnection([&](Connection& c) { return c.Disconnect({}, host_.now()); });
}

void CmId::End() {
  while (!groups_.empty()) Leave(groups_.begin()->first);
  if (state_ != State::kConnecting) return;
  services().cm().AnswerSidr(connection_, {.status = wire::SidrStatus::kRejected});
  WithConnection([&](Connection& c) {
    return c.Disconnect({}, host_.now()) ||
           c.Reject({.reason = wire::RejectReason::kConsumerReject}, host_.now());
  });
}

void CmId::OnCmEvent(const ib::cm::Event& event) {
  using enum ib::cm::Event::Kind;
  CmEvent news{};
  if (const auto* reply = std::get_if<wire::Rep>(&event.message)) {
    reply_ = *reply;
    news.param.conn = OfferIn(*reply);
    Give(reply->private_data, news.param.conn);
    Raise(CmEventType::kConnectResponse, 0, news);
  } else if (const auto* reject = std::get_if<wire::Rej>(&event.message)) {
    Give(reject->private_data, news.param.conn);
    Raise(CmEventType::kRejected, Raw(reject->reason), news);
  } else if (event.kind == kSidrReplied) {
    OnSidrReply(std::get<wire::SidrRep>(event.message));
  } else if (event.kind == kEstablished) {
    Raise(CmEventType::kEstablished);
  } else if (event.kind == kUnreachable) {
    Raise(CmEventType::kUnreachable, -ETIMEDOUT);
  } else if (event.kind == kDisconnected) {
    was_disconnected_ = true;
    Raise(CmEventType::kDisconnected);
  } else if (event.kind == kClosed && was_disconnected_) {
    Raise(CmEventType::kTimeWaitExit);
  }
}

void CmId::OnSidrReply(const wire::SidrRep& reply) {
  CmEvent event{};
  event.param.ud = {
      .qp_num = Raw(reply.qpn),
      .qkey = Raw(reply.qkey),
      .ah_attr = AddressVectorTo(PathOf(ib::cm::Side::kActive, CmPathOf(*path_), port_->lmc()))};
  Give(reply.private_data, event.param.ud);
  const bool is_found = reply.status == wire::SidrStatus::kFound;
  Raise(is_found ? CmEventType::kEstablished : CmEventType::kUnreachable, Raw(reply.status), event);
}

ib_uverbs_ah_attr CmId::AddressVectorTo(const ib::access::Address& peer) const {
  ib_uverbs_ah_attr vector{.dlid = Raw(peer.lid),
                           .sl = peer.sl,
                           .src_path_bits = peer.path_bits,
                           .is_global = peer.global.has_value(),
                           .port_num = port_->number()};
  if (!peer.global) return vector;
  vector.grh = {.flow_label = peer.global->flow_label,
                .hop_limit = peer.global->hop_limit,
                .traffic_class = peer.global->traffic_class};
  PutGid(ForFabric(peer.global->gid), vector.grh.dgid);
  return vector;
}

ib_uverbs_qp_attr CmId::QpAttributesFor(uint32_t state) const {
  Require(port_ != nullptr);
  ib_uverbs_qp_attr qp{.qp_attr_mask = IBV_QP_STATE, .qp_state = state};
  if (is_datagram() || !reply_ || state == IBV_QPS_INIT) {
    Require(is_datagram() || state == IBV_QPS_INIT);
    qp.qp_attr_mask |= IBV_QP_PKEY_INDEX | IBV_QP_PORT;
    qp.qp_attr_mask |= is_datagram() ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS;
    qp.pkey_index = pkey_index();
    qp.port_num = port_->number();
    qp.qkey = qkey_;
  }
  if (!reply_) return qp;

  const ib::cm::QpAttributes settled =
      QpAttributesOf(is_passive_ ? ib::cm::Side::kPassive : ib::cm::Side::kActive, request_,
                     *reply_, port_->lmc());
  const bool is_reliable = qp_type_ == IBV_QPT_RC;
  if (state == IBV_QPS_INIT) {
    qp.qp_access_flags = IBV_ACCESS_REMOTE_WRITE;
    if (settled.responder_resources > 0)
      qp.qp_access_flags |= IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC;
  } else if (state == IBV_QPS_RTR) {
    qp.qp_attr_mask |= IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
    if (is_reliable) qp.qp_attr_mask |= IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
    qp.ah_attr = AddressVectorTo(settled.path);
    qp.path_mtu = Raw(settled.path_mtu);
    qp.dest_qp_num = Raw(settled.destination_qp);
    qp.rq_psn = Raw(settled.receive_psn);
    qp.max_dest_rd_atomic = settled.responder_resources;
  } else {
    Require(state == IBV_QPS_RTS);
    qp.qp_attr_mask |= IBV_QP_SQ_PSN;
    if (is_reliable)
      qp.qp_attr_mask |=
          IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC;
    qp.sq_psn = Raw(settled.send_psn);
    qp.timeout = options.ack_timeout.value_or(settled.local_ack_timeout);
    qp.retry_cnt = settled.retry_count;
    qp.rnr_retry = settled.rnr_retry_count;
    qp.max_rd_atomic = settled.initiator_depth;
  }
  return qp;
}

}  // namespace ibconform::bridge
