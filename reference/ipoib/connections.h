// Connected mode (RFC 4755): the connections of one interface.
//
//   active:    REQ Sent -- REP --> Established --> Closing --> gone
//   passive:   REP Sent -- RTU --> Established
//
// A connection lets the adapter cut a large IP packet up, so the MTU can be 65,520 bytes and not
// one packet's. A reliable one (RC) also repeats what is lost. An unreliable one (UC) drops the
// whole IP packet, and serves only peers that have no RC. Any state leads to Closing on a REJ, a
// DREQ, a failed send or Close.
//
// Invariant: a connection keeps its QP until the CM has let its time-wait pass.
#pragma once

#include <map>

#include "reference/access/quota.h"
#include "reference/ipoib/handshake.h"
#include "reference/ipoib/link.h"

namespace ib::ipoib {

class Connections {
 public:
  // They are shared out among the peers' ports, as access::Quota does. Past its share, a caller
  // gets a REJ for lack of resources, and we send it datagrams.
  static constexpr size_t kCapacity = 512;
  // A connection that has carried nothing for so long is closed.
  static constexpr Duration kIdleTime = std::chrono::minutes(5);
  // A peer that we could not connect to gets datagrams for so long.
  static constexpr Duration kFallbackTime = std::chrono::seconds(10);

  // `mtu` is the largest IP packet that we take. With none, there are no connections.
  Connections(Services& services, const Link& link, Transmitter& transmitter,
              std::optional<size_t> mtu);
  ~Connections();

  // The kind of connection that we would have with this neighbour, if any.
  std::optional<wire::TransportServiceType> ModeFor(const LinkAddress& peer) const;
  // The connection to send on, if there is one.
  std::optional<Route> Use(const Endpoint& peer, Instant now);
  // Whether one is worth waiting for. Calls the peer, if need be.
  bool Expect(const Endpoint& peer, wire::TransportServiceType mode, const wire::PathRecord& path,
              Instant now);

  // Returns the peer for which Use or Expect may now have another answer.
  std::optional<Endpoint> OnEvent(const cm::Event& event, Instant now);
  // Returns who sent it.
  std::optional<Endpoint> OnMessage(Qpn qp, Instant now);
  // A work request has failed. The next frame makes a new connection.
  void OnFailure(Qpn qp);

  void CloseAll();
  void CloseAllWith(const Endpoint& peer);

  void OnTimer(Instant now);
  std::optional<Instant> NextDeadline() const;

 private:
  enum class State : uint8_t { kReqSent, kRepSent, kEstablished, kClosing };

  struct Attempt {
    wire::PathRecord path{};
    wire::TransportServiceType mode{};
    Dialect dialect = Dialect::kRfc;
    bool follows_stale = false;
  };

  struct Connection {
    cm::CommId id;
    Qpn qp;
    Endpoint peer;
    State state;
    Instant last_use;
    size_t mtu = 0;
    bool peer_receives = true;
    bool is_reliable = true;
    Attempt attempt{};  // Of one whose active side we are.

    bool is_connecting() const { return state == State::kReqSent || state == State::kRepSent; }
  };

  bool Connect(const Endpoint& peer, const Attempt& attempt, Instant now);
  Connection& Keep(const Connection& connection);
  std::optional<Endpoint> OnReq(cm::CommId id, const wire::Req& request, Instant now);
  std::optional<wire::RejectReason> ReasonToReject(const wire::Req& request, const Endpoint& peer);
  void OnRep(Connection& connection, const wire::Rep& reply, Instant now);
  void OnRefused(const Connection& call, std::optional<wire::RejectReason> reason, Instant now);
  void Close(Connection& connection);
  void Stop(Connection& connection);
  void Refuse(cm::CommId id, wire::RejectReason reason);

  size_t MtuWith(const PrivateData& peer) const;
  // The newest that fits.
  Connection* Find(auto condition);

  Services& services_;
  const Link& link_;
  Transmitter& transmitter_;
  std::optional<PrivateData> private_data_;
  bool has_uc_ = false;
  std::map<cm::CommId, Connection> connections_;
  std::map<Endpoint, Instant> fallback_until_;
  access::Quota<Gid> quota_{kCapacity};
};

}  // namespace ib::ipoib
