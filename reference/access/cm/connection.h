// One end of one connection (IBA vol. 1, 12.9).
//
// Two reliable QPs can talk only when each knows the other's number, its first sequence number and
// the path. The connection manager (CM) trades these in a request (REQ) and a reply (REP). The
// caller's QP can receive only once it has the REP, so the other end sends nothing before "ready to
// use" (RTU). DREQ and DREP disconnect, REJ refuses, and MRA asks for more time.
//
//   active:   REQ Sent -- REP --> REP Rcvd -- Confirm --> Established
//   passive:  REQ Rcvd -- Accept --> REP Sent -- RTU --> Established
//   either:   Established -- Disconnect --> DREQ Sent -- DREP --> TimeWait --> Idle
//             Established -- DREQ --> TimeWait --> Idle
//   refused:  REQ Sent, REQ Rcvd -- REJ --> Idle (by way of TimeWait if the peer says "stale")
//             REP Sent, REP Rcvd -- REJ --> TimeWait --> Idle
//             REQ Sent -- a REJ that names another CM --> REQ Sent, to that one
//
// A REQ or REP that gets no answer is repeated, and in the end rejected by its own sender.
//
// The specification's MRA states are these same ones, with a later deadline. What happens within
// Established is in alternate_paths.h.
//
// Invariant: a connection ends in TimeWait whenever its QP may have sent or been sent packets, so
// that none of them can reach the QP's next connection.
#pragma once

#include <optional>

#include "reference/access/cm/alternate_paths.h"

namespace ib::cm {

class Connection {
 public:
  enum class State : uint8_t {
    kReqSent,
    kRepRcvd,
    kReqRcvd,
    kRepSent,
    kEstablished,
    kDreqSent,
    kTimeWait,
    kIdle
  };

  // What is known of the other end.
  struct Remote {
    Guid ca_guid{};
    CommId id{};
    Qpn qpn{};
  };

  Connection(CommId id, Guid ca_guid, Effects& effects)
      : id_(id), ca_guid_(ca_guid), effects_(effects) {}
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  // --- From the user. Each does nothing and returns false in a state that does not allow it. ---

  void Request(wire::Req request, const access::Address& peer, Instant now);
  bool Accept(wire::Rep reply, Instant now);
  bool Confirm(wire::Rtu rtu);
  bool SendMra(uint8_t service_timeout);
  bool Reject(wire::Rej reject, Instant now);
  // Data has arrived before the RTU, which shows that the peer is ready.
  bool NoteTraffic();
  bool Disconnect(wire::Dreq request, Instant now);
  // The user is gone. The peer is told, or it would keep its QP for nobody.
  bool Abandon(Instant now);

  bool OfferPath(wire::Lap offer, Instant now);
  // Until this, the peer's offers are answered as not supported, and the user hears of none.
  bool WelcomePaths();
  bool AnswerPath(const wire::Apr& answer) { return paths_.Answer(answer); }
  // The QP has moved to the alternate path, along which the peer's CM is at this address.
  bool NoteMigration(const access::Address& peer);

  // --- From the peer ---

  // A first REQ, or one that has crossed ours and won.
  void OnReq(const access::Message& message);
  void OnDuplicateReq(const access::Message& message);
  void OnRep(const access::Message& message);
  void OnMra(const wire::Mra& mra, Instant now);
  void OnRej(const wire::Rej& reject, Instant now);
  void OnRtu(const wire::Rtu& rtu);
  void OnDreq(const access::Message& message, Instant now);
  void OnDrep(Instant now);
  void OnLap(const access::Message& message);
  void OnApr(const access::Message& message) { paths_.OnApr(message); }
  // The peer has offered this connection's QP for another, so it has forgotten this one.
  void OnStale(Instant now);

  void OnTimer(Instant now);
  std::optional<Instant> NextDeadline() const {
    return deadline_ ? deadline_ : paths_.NextDeadline();
  }

  CommId id() const { return id_; }
  State state() const { return state_; }
  const wire::Req& request() const { return request_; }
  const std::optional<Remote>& remote() const { return remote_; }

 private:
  template <class Body>
  void Send(Body body);
  template <class Body>
  void SendUntilAnswered(Body body, State next, Instant now);
  void SendRej(wire::Rej reject);
  bool FollowRedirection(const wire::Rej& reject, Instant now);
  void Tell(Event::Kind kind, decltype(Event::message) message = {});
  void Enter(State state);
  void EnterTimeWait(Instant now);
  void EndUnconnected(Instant now);
  Duration ResponseTimeout() const;
  bool IsConnecting() const;
  bool PeerMayBeEstablished() const;
  bool HasEnded() const;

  CommId id_;
  Guid ca_guid_;
  Effects& effects_;

  State state_ = State::kIdle;
  bool active_ = false;
  wire::Req request_;  // Whichever side sent it, it sets the timeouts of both.
  Qpn local_qpn_{};
  std::optional<Remote> remote_;
  access::Address peer_;
  uint64_t tid_ = 0;
  unsigned redirections_ = 0;
  bool welcomes_paths_ = false;
  AlternatePaths paths_{id_, request_, effects_};

  std::optional<access::Message> last_sent_;  // Sent again after a timeout, or for a duplicate.
  unsigned retries_left_ = 0;
  std::optional<Instant> deadline_;
};

}  // namespace ib::cm
