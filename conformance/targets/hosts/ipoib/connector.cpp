#include "conformance/targets/hosts/ipoib/connector.h"

#include "conformance/targets/hosts/ipoib/misuse.h"

namespace ibconform::targets::ipoib {
namespace {

namespace wire = ib::wire;
using ib::cm::Connection;
using ib::cm::Side;

ibc_cm_event InC(ib::cm::Event::Kind kind) {
  switch (kind) {
    case ib::cm::Event::Kind::kRequested:
      return IBC_CM_REQUESTED;
    case ib::cm::Event::Kind::kReplied:
      return IBC_CM_REPLIED;
    case ib::cm::Event::Kind::kEstablished:
      return IBC_CM_ESTABLISHED;
    case ib::cm::Event::Kind::kRejected:
      return IBC_CM_REJECTED;
    case ib::cm::Event::Kind::kUnreachable:
      return IBC_CM_UNREACHABLE;
    case ib::cm::Event::Kind::kDisconnected:
      return IBC_CM_DISCONNECTED;
    case ib::cm::Event::Kind::kClosed:
      return IBC_CM_CLOSED;
    case ib::cm::Event::Kind::kSidrRequested:
    case ib::cm::Event::Kind::kSidrReplied:
    case ib::cm::Event::Kind::kPathOffered:
    case ib::cm::Event::Kind::kPathAnswered:
    case ib::cm::Event::Kind::kPathUnanswered:
      break;
  }
  throw std::logic_error("a plug-in hears nothing of SIDR or alternate paths");
}

struct BodyBytes {
  Bytes operator()(std::monostate /*none*/) const { return Bytes(IBC_CM_MESSAGE_SIZE); }
  Bytes operator()(const auto& body) const { return wire::Encode(body); }
};

}  // namespace

bool Connector::Listen(ib::cm::ServiceId service) {
  return clients_.Listen(service, std::bind_front(&Connector::OnEvent, this));
}

ib::cm::CommId Connector::Connect(const wire::Req& request) {
  ib::access::Address peer = PathOf(Side::kActive, request.primary, queues_.port().info().lmc);
  peer.qpn = ib::kGsiQp;
  peer.pkey_index = queues_.IndexOf(request.pkey);
  return clients_.Connect(request, peer, std::bind_front(&Connector::OnEvent, this));
}

bool Connector::Send(ib::cm::CommId id, ibc_cm_message kind, ByteView message) {
  const Instant now = scheduler_.now();
  return clients_.cm().With(id, [&](Connection& connection) {
    switch (kind) {
      case IBC_REP:
        return Accept(connection, wire::Decode<wire::Rep>(message));
      case IBC_RTU:
        return Confirm(connection, wire::Decode<wire::Rtu>(message));
      case IBC_REJ:
        return connection.Reject(wire::Decode<wire::Rej>(message), now);
      case IBC_DREQ:
        return connection.Disconnect(wire::Decode<wire::Dreq>(message), now);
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
    unconfirmed_[event.id] = std::get<wire::Rep>(event.message);
  std::erase_if(awaiting_rtu_, [&](const auto& entry) { return entry.second == event.id; });
  tell_(ib::Raw(event.id), InC(event.kind), std::visit(BodyBytes(), event.message));
}

bool Connector::Accept(Connection& connection, const wire::Rep& reply) {
  if (connection.state() != Connection::State::kReqRcvd) return false;
  MakeReady(Side::kPassive, connection.request(), reply);
  awaiting_rtu_[reply.qpn] = connection.id();
  return connection.Accept(reply, scheduler_.now());
}

bool Connector::Confirm(Connection& connection, const wire::Rtu& ready) {
  const auto reply = unconfirmed_.extract(connection.id());
  if (!reply || connection.state() != Connection::State::kRepRcvd) return false;
  MakeReady(Side::kActive, connection.request(), reply.mapped());
  return connection.Confirm(ready);
}

void Connector::MakeReady(Side side, const wire::Req& request, const wire::Rep& reply) {
  using ib::mthca::QpAttributes;
  using ib::mthca::QpState;
  constexpr uint8_t kRnrTimer = 12;  // 0.64 ms. No message of the CM has it.
  const ib::mthca::Port& port = queues_.port();
  const ib::mthca::Limits& limits = queues_.limits();
  const ib::cm::QpAttributes agreed = QpAttributesOf(side, request, reply, port.info().lmc);
  const ib::access::Address& path = agreed.path;
  const QpAttributes init{.state = QpState::kInit,
                          .access = ib::mthca::Access{},
                          .pkey_index = queues_.IndexOf(agreed.pkey),
                          .port = port.number()};
  QpAttributes rtr{
      .state = QpState::kRtr,
      .path = ib::mthca::AddressVector{port.number(), path.lid, path.sl, path.path_bits,
                                       path.global, agreed.static_rate},
      .path_mtu = agreed.path_mtu,
      .receive_psn = agreed.receive_psn,
      .destination_qp = agreed.destination_qp};
  QpAttributes rts{.state = QpState::kRts, .send_psn = agreed.send_psn};
  if (request.transport == wire::TransportServiceType::kRc) {
    rtr.min_rnr_timer = kRnrTimer;
    rtr.responder_resources =
        std::min<uint32_t>(agreed.responder_resources, limits.responder_resources);
    rts.timeout = agreed.local_ack_timeout;
    rts.retry_count = agreed.retry_count;
    rts.rnr_retry = agreed.rnr_retry_count;
    rts.initiator_depth = std::min<uint32_t>(agreed.initiator_depth, limits.initiator_depth);
  }
  queues_.Connect(agreed.qp, std::array{init, rtr, rts});
}

}  // namespace ibconform::targets::ipoib
