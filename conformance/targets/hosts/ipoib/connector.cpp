#include "conformance/targets/hosts/ipoib/connector.h"

#include "conformance/targets/hosts/ipoib/misuse.h"

namespace ibconform::targets::ipoib {
namespace {

namespace wire = ib::wire;
using ib::cm::Connection;

struct BodyBytes {
  Bytes operator()(std::monostate /*none*/) const { return Bytes(IBC_CM_MESSAGE_SIZE); }
  Bytes operator()(const auto& body) const { return wire::Encode(body); }
};

}  // namespace

bool Connector::Listen(ib::cm::ServiceId service) {
  return clients_.Listen(service, std::bind_front(&Connector::OnEvent, this));
}

ib::cm::CommId Connector::Connect(const wire::ConnectRequest& request) {
  const ib::mthca::AddressVector path = PathOf(request.primary, /*active=*/true);
  const ib::access::Address peer{.lid = path.lid,
                                 .qpn = ib::kGsiQp,
                                 .sl = path.sl,
                                 .path_bits = path.path_bits,
                                 .pkey_index = queues_.IndexOf(request.pkey),
                                 .global = path.global};
  return clients_.Connect(request, peer, std::bind_front(&Connector::OnEvent, this));
}

bool Connector::Send(ib::cm::CommId id, ibc_cm_message kind, ByteView message) {
  const Instant now = scheduler_.now();
  return clients_.cm().With(id, [&](Connection& connection) {
    switch (kind) {
      case IBC_REP:
        return Accept(connection, wire::Decode<wire::ConnectReply>(message));
      case IBC_RTU:
        return Confirm(connection, wire::Decode<wire::ReadyToUse>(message));
      case IBC_REJ:
        return connection.Reject(wire::Decode<wire::ConnectReject>(message), now);
      case IBC_DREQ:
        return connection.Disconnect(wire::Decode<wire::DisconnectRequest>(message), now);
    }
    throw Misuse("cm_send has no message of that kind");
  });
}

void Connector::NoteTraffic(ib::Qpn qp) {
  if (const auto awaiting = awaiting_rtu_.extract(qp))
    clients_.cm().With(awaiting.mapped(), &Connection::NoteTraffic);
}

void Connector::OnEvent(const ib::cm::Event& event) {
  unconfirmed_.erase(event.id);
  if (event.kind == ib::cm::Event::Kind::kReplied)
    unconfirmed_[event.id] = std::get<wire::ConnectReply>(event.message);
  std::erase_if(awaiting_rtu_, [&](const auto& entry) { return entry.second == event.id; });
  tell_(ib::Raw(event.id), static_cast<ibc_cm_event>(event.kind),
        std::visit(BodyBytes(), event.message));
}

bool Connector::Accept(Connection& connection, const wire::ConnectReply& reply) {
  if (connection.state() != Connection::State::kRequestReceived) return false;
  MakeReady(connection.request(), reply, /*active=*/false);
  awaiting_rtu_[reply.qpn] = connection.id();
  return connection.Accept(reply, scheduler_.now());
}

bool Connector::Confirm(Connection& connection, const wire::ReadyToUse& ready) {
  const auto reply = unconfirmed_.extract(connection.id());
  if (!reply || connection.state() != Connection::State::kReplyReceived) return false;
  MakeReady(connection.request(), reply.mapped(), /*active=*/true);
  return connection.Confirm(ready);
}

// Each message has the PSN that its sender expects, and the RNR retries that its receiver makes.
void Connector::MakeReady(const wire::ConnectRequest& request, const wire::ConnectReply& reply,
                          bool active) {
  using ib::mthca::QpAttributes;
  using ib::mthca::QpState;
  constexpr uint8_t kRnrTimer = 12;  // 0.64 ms.
  const std::array steps{
      QpAttributes{.state = QpState::kInit,
                   .access = ib::mthca::Access{},
                   .pkey_index = queues_.IndexOf(request.pkey),
                   .port = queues_.port().number()},
      QpAttributes{.state = QpState::kRtr,
                   .path = PathOf(request.primary, active),
                   .path_mtu = request.mtu,
                   .receive_psn = active ? request.starting_psn : reply.starting_psn,
                   .min_rnr_timer = kRnrTimer,
                   .responder_resources = 0,
                   .destination_qp = active ? reply.qpn : request.qpn},
      QpAttributes{.state = QpState::kRts,
                   .timeout = request.primary.ack_timeout,
                   .retry_count = request.retry_count,
                   .rnr_retry = active ? reply.rnr_retry_count : request.rnr_retry_count,
                   .initiator_depth = 0,
                   .send_psn = active ? reply.starting_psn : request.starting_psn}};
  queues_.Connect(active ? request.qpn : reply.qpn, steps);
}

// A REQ's path is as the active side sees it.
ib::mthca::AddressVector Connector::PathOf(const wire::CmPath& path, bool active) const {
  const ib::mthca::Port& port = queues_.port();
  const unsigned own_lid = ib::Raw(active ? path.local_lid : path.remote_lid);
  ib::mthca::AddressVector vector{
      .port = port.number(),
      .lid = active ? path.remote_lid : path.local_lid,
      .sl = path.sl,
      .path_bits = static_cast<uint8_t>(own_lid % (1U << port.info().lmc))};
  if (path.hop_limit > 1) {
    vector.global = {.gid = active ? path.remote_gid : path.local_gid,
                     .traffic_class = path.traffic_class,
                     .flow_label = path.flow_label,
                     .hop_limit = path.hop_limit};
  }
  return vector;
}

}  // namespace ibconform::targets::ipoib
