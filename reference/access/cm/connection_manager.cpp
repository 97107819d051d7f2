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

CommId ConnectionManager::Connect(const wire::ConnectRequest& request, const access::Address& peer,
                                  Instant now) {
  Connection& connection = NewConnection();
  Update(&connection, [&](Connection& c) { c.Request(request, peer, now); });
  return connection.id();
}

CommId ConnectionManager::ConnectAsPeer(const wire::ConnectRequest& request,
                                        const access::Address& peer, Instant now) {
  return *peers_.insert(Connect(request, peer, now)).first;
}

bool ConnectionManager::With(CommId id, const std::function<bool(Connection&)>& action) {
  bool done = false;
  if (connections_.contains(id))
    Update(&connections_.at(id), [&](Connection& c) { done = action(c); });
  return done;
}

CommId ConnectionManager::LookUp(const wire::SidrRequest& request, const access::Address& peer,
                                 access::RetryPolicy retry, Instant now) {
  const CommId id = NewId();
  lookups_.Ask(id, request, peer, retry, now);
  return id;
}

std::optional<Event> ConnectionManager::TakeEvent() {
  if (effects_.events.empty()) return std::nullopt;
  Event event = effects_.events.front();
  effects_.events.pop_front();
  return event;
}

std::vector<access::Registration> ConnectionManager::Registrations() const {
  return {{.mad_class = wire::MadClass::kCommunication,
           .class_version = wire::kCmClassVersion,
           .methods = 1U << Raw(wire::Method::kSend),
           .own_tids = true}};
}

