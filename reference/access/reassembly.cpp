#include "reference/access/reassembly.h"

namespace ib::access {
namespace {

// How long a transfer may stand still.
constexpr Duration kStallTimeout = std::chrono::seconds(40);
// How long a finished one is remembered, in case its last ACK was lost, and how many are.
constexpr Duration kLinger = std::chrono::seconds(10);
constexpr size_t kMaxLingering = 16384;

}  // namespace

Reassembly::Key Reassembly::KeyOf(const Message& packet) {
  const wire::MadHeader header = packet.header();
  return {header.tid, header.mgmt_class, header.method, packet.peer.lid, packet.peer.qpn};
}

std::optional<Message> Reassembly::OnSegment(const Message& packet, Instant now) {
  const Key key = KeyOf(packet);
  const bool is_new = !transfers_.contains(key);
  // Only a first segment opens a transfer. If it was lost, its sender's timer brings it again.
  if (is_new && !wire::Decode<wire::RmppHeader>(packet.bytes).first) return std::nullopt;
  const bool has_room = bytes_.HasRoomFor(key.lid) && (!is_new || unfinished_.HasRoomFor(key.lid));
  if (is_new) {
    transfers_.emplace(key, Transfer{packet});
    unfinished_.Take(key.lid);
  }
  RmppReceiver& receiver = transfers_.at(key).receiver;
  const bool was_complete = receiver.state() == RmppReceiver::State::kComplete;
  if (!was_complete && !has_room) {
    router_.Send({packet.peer, EndOf(packet.bytes, wire::RmppStatus::kResourcesExhausted)});
    Forget(key);
    return std::nullopt;
  }

  const size_t size_before = receiver.size();
  // The peer's address has all of the way back, the P_Key and the GRH too [rmpp.acks-retrace].
  for (Bytes& answer : receiver.OnSegment(packet.bytes))
    router_.Send({packet.peer, std::move(answer)});
  // A repeat has had its ACK above. The message is delivered only once [rmpp.recovers].
  if (was_complete) return std::nullopt;
  bytes_.Take(key.lid, receiver.size() - size_before);

  if (receiver.state() == RmppReceiver::State::kComplete) {
    unfinished_.GiveBack(key.lid);
    bytes_.GiveBack(key.lid, receiver.size());
    const size_t lingering = transfers_.size() - unfinished_.used();
    deadlines_.Set(key, lingering > kMaxLingering ? now : now + kLinger);
    return Message{packet.peer, receiver.TakeMessage()};
  }
  deadlines_.Set(key, now + kStallTimeout);
  if (receiver.state() == RmppReceiver::State::kFailed) Forget(key);
  return std::nullopt;
}

void Reassembly::OnTimer(Instant now) {
  while (const std::optional<Key> key = deadlines_.TakeDue(now)) {
    const auto& [first, receiver] = transfers_.at(*key);
    // The sender may be gone, and its segments must not be kept for ever
    // [rmpp.stalled-transfer-ends].
    if (receiver.state() == RmppReceiver::State::kReceiving) {
      router_.Send({first.peer, EndOf(first.bytes, wire::RmppStatus::kTotalTimeTooLong)});
    }
    Forget(*key);
  }
}

void Reassembly::Forget(const Key& key) {
  const auto entry = transfers_.extract(key);
  if (!entry) return;
  const RmppReceiver& receiver = entry.mapped().receiver;
  if (receiver.state() != RmppReceiver::State::kComplete) unfinished_.GiveBack(key.lid);
  bytes_.GiveBack(key.lid, receiver.size());
  deadlines_.Clear(key);
}

}  // namespace ib::access
