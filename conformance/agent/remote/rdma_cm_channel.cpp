#include "conformance/agent/remote/rdma_cm_channel.h"

#include "conformance/agent/remote/cm_conversions.h"
#include "conformance/agent/remote/rdma_cm_answers.h"
#include "conformance/harness/checks.h"

namespace ibconform::remote {
namespace {

rdma_ucm_conn_param ParametersOfOffer(const rdma::Offer& offer) {
  rdma_ucm_conn_param parameters{
      .qp_num = offer.qp,
      .private_data_len = static_cast<uint8_t>(offer.private_data.size()),
      .valid = 1};
  std::copy_n(offer.private_data.begin(), parameters.private_data_len, parameters.private_data);
  return parameters;
}

uint32_t MillisecondsOf(Duration span) { return span / 1ms; }

}  // namespace

uint16_t CopyAddress(const Bytes& address, __kernel_sockaddr_storage& into) {
  std::memcpy(&into, address.data(), address.size());
  return address.size();
}

RdmaCmChannel::RdmaCmChannel(AgentLink& link, Watcher watcher)
    : watcher_(std::move(watcher)), session_(link, std::bind_front(&RdmaCmChannel::OnNews, this)) {
  Must({.kind = agent::Kind::kOpenCm});
}

agent::Message RdmaCmChannel::Must(const agent::Message& request) const {
  agent::Message reply = session_.Call(request);
  harness::Given(std::string("rdma_cm takes a call (") + std::strerror(reply.value) + ")",
                 reply.value == 0);
  return reply;
}

// The kernel drops the events of an owner whose number is zero.
uint64_t RdmaCmChannel::Enter(const Owner& owner) {
  return owners_.emplace(owners_.size() + 1, owner).first->first;
}

rdma::Id RdmaCmChannel::Create(uint16_t space, uint8_t qp_type) {
  const bool has_datagrams = space == RDMA_PS_UDP || space == RDMA_PS_IPOIB ||
                             qp_type == static_cast<uint8_t>(verbs::QpType::kUd);
  const rdma_ucm_create_id create{
      .uid = Enter({.has_datagrams = has_datagrams}), .ps = space, .qp_type = qp_type};
  const agent::Message reply =
      Must(CmRequest(RDMA_USER_CM_CMD_CREATE_ID, create, sizeof(rdma_ucm_create_id_resp),
                     offsetof(rdma_ucm_create_id, response)));
  return owners_[create.uid].id = reply.Head<rdma_ucm_create_id_resp>().id;
}

rdma::Id RdmaCmChannel::Create(rdma::PortSpace space) {
  return Create(static_cast<uint16_t>(space), 0);
}

void RdmaCmChannel::Destroy(rdma::Id id) {
  Must(CmRequest(RDMA_USER_CM_CMD_DESTROY_ID, rdma_ucm_destroy_id{.id = id},
                 sizeof(rdma_ucm_destroy_id_resp), offsetof(rdma_ucm_destroy_id, response)));
}

bool RdmaCmChannel::Set(rdma::Id id, rdma::Option option, uint8_t value) {
  const bool is_int = option == rdma::Option::kReuseAddress || option == rdma::Option::kOneFamily;
  const Bytes data = is_int ? agent::Message().Add(int{value}).body : Bytes{value};
  const rdma_ucm_set_option set{0, id, RDMA_OPTION_ID, static_cast<uint32_t>(option),
                                static_cast<uint32_t>(data.size())};
  return Try(
      CmRequest(RDMA_USER_CM_CMD_SET_OPTION, set, 0, offsetof(rdma_ucm_set_option, optval), data));
}

bool RdmaCmChannel::Bind(rdma::Id id, const rdma::Endpoint& own) {
  rdma_ucm_bind bind{.id = id};
  bind.addr_size = CopyAddress(IpSocketAddress(own.ip, own.port), bind.addr);
  return Try(CmRequest(RDMA_USER_CM_CMD_BIND, bind));
}

bool RdmaCmChannel::Listen(rdma::Id id) {
  return Try(CmRequest(RDMA_USER_CM_CMD_LISTEN, rdma_ucm_listen{.id = id}));
}

bool RdmaCmChannel::ResolveAddress(rdma::Id id, const rdma::Endpoint& peer, Duration timeout) {
  rdma_ucm_resolve_addr resolve{.id = id, .timeout_ms = MillisecondsOf(timeout)};
  resolve.dst_size = CopyAddress(IpSocketAddress(peer.ip, peer.port), resolve.dst_addr);
  return Try(CmRequest(RDMA_USER_CM_CMD_RESOLVE_ADDR, resolve));
}

bool RdmaCmChannel::ResolveRoute(rdma::Id id, Duration timeout) {
  return Try(CmRequest(RDMA_USER_CM_CMD_RESOLVE_ROUTE,
                       rdma_ucm_resolve_route{id, MillisecondsOf(timeout)}));
}

bool RdmaCmChannel::Connect(rdma::Id id, const rdma::Offer& offer) {
  const rdma_ucm_connect connect{.conn_param = ParametersOfOffer(offer),
                                 .id = id,
                                 .ece = {offer.ece.vendor, offer.ece.options}};
  return Try(CmRequest(RDMA_USER_CM_CMD_CONNECT, connect));
}

bool RdmaCmChannel::Accept(rdma::Id id, const rdma_ucm_conn_param& parameters,
                           const rdma::Ece& ece) {
  const rdma_ucm_accept accept{.uid = Enter({.id = id}),
                               .conn_param = parameters,
                               .id = id,
                               .ece = {ece.vendor, ece.options}};
  return Try(CmRequest(RDMA_USER_CM_CMD_ACCEPT, accept));
}

bool RdmaCmChannel::Accept(rdma::Id id, const rdma::Offer& offer) {
  return Accept(id, ParametersOfOffer(offer), offer.ece);
}

bool RdmaCmChannel::Establish(rdma::Id id) { return Accept(id, rdma_ucm_conn_param{}, {}); }

bool RdmaCmChannel::NotifyOfTraffic(rdma::Id id) {
  constexpr uint32_t kCommunicationEstablished = 4;  // Of enum ib_event_type.
  return Try(CmRequest(RDMA_USER_CM_CMD_NOTIFY, rdma_ucm_notify{id, kCommunicationEstablished}));
}

std::optional<rdma::Membership> RdmaCmChannel::Join(rdma::Id id, const Gid& group_ip,
                                                    bool only_sends) {
  rdma_ucm_join_mcast join{.uid = Enter({.id = id, .has_datagrams = true}), .id = id};
  join.join_flags =
      only_sends ? RDMA_MC_JOIN_FLAG_SENDONLY_FULLMEMBER : RDMA_MC_JOIN_FLAG_FULLMEMBER;
  join.addr_size = CopyAddress(IpSocketAddress(group_ip, 0), join.addr);
  const agent::Message reply =
      session_.Call(CmRequest(RDMA_USER_CM_CMD_JOIN_MCAST, join, sizeof(rdma_ucm_create_id_resp),
                              offsetof(rdma_ucm_join_mcast, response)));
  if (reply.value != 0) return std::nullopt;
  return reply.Head<rdma_ucm_create_id_resp>().id;
}

void RdmaCmChannel::Leave(rdma::Membership membership) {
  Must(CmRequest(RDMA_USER_CM_CMD_LEAVE_MCAST, rdma_ucm_destroy_id{.id = membership},
                 sizeof(rdma_ucm_destroy_id_resp), offsetof(rdma_ucm_destroy_id, response)));
}

agent::Message RdmaCmChannel::Query(rdma::Id id, uint32_t option, uint16_t size) const {
  return Must(CmRequest(RDMA_USER_CM_CMD_QUERY, rdma_ucm_query{0, id, option}, size,
                        offsetof(rdma_ucm_query, response)));
}

rdma::Route RdmaCmChannel::RouteOf(rdma::Id id) {
  using Addresses = rdma_ucm_query_addr_resp;
  const auto ips = Query(id, RDMA_USER_CM_QUERY_ADDR, sizeof(Addresses)).Head<Addresses>();
  const auto gids = Query(id, RDMA_USER_CM_QUERY_GID, sizeof(Addresses)).Head<Addresses>();
  return RouteIn(ips, gids, Query(id, RDMA_USER_CM_QUERY_PATH, kRoomForPaths).body);
}

std::optional<verbs::QpAttributes> RdmaCmChannel::AttributesFor(rdma::Id id, verbs::QpState state) {
  const agent::Message reply = session_.Call(CmRequest(
      RDMA_USER_CM_CMD_INIT_QP_ATTR, rdma_ucm_init_qp_attr{0, id, static_cast<uint32_t>(state)},
      sizeof(ib_uverbs_qp_attr), offsetof(rdma_ucm_init_qp_attr, response)));
  if (reply.value != 0) return std::nullopt;
  return AttributesIn(reply.Head<ib_uverbs_qp_attr>());
}

void RdmaCmChannel::OnNews(const agent::Message& news) {
  const auto told = news.Head<rdma_ucm_event_resp>();
  const auto owner = owners_.find(told.uid);
  if (owner != owners_.end())
    events_.push_back(EventIn(told, owner->second.id, owner->second.has_datagrams));
  watcher_(told);
}

}  // namespace ibconform::remote
