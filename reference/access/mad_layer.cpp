#include "reference/access/mad_layer.h"

namespace ib::access {
namespace {

// A peer can write any agent's id into a TID [mad.segments-of-own-class]. An agent that has named
// no class asks in all.
bool MayDoRmppItself(const Registration& agent, wire::MgmtClass mgmt_class) {
  return agent.mgmt_class == mgmt_class || agent.mgmt_class == wire::MgmtClass{};
}

}  // namespace

void MadLayer::Unregister(AgentId id) {
  // Nobody is left to hear an answer, so nothing is repeated [mad.requests-end-with-their-agent].
  transactions_.CancelAllOf(id);
  agents_.Remove(id);
}

bool MadLayer::Send(AgentId id, Message message, RetryPolicy retry, Instant now) {
  const Agents::Entry* sender = agents_.Find(id);
  if (!sender) return false;

  wire::MadHeader header = message.header();
  const bool segmented = sender->registration.rmpp && UsesRmpp(message.bytes);
  const size_t size = message.bytes.size();
  // To cut a MAD that is too long would send what the agent did not mean [mad.odd-sizes].
  const bool fits = segmented ? size >= *wire::RmppHeadersSize(header.mgmt_class)
                              : size >= wire::MadHeader::kSize && size <= wire::kMadSize;
  if (!fits) return false;

  // Agents number their requests without knowing of each other. Their ids keep the TIDs apart
  // [mad.tids-unique], and lead each response home. Nothing else is changed
  // [mad.carried-unchanged].
  if (!wire::IsResponse(header.method) && !sender->registration.own_tids) {
    header.tid = uint64_t{Raw(id)} << 32 | static_cast<uint32_t>(header.tid);
    wire::EncodeInto(message.bytes, header);
  }
  return transactions_.Start(id, std::move(message), retry, segmented, now);
}

void MadLayer::OnReceive(Message mad, Qpn queue, Instant now) {
  router_.Receive(std::move(mad), queue);
  Drain(now);
}

void MadLayer::OnTimer(Instant now) {
  Drain(now);  // A local answer comes first, so that its request cannot time out.
  transactions_.OnTimer(now);
  reassembly_.OnTimer(now);
  Drain(now);
}

std::optional<Instant> MadLayer::NextDeadline() const {
  if (router_.HasArrivals()) return Instant{};  // At once.
  return Earlier(transactions_.NextDeadline(), reassembly_.NextDeadline());
}

void MadLayer::Drain(Instant now) {
  while (const std::optional<Message> mad = router_.TakeArrival()) Dispatch(*mad, now);
  while (const std::optional<Transactions::Failure> failure = transactions_.TakeFailure()) {
    if (const Agents::Entry* owner = agents_.Find(failure->agent)) {
      owner->agent->OnNoResponse(owner->id, failure->request, now);
    }
  }
}

// A response finds its agent by TID, and a request by class and method.
void MadLayer::Dispatch(const Message& mad, Instant now) {
  const wire::MadHeader header = mad.header();
  const bool is_response = wire::IsResponse(header.method);
  // A TrapRepress is for the device, unless the trap was an agent's. Requests go to the device
  // first: its own agents answer for the port, whoever has registered.
  const bool may_be_for_device =
      !is_response || (header.method == wire::Method::kTrapRepress && !transactions_.Awaits(mad));
  if (may_be_for_device && DeviceTakes(mad)) return;

  const Agents::Entry* owner =
      is_response ? agents_.Find(OwnerOf(header.tid)) : agents_.Serving(mad);
  if (!owner) {
    router_.Refuse(mad);
  } else if (!UsesRmpp(mad.bytes)) {
    Deliver(*owner, mad, now);
  } else if (owner->registration.rmpp) {
    DispatchRmpp(*owner, mad, now);
  } else if (MayDoRmppItself(owner->registration, header.mgmt_class)) {
    // It needs every packet, also those that come after its request is over.
    transactions_.Complete(mad);
    owner->agent->OnMessage(owner->id, mad, now);
  }
}

// If the device fails on a request of our own, its sender is told at once, and not at its timeout
// [mthca.local-mad-ends]. A remote one retries.
bool MadLayer::DeviceTakes(const Message& mad) {
  const LocalResult::Kind result = router_.OfferToDevice(mad);
  if (result == LocalResult::Kind::kFailed) transactions_.GiveUp(mad);
  return result != LocalResult::Kind::kNotForDevice;
}

void MadLayer::DispatchRmpp(const Agents::Entry& owner, const Message& packet, Instant now) {
  const auto header = wire::Decode<wire::RmppHeader>(packet.bytes);
  const std::optional<wire::RmppStatus> error = ErrorIn(header);
  // The peer is told what was wrong, since it would otherwise repeat it [rmpp.aborts-on-errors].
  if (error) router_.Send({packet.peer, EndOf(packet.bytes, *error)});
  // The packet does not say which way the transfer goes, so both ends are looked for
  // [rmpp.abort-ends-receiving] [rmpp.stop-and-abort].
  if (error || header.type == wire::RmppType::kStop || header.type == wire::RmppType::kAbort) {
    reassembly_.Abandon(packet);
    transactions_.Abort(packet);
    return;
  }
  if (header.type == wire::RmppType::kAck) {
    transactions_.OnAck(packet, now);
    return;
  }
  if (wire::IsResponse(header.mad.method)) {
    // A response that nobody awaits gets no memory. One that has just been completed is still
    // known, so that a repeat of its last segment gets its ACK.
    if (!transactions_.Awaits(packet) && !reassembly_.Knows(packet)) return;
    transactions_.Prolong(packet, now);
  }
  if (const std::optional<Message> whole = reassembly_.OnSegment(packet, now))
    Deliver(owner, *whole, now);
}

// A late or repeated response is dropped, so each request ends exactly once
// [mad.response-matching].
void MadLayer::Deliver(const Agents::Entry& owner, const Message& message, Instant now) {
  if (wire::IsResponse(message.header().method)) {
    if (!transactions_.Awaits(message)) return;
    transactions_.Complete(message);
  }
  owner.agent->OnMessage(owner.id, message, now);
}

}  // namespace ib::access
