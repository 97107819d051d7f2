// One end of one connection (IBA vol. 1, 12.9).
//
//   active:   RequestSent -- REP --> ReplyReceived -- Confirm --> Established
//   passive:  RequestReceived -- Accept --> ReplySent -- RTU --> Established
//   either:   Established -- Disconnect --> DisconnectSent -- DREP --> TimeWait --> Closed
//             Established -- DREQ --> TimeWait --> Closed
//
// A connection ends in TimeWait whenever its QP may have sent or been sent packets, so that none of
// them can reach the QP's next connection.
#pragma once

#include <optional>

#include "reference/access/cm/events.h"

namespace ib::cm {

class Connection {
 public:
  enum class State : uint8_t {
    kRequestSent,
    kReplyReceived,
    kRequestReceived,
    kReplySent,
    kEstablished,
    kDisconnectSent,
    kTimeWait,
    kClosed
  };

  // What is known of the other end.
  struct Remote {
    Guid ca_guid{};
    CommId id{};
    Qpn qpn{};
  };

  Connection(CommId id, Guid ca_guid, Effects& effects)
      : id_(id), ca_guid_(ca_guid), effects_(effects) {}

  // --- From the user. Each does nothing and returns false in a state that does not allow it. ---

  void Request(wire::ConnectRequest request, const access::Address& peer, Instant now);
  bool Accept(wire::ConnectReply reply, Instant now);
  bool Confirm(wire::ReadyToUse ready);
  bool Delay(uint8_t service_timeout);
  bool Reject(wire::ConnectReject reject, Instant now);
  // Data has arrived before the RTU, which shows that the peer is ready.
  bool NoteTraffic();
  bool Disconnect(wire::DisconnectRequest request, Instant now);

  // --- From the peer ---

  // A first REQ, or one that has crossed ours and won.
  void OnRequest(const access::Message& message);
  void OnRepeatedRequest(const access::Message& message);
  void OnReply(const access::Message& message);
  void OnReceiptAck(const wire::ReceiptAck& ack, Instant now);
  void OnReject(const wire::ConnectReject& reject, Instant now);
  void OnReady(const wire::ReadyToUse& ready);
  void OnDisconnectRequest(const access::Message& message, Instant now);
  void OnDisconnectReply(Instant now);
  // The peer has offered this connection's QP for another, so it has forgotten this one.
  void OnStale(Instant now);

  void OnTimer(Instant now);
  std::optional<Instant> NextDeadline() const { return deadline_; }

  CommId id() const { return id_; }
  State state() const { return state_; }
  const wire::ConnectRequest& request() const { return request_; }
  const std::optional<Remote>& remote() const { return remote_; }

 private:
  template <class Body>
  void Send(Body body);
  template <class Body>
  void SendUntilAnswered(Body body, State next, Instant now);
  void SendReject(wire::ConnectReject reject);
  void Tell(Event::Kind kind, decltype(Event::message) message = {});
  void Enter(State state);
  void EnterTimeWait(Instant now);
  void EndUnconnected(Instant now);
  Duration Patience() const;

  CommId id_;
  Guid ca_guid_;
  Effects& effects_;

  State state_ = State::kClosed;
  bool active_ = false;
  wire::ConnectRequest request_;  // Whichever side sent it, it sets the timeouts of both.
  Qpn local_qpn_{};
  std::optional<Remote> remote_;
  access::Address peer_;
  uint64_t tid_ = 0;

  std::optional<access::Message> last_sent_;  // Sent again after a timeout, or for a duplicate.
  unsigned retries_left_ = 0;
  std::optional<Instant> deadline_;
};

}  // namespace ib::cm
