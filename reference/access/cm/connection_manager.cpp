#include "reference/access/cm/connection_manager.h"

namespace ib::cm {
namespace {

template <class Key>
Connection* Indexed(const std::map<Key, Connection*>& index, const Key& key) {
  const auto entry = index.find(key);
  return entry == index.end() ? nullptr : entry->second;
}

}  // namespace

using wire::RejectReason;

CommId ConnectionManager::Connect(const wire::Req& request, const access::Address& peer,
                                  Instant now) {
  Connection& connection = NewConnection();
  Update(&connection, [&](Connection& c) { c.Request(request, peer, now); });
  return connection.id();
}

CommId ConnectionManager::ConnectAsPeer(const wire::Req& request, const access::Address& peer,
                                        Instant now) {
  return *peers_.insert(Connect(request, peer, now)).first;
}

bool ConnectionManager::With(CommId id, const std::function<bool(Connection&)>& action) {
  bool done = false;
  if (connections_.contains(id))
    Update(&connections_.at(id), [&](Connection& c) { done = action(c); });
  return done;
}

CommId ConnectionManager::ResolveServiceId(const wire::SidrReq& request,
                                           const access::Address& peer, access::RetryPolicy retry,
                                           Instant now) {
  const CommId id = NewId();
  sidr_.Ask(id, request, peer, retry, now);
  return id;
}

bool ConnectionManager::AnswerSidr(CommId id, const wire::SidrRep& reply) {
  if (!sidr_.Answer(id, reply)) return false;
  Discharge(id);
  return true;
}

std::optional<Event> ConnectionManager::TakeEvent() {
  if (effects_.events.empty()) return std::nullopt;
  Event event = effects_.events.front();
  effects_.events.pop_front();
  return event;
}

std::vector<access::Registration> ConnectionManager::Registrations() const {
  return {{.mgmt_class = wire::MgmtClass::kComMgt,
           .class_version = wire::kCmClassVersion,
           .methods = 1U << Raw(wire::Method::kSend),
           .own_tids = true}};
}

access::Outbox ConnectionManager::OnMessage(const access::Message& message, Instant now) {
  // Most messages start with the sender's id and then ours.
  const auto ids = BodyOf<wire::Rtu>(message);
  Connection* named = Find(ids.remote_comm_id, ids.local_comm_id);
  switch (message.header().attribute) {
    case wire::Req::kAttribute:
      OnReq(message, now);
      break;
    case wire::Rep::kAttribute:
      OnRep(message, now);
      break;
    case wire::Rej::kAttribute:
      OnRej(BodyOf<wire::Rej>(message), now);
      break;
    case wire::Dreq::kAttribute:
      OnDreq(message, now);
      break;
    case wire::Mra::kAttribute:
      Update(named, [&](Connection& c) { c.OnMra(BodyOf<wire::Mra>(message), now); });
      break;
    case wire::Rtu::kAttribute:
      Update(named, [&](Connection& c) { c.OnRtu(ids); });
      break;
    case wire::Drep::kAttribute:
      Update(named, [&](Connection& c) { c.OnDrep(now); });
      break;
    case wire::Lap::kAttribute:
      Update(named, [&](Connection& c) { c.OnLap(message); });
      break;
    case wire::Apr::kAttribute:
      Update(named, [&](Connection& c) { c.OnApr(message); });
      break;
    case wire::SidrReq::kAttribute:
      OnSidrReq(message);
      break;
    case wire::SidrRep::kAttribute:
      sidr_.OnRep(message);
      break;
    default:
      break;
  }
  return TakeOutbox();
}

access::Outbox ConnectionManager::OnTimer(Instant now) {
  while (const std::optional<CommId> id = deadlines_.TakeDue(now)) {
    Update(&connections_.at(*id), [&](Connection& c) { c.OnTimer(now); });
  }
  sidr_.OnTimer(now);
  return TakeOutbox();
}

std::optional<Instant> ConnectionManager::NextDeadline() const {
  return access::Earlier(deadlines_.Next(), sidr_.NextDeadline());
}

void ConnectionManager::OnReq(const access::Message& message, Instant now) {
  const auto request = BodyOf<wire::Req>(message);
  const auto refuse = [&](RejectReason reason) {
    effects_.Send(
        AnswerTo(message, wire::Rej{.remote_comm_id = request.local_comm_id, .reason = reason}));
  };
  // The order matters. A repeated REQ names a QP that is in use too, and must not end its own
  // connection as stale.
  if (Connection* known = Indexed(by_remote_id_, {request.ca_guid, request.local_comm_id})) {
    known->OnDuplicateReq(message);
  } else if (EndIfStale(request.ca_guid, request.qpn, now)) {
    // A QP has one connection, so the peer has forgotten the old one, as after a reboot. Its next
    // try will find the QP free [cm.stale-connection].
    refuse(RejectReason::kStaleConnection);
  } else if (Connection* ours = CrossedBy(request)) {
    // Both sides make the same comparison, so exactly one of them turns passive
    // [cm.crossing-requests].
    const bool theirs_wins =
        std::pair(request.ca_guid, request.qpn) > std::pair(ca_guid_, ours->request().qpn);
    if (theirs_wins) Update(ours, [&](Connection& c) { c.OnReq(message); });
  } else if (const auto reason = ReasonToReject(request, message.peer.lid)) {
    refuse(*reason);
  } else {
    Connection& connection = NewConnection();
    Charge(connection.id(), message.peer.lid);
    Update(&connection, [&](Connection& c) { c.OnReq(message); });
  }
}

void ConnectionManager::OnRep(const access::Message& message, Instant now) {
  const auto reply = BodyOf<wire::Rep>(message);
  Update(Find(reply.remote_comm_id, reply.local_comm_id), [&](Connection& connection) {
    const bool is_first = connection.state() == Connection::State::kReqSent;
    // The peer's id already belongs to another of our connections, so this REP is not to be
    // trusted.
    if (is_first && by_remote_id_.contains({reply.ca_guid, reply.local_comm_id})) return;
    if (!is_first || !EndIfStale(reply.ca_guid, reply.qpn, now)) {
      connection.OnRep(message);
      return;
    }
    // As for a REQ: the QP that it offers is still in another connection [cm.stale-connection].
    const wire::Rej stale{.local_comm_id = reply.remote_comm_id,
                          .remote_comm_id = reply.local_comm_id,
                          .subject = wire::CmSubject::kRep,
                          .reason = RejectReason::kStaleConnection};
    effects_.Send(AnswerTo(message, stale));
    connection.OnRej(stale, now);
  });
}

void ConnectionManager::OnRej(const wire::Rej& reject, Instant now) {
  Connection* connection = Find(reject.remote_comm_id, reject.local_comm_id);
  // A peer that has had no answer does not know our id, and names its own CA instead.
  if (!connection && reject.reason == RejectReason::kTimeout) {
    connection = Indexed(
        by_remote_id_, {wire::Decode<wire::TimeoutAri>(reject.ari).ca_guid, reject.local_comm_id});
  }
  // A peer that has not yet begun to connect has no such service. Our REQ is sent again.
  if (connection && peers_.contains(connection->id()) &&
      reject.reason == RejectReason::kInvalidServiceId)
    return;
  Update(connection, [&](Connection& c) { c.OnRej(reject, now); });
}

// A connection that we have forgotten is as good as disconnected, and its peer should learn that
// [cm.unknown-dreq-answered].
void ConnectionManager::OnDreq(const access::Message& message, Instant now) {
  const auto request = BodyOf<wire::Dreq>(message);
  Connection* connection = Find(request.remote_comm_id, request.local_comm_id);
  if (!connection)
    effects_.Send(AnswerTo(message, wire::Drep{{.local_comm_id = request.remote_comm_id,
                                                .remote_comm_id = request.local_comm_id}}));
  Update(connection, [&](Connection& c) { c.OnDreq(message, now); });
}

void ConnectionManager::OnSidrReq(const access::Message& message) {
  const auto request = BodyOf<wire::SidrReq>(message);
  const bool offered = services_.contains(request.service);
  if (offered && quota_.HasRoomFor(message.peer.lid)) {
    if (const CommId id = NewId(); sidr_.OnReq(id, message)) Charge(id, message.peer.lid);
    return;
  }
  // The asker is told at once, and need not wait for its retries to run out [cm.sidr].
  effects_.Send(AnswerTo(message, wire::SidrRep{.request_id = request.request_id,
                                                .status = offered ? wire::SidrStatus::kNoQp
                                                                  : wire::SidrStatus::kUnsupported,
                                                .service = request.service}));
}

bool ConnectionManager::EndIfStale(Guid remote_ca, Qpn remote_qpn, Instant now) {
  Connection* stale = Indexed(by_remote_qpn_, {remote_ca, remote_qpn});
  Update(stale, [&](Connection& c) { c.OnStale(now); });
  return stale != nullptr;
}

Connection* ConnectionManager::CrossedBy(const wire::Req& request) {
  for (const CommId id : peers_) {
    Connection& ours = connections_.at(id);
    if (ours.request().service == request.service &&
        ours.request().primary.remote_gid == request.primary.local_gid)
      return &ours;
  }
  return nullptr;
}

std::optional<RejectReason> ConnectionManager::ReasonToReject(const wire::Req& request,
                                                              Lid caller) const {
  // A service id is to the CM what a port number is to TCP [cm.unknown-service].
  if (!services_.contains(request.service)) return RejectReason::kInvalidServiceId;
  // No QP could be set up from such a REQ, so the user is not asked [cm.invalid-request].
  using enum wire::TransportServiceType;
  if (request.transport != kRc && request.transport != kUc)
    return RejectReason::kInvalidTransportServiceType;
  if (!IsDefined(request.mtu)) return RejectReason::kInvalidPathMtu;
  if (!quota_.HasRoomFor(caller)) return RejectReason::kNoResources;
  return std::nullopt;
}

void ConnectionManager::Charge(CommId id, Lid caller) {
  callers_.emplace(id, caller);
  quota_.Take(caller);
}

void ConnectionManager::Discharge(CommId id) {
  if (const auto caller = callers_.extract(id)) quota_.GiveBack(caller.mapped());
}

CommId ConnectionManager::NewId() {
  // Zero stands for "not known" in a message.
  while (next_id_ == 0 || connections_.contains(CommId{next_id_}) ||
         callers_.contains(CommId{next_id_}))
    ++next_id_;
  return CommId{next_id_++};
}

Connection& ConnectionManager::NewConnection() {
  const CommId id = NewId();
  return connections_.try_emplace(id, id, ca_guid_, effects_).first->second;
}

Connection* ConnectionManager::Find(CommId ours, CommId theirs) {
  const auto entry = connections_.find(ours);
  if (entry == connections_.end()) return nullptr;
  const std::optional<Connection::Remote>& remote = entry->second.remote();
  // Our id may have been used again since, so the peer's must fit too, once we know it [cm.states].
  return !remote || remote->id == theirs ? &entry->second : nullptr;
}

void ConnectionManager::Update(Connection* connection,
                               const std::function<void(Connection&)>& action) {
  if (!connection) return;
  action(*connection);
  const CommId id = connection->id();
  const bool closed = connection->state() == Connection::State::kIdle;
  if (connection->state() != Connection::State::kReqSent) peers_.erase(id);

  // From now on the peer may use that id and that QP again [cm.ended-connection-forgotten].
  if (const auto& remote = connection->remote(); remote && closed) {
    by_remote_id_.erase({remote->ca_guid, remote->id});
    by_remote_qpn_.erase({remote->ca_guid, remote->qpn});
  } else if (remote) {
    by_remote_id_[{remote->ca_guid, remote->id}] = connection;
    by_remote_qpn_[{remote->ca_guid, remote->qpn}] = connection;
  }
  deadlines_.Clear(id);
  if (connection->NextDeadline()) deadlines_.Set(id, *connection->NextDeadline());
  if (!closed) return;
  connections_.erase(id);
  Discharge(id);
}

}  // namespace ib::cm
