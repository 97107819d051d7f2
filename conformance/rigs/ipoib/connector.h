// The peer's connection manager. It does as an interface in connected mode does, unless told.
#pragma once

#include <list>

#include "conformance/harness/host.h"
#include "conformance/rigs/ipoib/connection.h"
#include "conformance/spec/layouts/cm.h"
#include "conformance/spec/layouts/ipoib.h"

namespace ibconform::suites::ipoib {

inline constexpr uint16_t kUnknownService = 8;
inline constexpr uint16_t kConsumerReject = 28;
inline constexpr uint8_t kUcTransport = 1;  // In a REQ.

// The start of the private data of a CM message.
spec::Record PrivateDataOf(const spec::Record& message);

class Connector {
 public:
  using Listener = std::function<void(const spec::Envelope&, Bytes message)>;
  enum class Policy : uint8_t { kAccept, kReject, kIgnore };

  Connector(harness::Host& host, const fabric::Port& tested, PKey pkey, const Qpn& datagram_qp,
            Listener listener);

  // Sends a REQ. Unless it is given a QP, it takes a new one.
  Connection& Call(Qpn tested_qp, uint8_t block, std::optional<Qpn> own_qp = {});
  void Disconnect(Connection& connection);
  // Answers the latest REQ that it has ignored.
  void AnswerNow(Policy answer);
  void OnPacket(const spec::Packet& packet);

  // The CM messages that have come, oldest first. If one is given, only those for this connection.
  std::vector<spec::Record> Heard(const spec::Layout& layout,
                                  const Connection* connection = nullptr) const;

  Policy policy = Policy::kAccept;  // For REQs.
  // The first bytes of the service ids that it listens to.
  std::vector<uint8_t> blocks{spec::ipoib_service::kIetf, spec::ipoib_service::kOfed};
  bool calls_over_uc = false;
  uint32_t receive_mtu = 65524;
  uint8_t reserved = 0;  // In its private data.
  std::list<Connection> connections;

 private:
  void OnMessage(const spec::Record& mad);
  void OnRequest(const spec::Record& mad, Policy answer);
  void OnReply(Connection& connection, const spec::Record& reply);
  Connection& NewConnection();
  spec::Record NewMessage(const spec::Layout& layout, uint32_t own_id, uint32_t their_id) const;
  void SendMessage(const spec::Record& message, uint64_t tid);

  harness::Host& host_;
  const fabric::Port& tested_;
  PKey pkey_;
  const Qpn& datagram_qp_;
  Listener listener_;
  std::vector<spec::Record> heard_;  // Whole MADs.
  std::optional<spec::Record> ignored_;
};

}  // namespace ibconform::suites::ipoib
