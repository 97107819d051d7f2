#include "reference/access/transactions.h"

namespace ib::access {

Transactions::Key Transactions::KeyOf(const Message& ours) {
  const wire::MadHeader header = ours.header();
  if (!wire::IsResponse(header.method)) return {header.tid, header.mgmt_class, std::nullopt};
  return {header.tid, header.mgmt_class, std::pair(ours.peer.lid, ours.peer.qpn)};
}

Transactions::Key Transactions::KeyAnsweredBy(const Message& answer) {
  const wire::MadHeader header = answer.header();
  if (wire::IsResponse(header.method)) return {header.tid, header.mgmt_class, std::nullopt};
  return {header.tid, header.mgmt_class, std::pair(answer.peer.lid, answer.peer.qpn)};
}

bool Transactions::Start(AgentId agent, Message message, RetryPolicy retry, bool segmented,
                         Instant now) {
  // Nothing answers a response, whatever timeout its agent has given.
  if (wire::IsResponse(message.header().method)) retry.timeout = {};
  if (!segmented && !retry.expects_response()) return router_.Send(std::move(message));

  const Key key = KeyOf(message);
  // Its response could not be told from that of the earlier one [mad.tids-unique].
  if (pending_.contains(key)) return false;
  if (key.requester) {
    const Lid requester = key.requester->first;
    if (!responses_.HasRoomFor(requester) || !response_bytes_.HasRoomFor(requester)) {
      SayBusy(message);
      return false;
    }
    responses_.Take(requester);
    response_bytes_.Take(requester, message.bytes.size());
  }
  const auto entry =
      pending_.emplace(key, Transaction{agent, std::move(message), retry, segmented}).first;
  if (Transmit(key, entry->second, now)) return true;
  Forget(key);
  return false;
}

void Transactions::SayBusy(const Message& response) {
  wire::MadHeader header = response.header();
  header.status = wire::Status::kBusy;
  router_.Send({response.peer, wire::Encode(header)});
}

bool Transactions::Transmit(const Key& key, Transaction& transaction, Instant now) {
  if (transaction.segmented) {
    RmppSender& sender = transaction.sender.emplace(transaction.message.bytes, transaction.retry);
    SendSegments(key, transaction, sender.Start(now), now);
    return true;
  }
  deadlines_.Set(key, now + transaction.retry.timeout);
  return router_.Send(transaction.message);
}

// Sends what the RMPP sender has produced, and moves on if the transfer is over.
void Transactions::SendSegments(const Key& key, Transaction& transaction, Packets packets,
                                Instant now) {
  for (Bytes& packet : packets) router_.Send({transaction.message.peer, std::move(packet)});
  const RmppSender::State state = transaction.sender->state();
  if (state == RmppSender::State::kSending) {
    deadlines_.Set(key, transaction.sender->NextDeadline());
  } else if (state == RmppSender::State::kFailed) {
    Fail(key);
  } else if (transaction.retry.expects_response()) {
    transaction.sender.reset();
    deadlines_.Set(key, now + transaction.retry.timeout);
  } else {
    Forget(key);
  }
}

void Transactions::OnAck(const Message& ack, Instant now) {
  const Key key = KeyAnsweredBy(ack);
  const auto entry = pending_.find(key);
  if (entry == pending_.end() || !entry->second.segmented) return;
  if (Transaction& transaction = entry->second; transaction.sender) {
    const auto header = wire::Decode<wire::RmppHeader>(ack.bytes);
    SendSegments(key, transaction, transaction.sender->OnAck(header, now), now);
  }
  // Once a request is through, an ACK of segment 0 turns the transfer round for the response
  // [rmpp.double-sided].
  const bool awaits_response = pending_.contains(key) && !pending_.at(key).sender;
  Message turn{ack.peer, AckOf(ack.bytes, 0, 1)};
  // TrapRepress is a response in both directions, so two requesters could ACK each other for ever.
  if (awaits_response && !wire::IsResponse(turn.header().method)) router_.Send(std::move(turn));
}

// A long response may take longer than the timeout, which is only for silence
// [rmpp.response-may-last].
void Transactions::Prolong(const Message& segment, Instant now) {
  const auto entry = pending_.find(KeyAnsweredBy(segment));
  if (entry == pending_.end() || !entry->second.retry.expects_response()) return;
  entry->second.sender.reset();
  deadlines_.Set(entry->first, now + entry->second.retry.timeout);
}

// No response can follow, so the agent is told now, and not at its timeout [rmpp.end-is-told].
void Transactions::Abort(const Message& answer) {
  if (Awaits(answer)) Fail(KeyAnsweredBy(answer));
}

void Transactions::GiveUp(const Message& request) {
  if (pending_.contains(KeyOf(request))) Fail(KeyOf(request));
}

void Transactions::OnTimer(Instant now) {
  while (const std::optional<Key> key = deadlines_.TakeDue(now)) {
    Transaction& transaction = pending_.at(*key);
    if (transaction.sender) {
      SendSegments(*key, transaction, transaction.sender->OnTimer(now), now);
    } else if (transaction.retry.retries > 0) {
      // It keeps its TID, so that a late answer to the earlier try still counts [mad.retries].
      --transaction.retry.retries;
      Transmit(*key, transaction, now);
    } else {
      Fail(*key);
    }
  }
}

void Transactions::CancelAllOf(AgentId agent) {
  for (auto entry = pending_.begin(); entry != pending_.end();) {
    const auto& [key, transaction] = *entry++;
    if (transaction.agent == agent) Forget(Key(key));
  }
}

std::optional<Transactions::Failure> Transactions::TakeFailure() {
  if (failures_.empty()) return std::nullopt;
  Failure failure = std::move(failures_.front());
  failures_.pop_front();
  return failure;
}

void Transactions::Fail(const Key& key) {
  Transaction& transaction = pending_.at(key);
  if (transaction.retry.expects_response()) {
    transaction.message.bytes.resize(wire::MadHeader::kSize);
    failures_.push_back({transaction.agent, std::move(transaction.message)});
  }
  Forget(key);
}

void Transactions::Forget(const Key& key) {
  deadlines_.Clear(key);
  const auto entry = pending_.extract(key);
  if (!entry || !entry.key().requester) return;
  const Lid requester = entry.key().requester->first;
  responses_.GiveBack(requester);
  response_bytes_.GiveBack(requester, entry.mapped().message.bytes.size());
}

}  // namespace ib::access
