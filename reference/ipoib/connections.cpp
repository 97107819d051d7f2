#include "reference/ipoib/connections.h"

#include <algorithm>
#include <ranges>

#include "reference/access/deadlines.h"

namespace ib::ipoib {
namespace {

using wire::RejectReason;
using wire::TransportServiceType;

// What IPv6 needs of a link. With a peer that takes less, datagrams are the better way
// [ipoib.connected-minimum-mtu].
constexpr size_t kLeastReceiveMtu = 1280 + IpoibHeader::kSize;

}  // namespace

Connections::Connections(Services& services, const Link& link, Transmitter& transmitter,
                         std::optional<size_t> mtu)
    : services_(services), link_(link), transmitter_(transmitter) {
  if (!mtu) return;
  private_data_ = {link.qp(), static_cast<uint32_t>(*mtu + IpoibHeader::kSize)};
  has_uc_ = services.device().has_uc;
  // Peers call under one of two service ids, and we answer both [ipoib.service-id-of-ofed].
  for (const Dialect dialect : {Dialect::kRfc, Dialect::kLinux})
    services.Listen(ServiceIdOf(dialect, link.qp()));
}

Connections::~Connections() {
  CloseAll();
  for (const auto& [id, connection] : connections_) services_.DestroyQp(connection.qp);
}

Connections::Connection* Connections::Find(auto condition) {
  for (auto& [id, connection] : std::views::reverse(connections_)) {
    if (condition(connection)) return &connection;
  }
  return nullptr;
}

std::optional<TransportServiceType> Connections::ModeFor(const LinkAddress& peer) const {
  if (!private_data_) return std::nullopt;
  if (peer.takes_rc) return TransportServiceType::kRc;
  if (peer.takes_uc && has_uc_) return TransportServiceType::kUc;
  return std::nullopt;
}

// A peer that calls again may have forgotten the older connection, so the newest is the best
// [ipoib.connection-reused].
std::optional<Route> Connections::Use(const Endpoint& peer, Instant now) {
  Connection* open = Find([&](const Connection& c) {
    return c.peer == peer && c.state == State::kEstablished && c.peer_receives;
  });
  if (!open) return std::nullopt;
  // On UC a send succeeds though the peer has forgotten the connection. So only what comes back
  // keeps one open, or we might send into the void for ever.
  if (open->is_reliable) open->last_use = now;
  return Route{.qp = open->qp, .mtu = open->mtu};
}

bool Connections::Expect(const Endpoint& peer, TransportServiceType mode,
                         const wire::PathRecord& path, Instant now) {
  const auto is_coming = [&](const Connection& c) {
    return c.peer == peer && c.is_connecting() && c.peer_receives;
  };
  // One call at a time is enough. A peer that has just refused gets datagrams for a while, and is
  // then called again [ipoib.reconnects].
  return Find(is_coming) ||
         (!fallback_until_.contains(peer) && Connect(peer, {.path = path, .mode = mode}, now));
}

std::optional<Endpoint> Connections::OnEvent(const cm::Event& event, Instant now) {
  using Kind = cm::Event::Kind;
  if (event.kind == Kind::kRequested)
    return OnReq(event.id, std::get<wire::Req>(event.message), now);
  // The CM names a connection only by its id [ipoib.connections-recorded].
  const auto entry = connections_.find(event.id);
  if (entry == connections_.end()) return std::nullopt;
  Connection& connection = entry->second;
  const Connection before = connection;

  if (event.kind == Kind::kClosed) {
    // No packet of it can be on its way any more, so its QP and its place are free
    // [ipoib.ended-connections-freed].
    Stop(connection);
    services_.DestroyQp(connection.qp);
    quota_.GiveBack(connection.peer.gid);
    connections_.erase(entry);
  } else if (connection.state == State::kClosing) {
    return std::nullopt;
  } else if (event.kind == Kind::kReplied) {
    OnRep(connection, std::get<wire::Rep>(event.message), now);
  } else if (event.kind == Kind::kEstablished) {
    connection.state = State::kEstablished;
  } else {
    Stop(connection);
    const auto* reject = std::get_if<wire::Rej>(&event.message);
    if (before.state == State::kReqSent)
      OnRefused(before, reject ? std::optional(reject->reason) : std::nullopt, now);
  }
  return before.peer;
}

std::optional<Endpoint> Connections::OnMessage(Qpn qp, Instant now) {
  Connection* connection = Find([&](const Connection& c) { return c.qp == qp; });
  if (!connection) return std::nullopt;
  connection->last_use = now;
  return connection->peer;
}

void Connections::OnFailure(Qpn qp) {
  if (Connection* failed = Find([&](const Connection& c) { return c.qp == qp; })) Close(*failed);
}

void Connections::CloseAll() {
  for (auto& [id, connection] : connections_) Close(connection);
  fallback_until_.clear();
}

void Connections::CloseAllWith(const Endpoint& peer) {
  for (auto& [id, connection] : connections_) {
    if (connection.peer == peer) Close(connection);
  }
  fallback_until_.erase(peer);
}

void Connections::OnTimer(Instant now) {
  for (auto& [id, connection] : connections_) {
    // Both sending and receiving count as use [ipoib.busy-connection-stays].
    if (connection.state == State::kEstablished && connection.last_use + kIdleTime <= now)
      Close(connection);
  }
  std::erase_if(fallback_until_, [&](const auto& entry) { return entry.second <= now; });
}

std::optional<Instant> Connections::NextDeadline() const {
  std::optional<Instant> next;
  for (const auto& [id, connection] : connections_) {
    if (connection.state == State::kEstablished)
      next = access::Earlier(next, connection.last_use + kIdleTime);
  }
  for (const auto& [peer, until] : fallback_until_) next = access::Earlier(next, until);
  return next;
}

bool Connections::Connect(const Endpoint& peer, const Attempt& attempt, Instant now) {
  const auto qp =
      quota_.HasRoomFor(peer.gid) ? services_.CreateConnectedQp(attempt.mode) : std::nullopt;
  if (!qp) return false;
  // From the clock, so that packets of an earlier connection on this QP do not fit.
  const Psn psn{static_cast<uint32_t>(now.time_since_epoch().count()) & 0xFF'FFFF};
  const cm::ServiceId service = ServiceIdOf(attempt.dialect, peer.qpn);
  const std::optional<cm::CommId> id = services_.Connect(
      With(*private_data_, ReqFor(attempt.path, service, attempt.mode, *qp, psn)));
  if (!id) {
    services_.DestroyQp(*qp);
    return false;
  }
  Connection& connection = Keep({*id, *qp, peer, State::kReqSent, now});
  connection.is_reliable = attempt.mode == TransportServiceType::kRc;
  connection.attempt = attempt;
  return true;
}

// A port can make up any number of interfaces, so it is the port that has a share.
Connections::Connection& Connections::Keep(const Connection& connection) {
  quota_.Take(connection.peer.gid);
  return connections_.emplace(connection.id, connection).first->second;
}

std::optional<Endpoint> Connections::OnReq(cm::CommId id, const wire::Req& request, Instant now) {
  const auto private_data = wire::Decode<PrivateData>(request.private_data);
  const Endpoint peer{private_data.datagram_qp, request.primary.local_gid};
  const std::optional<RejectReason> reason = ReasonToReject(request, peer);
  const std::optional<Qpn> qp =
      reason ? std::nullopt : services_.CreateConnectedQp(request.transport);
  if (!qp) {
    Refuse(id, reason.value_or(RejectReason::kNoResources));
    return std::nullopt;
  }
  // Linux makes one connection each way, and does not expect to receive on its own.
  const bool peer_receives =
      DialectOf(request.service) == Dialect::kRfc && private_data.receive_mtu >= kLeastReceiveMtu;
  Connection& connection =
      Keep({id, *qp, peer, State::kRepSent, now, MtuWith(private_data), peer_receives});
  connection.is_reliable = request.transport == TransportServiceType::kRc;
  if (!services_.Accept(id, With(*private_data_, RepFor(request, *qp)))) Close(connection);
  return peer;
}

std::optional<RejectReason> Connections::ReasonToReject(const wire::Req& request,
                                                        const Endpoint& peer) {
  // We take each mode that our address announces [ipoib.accepts-uc].
  const bool is_our_uc = request.transport == TransportServiceType::kUc && has_uc_;
  if (request.transport != TransportServiceType::kRc && !is_our_uc)
    return RejectReason::kInvalidTransportServiceType;
  if (request.mtu > services_.port().mtu) return RejectReason::kInvalidPathMtu;
  if (!link_.is_up() || !SamePartition(request.pkey, link_.partition()))
    return RejectReason::kConsumerReject;
  // Of two calls that cross, that of the greater address goes through (RFC 4755, 3.3)
  // [ipoib.crossing-requests].
  const bool crosses_ours =
      Find([&](const Connection& c) { return c.peer == peer && c.state == State::kReqSent; });
  if (crosses_ours && Endpoint{link_.qp(), services_.port().gid} > peer)
    return RejectReason::kConsumerReject;
  if (!quota_.HasRoomFor(peer.gid)) return RejectReason::kNoResources;
  return std::nullopt;
}

void Connections::OnRep(Connection& connection, const wire::Rep& reply, Instant now) {
  const auto private_data = wire::Decode<PrivateData>(reply.private_data);
  if (private_data.receive_mtu >= kLeastReceiveMtu &&
      services_.Confirm(connection.id, With(*private_data_, wire::Rtu{}))) {
    connection.state = State::kEstablished;
    connection.mtu = MtuWith(private_data);
    return;
  }
  Close(connection);
  fallback_until_[connection.peer] = now + kFallbackTime;
}

// With no reason, the peer has not answered.
void Connections::OnRefused(const Connection& call, std::optional<RejectReason> reason,
                            Instant now) {
  // If our call has lost a crossing, the peer follows the RFC, whichever dialect its own call had.
  Connection* theirs = Find([&](const Connection& c) {
    return c.peer == call.peer && c.id > call.id && c.state != State::kClosing;
  });
  if (theirs && reason == RejectReason::kConsumerReject)
    theirs->peer_receives = theirs->mtu + IpoibHeader::kSize >= kLeastReceiveMtu;
  if (theirs && theirs->peer_receives) return;

  Attempt next = call.attempt;
  bool again = false;
  // The peer may be Linux, which knows only its own service id [ipoib.service-id-of-ofed].
  if (reason == RejectReason::kInvalidServiceId)
    again = std::exchange(next.dialect, Dialect::kLinux) != Dialect::kLinux;
  // The peer knew our QP from before a reboot. In refusing, it has dropped that connection.
  if (reason == RejectReason::kStaleConnection) again = !std::exchange(next.follows_stale, true);
  if (!again || !Connect(call.peer, next, now)) fallback_until_[call.peer] = now + kFallbackTime;
}

void Connections::Close(Connection& connection) {
  if (connection.state == State::kEstablished) services_.Disconnect(connection.id);
  if (connection.is_connecting()) Refuse(connection.id, RejectReason::kConsumerReject);
  Stop(connection);
}

// Its sends complete as failures, which gives their slots and frames back.
void Connections::Stop(Connection& connection) {
  if (std::exchange(connection.state, State::kClosing) == State::kClosing) return;
  transmitter_.Forget(connection.qp);
  services_.FlushQp(connection.qp);
}

void Connections::Refuse(cm::CommId id, RejectReason reason) {
  services_.Reject(id, With(*private_data_, wire::Rej{.reason = reason}));
}

// The smaller of the two counts, both ways (RFC 4755, 5.1) [ipoib.peers-mtu].
size_t Connections::MtuWith(const PrivateData& peer) const {
  return std::clamp<size_t>(peer.receive_mtu, IpoibHeader::kSize, private_data_->receive_mtu) -
         IpoibHeader::kSize;
}

}  // namespace ib::ipoib
