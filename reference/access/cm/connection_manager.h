// The connection manager of one port (IBA vol. 1, chapter 12). It finds the connection that a
// message is about; what the message means there is in connection.h.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <utility>

#include "reference/access/cm/connection.h"
#include "reference/access/cm/sidr.h"
#include "reference/access/quota.h"

namespace ib::cm {

// After each call, its host sends TakeOutbox() and its user reads TakeEvent().
class ConnectionManager : public access::Service {
 public:
  // The connections and lookups that peers have begun, shared out by LID as access::Quota does. A
  // REQ past its sender's share gets a REJ for lack of resources.
  static constexpr size_t kMaxConnections = 16384;

  // Ids count up from `first_id`, which should differ from one boot to the next: a peer that still
  // knows an id would take a new REQ with it for a duplicate.
  ConnectionManager(Guid ca_guid, uint32_t first_id) : ca_guid_(ca_guid), next_id_(first_id) {}

  // Returns false if somebody already listens.
  bool Listen(ServiceId service) { return services_.insert(service).second; }

  // The manager fills in ids and the CA's GUID, here and in all that the user gives it.
  CommId Connect(const wire::Req& request, const access::Address& peer, Instant now);
  // For two peers that may both connect. If their REQs cross, the one with the higher CA GUID stays
  // active, and the other's connection gets kRequested.
  CommId ConnectAsPeer(const wire::Req& request, const access::Address& peer, Instant now);
  // Calls one of Connection's functions for the user. Returns false if there is no such connection.
  bool With(CommId id, const std::function<bool(Connection&)>& action);

  CommId ResolveServiceId(const wire::SidrReq& request, const access::Address& peer,
                          access::RetryPolicy retry, Instant now);
  bool AnswerSidr(CommId id, const wire::SidrRep& reply);

  std::optional<Event> TakeEvent();
  [[nodiscard]] access::Outbox TakeOutbox() { return std::exchange(effects_.outbox, {}); }

  std::vector<access::Registration> Registrations() const override;
  access::Outbox Start(Instant /*now*/) override { return {}; }
  access::Outbox OnMessage(const access::Message& message, Instant now) override;
  access::Outbox OnNoResponse(const access::Message& /*request*/, Instant /*now*/) override {
    return {};
  }
  access::Outbox OnTimer(Instant now) override;
  std::optional<Instant> NextDeadline() const override;

 private:
  void OnReq(const access::Message& message, Instant now);
  void OnRep(const access::Message& message, Instant now);
  void OnRej(const wire::Rej& reject, Instant now);
  void OnDreq(const access::Message& message, Instant now);
  void OnSidrReq(const access::Message& message);
  // Ends the connection that already has this remote QP, if there is one.
  bool EndIfStale(Guid remote_ca, Qpn remote_qpn, Instant now);
  Connection* CrossedBy(const wire::Req& request);
  std::optional<wire::RejectReason> ReasonToReject(const wire::Req& request, Lid caller) const;
  void Charge(CommId id, Lid caller);
  void Discharge(CommId id);

  CommId NewId();
  Connection& NewConnection();
  // By the ids in a message from the peer.
  Connection* Find(CommId ours, CommId theirs);
  // Runs `action`, and then brings the indexes and deadlines up to date.
  void Update(Connection* connection, const std::function<void(Connection&)>& action);

  Guid ca_guid_;
  uint32_t next_id_;
  Effects effects_;
  std::set<ServiceId> services_;
  std::map<CommId, Connection> connections_;
  std::map<std::pair<Guid, CommId>, Connection*> by_remote_id_;
  std::map<std::pair<Guid, Qpn>, Connection*> by_remote_qpn_;
  std::set<CommId> peers_;  // Those of ConnectAsPeer that have had no answer.
  access::Deadlines<CommId> deadlines_;
  access::Quota<Lid> quota_{kMaxConnections};
  std::map<CommId, Lid> callers_;  // Of all that counts against the quota.
  Sidr sidr_{effects_};
};

}  // namespace ib::cm