access::Outbox ConnectionManager::OnMessage(const access::Message& message, Instant now) {
  // Most messages start with the sender's id and then ours.
  const auto ids = BodyOf<wire::ReadyToUse>(message);
  Connection* named = Find(ids.remote_id, ids.local_id);
  switch (message.header().attribute) {
    case wire::ConnectRequest::kAttribute:
      OnRequest(message, now);
      break;
    case wire::ConnectReply::kAttribute:
      OnReply(message, now);
      break;
    case wire::ConnectReject::kAttribute:
      OnReject(BodyOf<wire::ConnectReject>(message), now);
      break;
    case wire::DisconnectRequest::kAttribute:
      OnDisconnectRequest(message, now);
      break;
    case wire::ReceiptAck::kAttribute:
      Update(named, [&](Connection& c) { c.OnReceiptAck(BodyOf<wire::ReceiptAck>(message), now); });
      break;
    case wire::ReadyToUse::kAttribute:
      Update(named, [&](Connection& c) { c.OnReady(ids); });
      break;
    case wire::DisconnectReply::kAttribute:
      Update(named, [&](Connection& c) { c.OnDisconnectReply(now); });
      break;
    case wire::SidrRequest::kAttribute:
      OnLookup(message);
      break;
    case wire::SidrReply::kAttribute:
      lookups_.OnReply(message);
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
  lookups_.OnTimer(now);
  return TakeOutbox();
}

std::optional<Instant> ConnectionManager::NextDeadline() const {
  return access::Earlier(deadlines_.Next(), lookups_.NextDeadline());
}

void ConnectionManager::OnRequest(const access::Message& message, Instant now) {
  const auto request = BodyOf<wire::ConnectRequest>(message);
  const auto refuse = [&](RejectReason reason) {
    effects_.Send(
        AnswerTo(message, wire::ConnectReject{.remote_id = request.local_id, .reason = reason}));
  };
  if (Connection* known = Indexed(by_remote_id_, {request.ca_guid, request.local_id})) {
    known->OnRepeatedRequest(message);
  } else if (EndIfStale(request.ca_guid, request.qpn, now)) {
    refuse(RejectReason::kStaleConnection);
  } else if (Connection* ours = CrossedBy(request)) {
    const bool theirs_wins =
        std::pair(request.ca_guid, request.qpn) > std::pair(ca_guid_, ours->request().qpn);
    if (theirs_wins) Update(ours, [&](Connection& c) { c.OnRequest(message); });
  } else if (const std::optional<RejectReason> objection = ObjectionTo(request)) {
    refuse(*objection);
  } else {
    Update(&NewConnection(), [&](Connection& c) { c.OnRequest(message); });
  }
}

void ConnectionManager::OnReply(const access::Message& message, Instant now) {
  const auto reply = BodyOf<wire::ConnectReply>(message);
  Update(Find(reply.remote_id, reply.local_id), [&](Connection& connection) {
    const bool is_first = connection.state() == Connection::State::kRequestSent;
    if (is_first && by_remote_id_.contains({reply.ca_guid, reply.local_id})) return;
    if (!is_first || !EndIfStale(reply.ca_guid, reply.qpn, now)) {
      connection.OnReply(message);
      return;
    }
    const wire::ConnectReject stale{.local_id = reply.remote_id,
                                    .remote_id = reply.local_id,
                                    .subject = wire::CmSubject::kReply,
                                    .reason = RejectReason::kStaleConnection};
    effects_.Send(AnswerTo(message, stale));
    connection.OnReject(stale, now);
  });
}

void ConnectionManager::OnReject(const wire::ConnectReject& reject, Instant now) {
  Connection* connection = Find(reject.remote_id, reject.local_id);
  if (!connection && reject.reason == RejectReason::kTimeout) {
    connection = Indexed(by_remote_id_,
                         {wire::Decode<wire::TimeoutInfo>(reject.info).ca_guid, reject.local_id});
  }
  // A peer that has not yet begun to connect has no such service. Our REQ is sent again.
  if (connection && peers_.contains(connection->id()) &&
      reject.reason == RejectReason::kInvalidServiceId)
    return;
  Update(connection, [&](Connection& c) { c.OnReject(reject, now); });
}

// A connection that we have forgotten is as good as disconnected, and its peer should learn that.
void ConnectionManager::OnDisconnectRequest(const access::Message& message, Instant now) {
  const auto request = BodyOf<wire::DisconnectRequest>(message);
  Connection* connection = Find(request.remote_id, request.local_id);
  if (!connection)
    effects_.Send(AnswerTo(message, wire::DisconnectReply{{.local_id = request.remote_id,
                                                           .remote_id = request.local_id}}));
  Update(connection, [&](Connection& c) { c.OnDisconnectRequest(message, now); });
}

void ConnectionManager::OnLookup(const access::Message& message) {
  const auto request = BodyOf<wire::SidrRequest>(message);
  const bool offered = services_.contains(request.service);
  if (offered && connections_.size() + lookups_.size() < kMaxConnections) {
    lookups_.OnRequest(NewId(), message);
    return;
  }
  effects_.Send(AnswerTo(
      message,
      wire::SidrReply{.request_id = request.request_id,
                      .status = offered ? wire::SidrStatus::kNoQp : wire::SidrStatus::kUnsupported,
                      .service = request.service}));
}

bool ConnectionManager::EndIfStale(Guid remote_ca, Qpn remote_qpn, Instant now) {
  Connection* stale = Indexed(by_remote_qpn_, {remote_ca, remote_qpn});
  Update(stale, [&](Connection& c) { c.OnStale(now); });
  return stale != nullptr;
}

Connection* ConnectionManager::CrossedBy(const wire::ConnectRequest& request) {
  for (const CommId id : peers_) {
    Connection& ours = connections_.at(id);
    if (ours.request().service == request.service &&
        ours.request().primary.remote_gid == request.primary.local_gid)
      return &ours;
  }
  return nullptr;
}

std::optional<RejectReason> ConnectionManager::ObjectionTo(
    const wire::ConnectRequest& request) const {
  if (!services_.contains(request.service)) return RejectReason::kInvalidServiceId;
  if (request.transport > wire::CmTransport::kUnreliable) return RejectReason::kInvalidTransport;
  if (!IsDefined(request.mtu)) return RejectReason::kInvalidMtu;
  if (connections_.size() + lookups_.size() >= kMaxConnections) return RejectReason::kNoResources;
  return std::nullopt;
}

CommId ConnectionManager::NewId() {
  while (next_id_ == 0 || connections_.contains(CommId{next_id_})) ++next_id_;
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
  return !remote || remote->id == theirs ? &entry->second : nullptr;
}

void ConnectionManager::Update(Connection* connection,
                               const std::function<void(Connection&)>& action) {
  if (!connection) return;
  action(*connection);
  const CommId id = connection->id();
  const bool closed = connection->state() == Connection::State::kClosed;
  if (connection->state() != Connection::State::kRequestSent) peers_.erase(id);

  if (const auto& remote = connection->remote(); remote && closed) {
    by_remote_id_.erase({remote->ca_guid, remote->id});
    by_remote_qpn_.erase({remote->ca_guid, remote->qpn});
  } else if (remote) {
    by_remote_id_[{remote->ca_guid, remote->id}] = connection;
    by_remote_qpn_[{remote->ca_guid, remote->qpn}] = connection;
  }
  deadlines_.Clear(id);
  if (connection->NextDeadline()) deadlines_.Set(id, *connection->NextDeadline());
  if (closed) connections_.erase(id);
}

}  // namespace ib::cm
