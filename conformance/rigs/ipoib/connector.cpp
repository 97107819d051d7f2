#include "conformance/rigs/ipoib/connector.h"

#include <algorithm>

#include "conformance/harness/conformance.h"
#include "conformance/spec/classes.h"

namespace ibconform::suites::ipoib {
namespace {

constexpr unsigned kResponseTimeoutCode = 20;  // About four seconds.

bool Carries(const Record& mad, const Layout& layout) {
  return mad.Get(mad::kAttribute) == layout.attribute;
}

}  // namespace

Record PrivateDataOf(const Record& message) {
  return message.Part(message.layout().fields.back(), ipoib_private::kLayout);
}

Connector::Connector(Host& host, const Port& tested, PKey pkey, const Qpn& datagram_qp,
                     Listener listener)
    : host_(host),
      tested_(tested),
      pkey_(pkey),
      datagram_qp_(datagram_qp),
      listener_(std::move(listener)) {
  host.OnArrival([this](const Arrival& arrival) {
    if (arrival.mad.Get<MadClass>(mad::kClass) == MadClass::kCommunication) OnMessage(arrival.mad);
  });
}

Connection& Connector::NewConnection() {
  Connection& connection = connections.emplace_back(host_.subnet().control(), host_.port());
  const auto number = static_cast<uint32_t>((datagram_qp_ & 0xFF) << 12 | connections.size());
  connection.own_id = 0x7E57'0000 + number;
  connection.own_qp = Qpn(0x65'0000 + number);
  connection.expected = Psn(0xFF'FFF0);  // It soon wraps.
  connection.route = {.source = host_.lid(), .destination = tested_.lid(), .pkey = pkey_};
  return connection;
}

Record Connector::NewMessage(const Layout& layout, uint32_t own_id, uint32_t their_id) const {
  const Record data = Record(ipoib_private::kLayout)
                          .Set(ipoib_private::kReserved1, reserved)
                          .Set(ipoib_private::kQpn, datagram_qp_)
                          .Set(ipoib_private::kReceiveMtu, receive_mtu);
  return Record(layout)
      .Set(cm_rtu::kLocalId, own_id)
      .Set(cm_rtu::kRemoteId, their_id)
      .Set(layout.fields.back(), data);
}

void Connector::SendMessage(const Record& message, uint64_t tid) {
  host_.Send({.lid = tested_.lid(), .pkey = pkey_},
             host_.NewRequest(MadClass::kCommunication, Method::kSend, message.layout().attribute)
                 .Set(mad::kTid, tid)
                 .Set(gmp::kData, message));
}

Connection& Connector::Call(Qpn tested_qp, uint8_t block, std::optional<Qpn> own_qp) {
  Connection& connection = NewConnection();
  connection.block = block;
  connection.is_reliable = !calls_over_uc;
  connection.own_qp = own_qp.value_or(connection.own_qp);
  connection.tid = host_.subnet().NewTid();
  connection.path_mtu = BytesOf(Mtu::k2048);
  const Record path = Record(cm_path::kLayout)
                          .Set(cm_path::kLocalLid, host_.lid())
                          .Set(cm_path::kRemoteLid, tested_.lid())
                          .Set(cm_path::kLocalGid, host_.gid())
                          .Set(cm_path::kRemoteGid, tested_.gid())
                          .Set(cm_path::kPacketRate, 3)
                          .Set(cm_path::kSubnetLocal, 1)
                          .Set(cm_path::kAckTimeout, 17);
  SendMessage(NewMessage(cm_req::kLayout, connection.own_id, 0)
                  .Set(cm_req::kServiceId, uint64_t{block} << 56 | tested_qp)
                  .Set(cm_req::kCaGuid, host_.port().node().guid())
                  .Set(cm_req::kQpn, connection.own_qp)
                  .Set(cm_req::kTransport, calls_over_uc ? kUcTransport : 0)
                  .Set(cm_req::kPsn, connection.expected)
                  .Set(cm_req::kRemoteTimeout, kResponseTimeoutCode)
                  .Set(cm_req::kLocalTimeout, kResponseTimeoutCode)
                  .Set(cm_req::kMaxRetries, 3)
                  .Set(cm_req::kRetryCount, 3)
                  .Set(cm_req::kRnrRetryCount, 3)
                  .Set(cm_req::kPKey, pkey_)
                  .Set(cm_req::kMtu, Mtu::k2048)
                  .Set(cm_req::kPrimary, path),
              connection.tid);
  return connection;
}

void Connector::Disconnect(Connection& connection) {
  connection.open = false;
  SendMessage(NewMessage(cm_dreq::kLayout, connection.own_id, connection.their_id)
                  .Set(cm_dreq::kQpn, connection.route.destination_qp),
              host_.subnet().NewTid());
}

void Connector::AnswerNow(Policy answer) { OnRequest(ignored_.value(), answer); }

void Connector::OnMessage(const Record& mad) {
  heard_.push_back(mad);
  if (Carries(mad, cm_req::kLayout)) {
    OnRequest(mad, policy);
    return;
  }
  const auto own_id = mad.Part(gmp::kData, cm_rtu::kLayout).Get<uint32_t>(cm_rtu::kRemoteId);
  const auto connection = std::ranges::find(connections, own_id, &Connection::own_id);
  if (connection == connections.end()) return;
  if (Carries(mad, cm_rep::kLayout)) OnReply(*connection, mad.Part(gmp::kData, cm_rep::kLayout));
  if (Carries(mad, cm_rej::kLayout) || Carries(mad, cm_dreq::kLayout)) connection->open = false;
  if (Carries(mad, cm_dreq::kLayout))
    SendMessage(NewMessage(cm_drep::kLayout, own_id, connection->their_id), mad.Get(mad::kTid));
}

void Connector::OnRequest(const Record& mad, Policy answer) {
  const Record request = mad.Part(gmp::kData, cm_req::kLayout);
  const auto their_id = request.Get<uint32_t>(cm_req::kLocalId);
  const bool listens = std::ranges::count(blocks, request.Get(cm_req::kServiceId) >> 56) > 0;
  if (!listens || answer == Policy::kReject) {
    SendMessage(NewMessage(cm_rej::kLayout, 0, their_id)
                    .Set(cm_rej::kReason, listens ? kConsumerReject : kUnknownService),
                mad.Get(mad::kTid));
    return;
  }
  if (answer == Policy::kIgnore) {
    ignored_ = mad;
    return;
  }
  const auto earlier = std::ranges::find_if(connections, [&](const Connection& connection) {
    return connection.open && connection.their_id == their_id;
  });
  Connection& connection = earlier == connections.end() ? NewConnection() : *earlier;
  if (!connection.open) connection.route.psn = request.Get<Psn>(cm_req::kPsn);
  connection.open = true;
  connection.block = request.Get(cm_req::kServiceId) >> 56;
  connection.is_reliable = request.Get(cm_req::kTransport) != kUcTransport;
  connection.their_id = their_id;
  connection.route.destination_qp = request.Get<Qpn>(cm_req::kQpn);
  connection.path_mtu = BytesOf(std::clamp(request.Get<Mtu>(cm_req::kMtu), Mtu::k256, Mtu::k4096));
  connection.their_receive_mtu = PrivateDataOf(request).Get<uint32_t>(ipoib_private::kReceiveMtu);
  SendMessage(NewMessage(cm_rep::kLayout, connection.own_id, their_id)
                  .Set(cm_rep::kQpn, connection.own_qp)
                  .Set(cm_rep::kPsn, connection.expected)
                  .Set(cm_rep::kRnrRetryCount, 3)
                  .Set(cm_rep::kCaGuid, host_.port().node().guid()),
              mad.Get(mad::kTid));
}

void Connector::OnReply(Connection& connection, const Record& reply) {
  if (connection.their_id == 0) {
    connection.open = true;
    connection.their_id = reply.Get<uint32_t>(cm_rep::kLocalId);
    connection.route.destination_qp = reply.Get<Qpn>(cm_rep::kQpn);
    connection.route.psn = reply.Get<Psn>(cm_rep::kPsn);
    connection.their_receive_mtu = PrivateDataOf(reply).Get<uint32_t>(ipoib_private::kReceiveMtu);
  }
  SendMessage(NewMessage(cm_rtu::kLayout, connection.own_id, connection.their_id), connection.tid);
}

void Connector::OnPacket(const Packet& packet) {
  for (Connection& connection : connections) {
    if (!connection.open || connection.own_qp != packet.destination_qp()) continue;
    if (std::optional<Bytes> message = connection.OnPacket(packet))
      listener_(packet.envelope(), std::move(*message));
    return;
  }
}

std::vector<Record> Connector::Heard(const Layout& layout, const Connection* connection) const {
  std::vector<Record> messages;
  for (const Record& mad : heard_) {
    if (!Carries(mad, layout)) continue;
    Record message = mad.Part(gmp::kData, layout);
    if (!connection || message.Get(cm_rtu::kRemoteId) == connection->own_id)
      messages.push_back(std::move(message));
  }
  return messages;
}

}  // namespace ibconform::suites::ipoib
