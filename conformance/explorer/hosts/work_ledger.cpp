#include "conformance/explorer/hosts/work_ledger.h"

#include <fmt/format.h>

#include "conformance/spec/requirements/transport.h"

namespace ibconform::explorer {
namespace {

using verbs::Opcode;
using verbs::WcStatus;

// Its multiples read the same in either byte order.
constexpr uint64_t kAddend = 0x0101'0101'0101'0101;

Bytes ReadSlot(const RcEnd& end, const verbs::Mr& memory, unsigned slot, size_t size) {
  return end.rig->device.Read(memory.buffer.Part(size_t{slot} * kSlotSize, size));
}

void WriteSlot(const RcEnd& end, const verbs::Mr& memory, unsigned slot, const Bytes& bytes) {
  end.rig->device.Write(memory.buffer.Part(size_t{slot} * kSlotSize, bytes.size()), bytes);
}

std::vector<verbs::Sge> PiecesOf(const verbs::Mr& memory, unsigned slot, uint32_t size,
                                 unsigned pieces) {
  const size_t start = size_t{slot} * kSlotSize;
  if (size == 0) return {};
  if (pieces == 1 || size < 3) return {memory.Part(start, size)};
  return {memory.Part(start, size / 3), memory.Part(start + size / 3, size - size / 3)};
}

bool Fetches(Opcode opcode) { return opcode == Opcode::kRdmaRead || opcode == Opcode::kFetchAdd; }
bool TakesReceive(Opcode opcode) { return !Fetches(opcode) && opcode != Opcode::kRdmaWrite; }

// A write with immediate data is judged when its requester's completion is.
void ExpectDone(const RcEnd& own, const RcEnd& peer, const WorkRequest& request) {
  if (request.opcode == Opcode::kSend || request.size == 0) return;
  if (Fetches(request.opcode)) {
    Expect({req::kRcDelivery, "a read or an atomic brings what was there"},
           ReadSlot(own, own.local, request.slot, request.size) == request.data);
  } else {
    Expect({req::kRcDelivery, "a write brings its bytes"},
           ReadSlot(peer, peer.exposed, request.slot, request.size) == request.data);
  }
}

bool ExpectNoUndueFailure(const RcConnection& connection, const verbs::Completion& completion) {
  return Expect({req::kModestRequests, "work on a sound connection succeeds"},
                completion.status == WcStatus::kSuccess || connection.may_fail,
                fmt::format("its status is {}", static_cast<unsigned>(completion.status)));
}

}  // namespace

verbs::SendRequest WorkLedger::Prepare(RcEnd& own, RcEnd& peer, WorkRequest& request) {
  const bool adds = request.opcode == Opcode::kFetchAdd;
  request.id = ++last_id_;
  request.slot = own.posted++ % depth_;
  request.data = adds ? Bytes(8, own.additions++) : RandomBytes(test_, request.size);
  if (request.opcode == Opcode::kRdmaRead)
    WriteSlot(peer, peer.exposed, request.slot, request.data);
  WriteSlot(own, own.local, request.slot,
            Fetches(request.opcode) ? Bytes(request.size, 0xFF) : request.data);
  return {.id = request.id,
          .opcode = request.opcode,
          .gather = PiecesOf(own.local, request.slot, request.size, request.pieces),
          .signaled = request.signaled,
          .immediate = static_cast<uint32_t>(request.id),
          .remote_address = peer.exposed.address + size_t{adds ? depth_ : request.slot} * kSlotSize,
          .rkey = peer.exposed.rkey ^ (request.has_bad_key ? 0x80'0080 : 0),
          .compare_or_add = kAddend};
}

void WorkLedger::PostSends(RcConnection& connection, unsigned side,
                           std::vector<WorkRequest> requests) {
  RcEnd& own = connection.ends.at(side);
  RcEnd& peer = connection.ends.at(1 - side);
  std::vector<verbs::SendRequest> list;
  for (WorkRequest& request : requests) {
    list.push_back(Prepare(own, peer, request));
    own.sends.push_back(request);
    if (TakesReceive(request.opcode)) peer.inbound.push_back(request);
    connection.may_fail |= request.has_bad_key;
  }
  Given({req::kPostLists, "a send queue takes what it has room for"},
        own.rig->device.PostSends(own.qp, list) == list.size());
}

void WorkLedger::PostReceives(RcEnd& end, size_t count) {
  ReceiveQueue& queue = *end.receives;
  std::vector<verbs::ReceiveRequest> list;
  for (unsigned slot = 0; list.size() < count; ++slot) {
    if (std::ranges::any_of(queue.slots, [&](const auto& used) { return used.second == slot; }))
      continue;
    queue.slots[++last_id_] = slot;
    list.push_back({last_id_, PiecesOf(queue.memory, slot, kSlotSize, 1 + last_id_ % 2)});
  }
  verbs::Device& device = end.rig->device;
  Given({req::kPostLists, "a receive queue takes what it has room for"},
        count == (queue.srq ? device.PostSrqReceives(*queue.srq, list)
                            : device.PostReceives(end.qp, list)));
}

void WorkLedger::ProvideReceives() {
  std::map<const ReceiveQueue*, size_t> needed;
  for (auto& [number, connection] : connections) {
    if (connection.is_in_error) continue;
    for (RcEnd& end : connection.ends) {
      const size_t wanted = needed[end.receives.get()] += end.inbound.size();
      if (wanted > end.receives->slots.size())
        PostReceives(end, wanted - end.receives->slots.size());
    }
  }
}

void WorkLedger::Collect(VerbsRig& rig) {
  while (const std::optional<verbs::Completion> completion = rig.device.Poll(rig.cq))
    Judge(rig, *completion);
}

void WorkLedger::Judge(VerbsRig& rig, const verbs::Completion& completion) {
  if (discarded_.erase(completion.id) > 0) return;
  for (auto& [number, connection] : connections) {
    for (const unsigned side : {0, 1}) {
      RcEnd& end = connection.ends.at(side);
      if (end.rig != &rig || end.qp != completion.qp) continue;
      if (end.receives->slots.contains(completion.id)) {
        JudgeReceive(connection, end, completion);
        return;
      }
      if (std::ranges::count(end.sends, completion.id, &WorkRequest::id) > 0) {
        JudgeSend(connection, side, completion);
        return;
      }
    }
  }
  Expect({req::kPostLists, "each completion is of a request that its QP has outstanding"}, false,
         fmt::format("id {} on QP {:#x}", completion.id, completion.qp.value()));
  StopAfterFailure();
}

void WorkLedger::JudgeSend(RcConnection& connection, unsigned side,
                           const verbs::Completion& completion) {
  RcEnd& own = connection.ends.at(side);
  const RcEnd& peer = connection.ends.at(1 - side);
  const bool succeeded = completion.status == WcStatus::kSuccess;
  for (; own.sends.front().id != completion.id; own.sends.pop_front()) {
    Expect({req::kPostLists, "sends complete in order"}, !own.sends.front().signaled);
    if (succeeded) ExpectDone(own, peer, own.sends.front());
  }
  const WorkRequest request = std::move(own.sends.front());
  own.sends.pop_front();
  ExpectNoUndueFailure(connection, completion);
  own.has_failed |= !succeeded;
  if (!succeeded) return;
  Expect({req::kRcFatalNaks, "no send succeeds after one has failed"}, !own.has_failed);
  Expect({req::kSignalling, "an unsignalled send that succeeds has no completion"},
         request.signaled);
  if (Expect({req::kRegionProtects, "a write with a wrong key fails"}, !request.has_bad_key))
    ExpectDone(own, peer, request);
}

void WorkLedger::JudgeReceive(const RcConnection& connection, RcEnd& end,
                              const verbs::Completion& completion) {
  ReceiveQueue& queue = *end.receives;
  if (!queue.srq)
    Expect({req::kPostLists, "receives complete in order"},
           completion.id == queue.slots.begin()->first);
  const unsigned slot = queue.slots.extract(completion.id).mapped();
  ExpectNoUndueFailure(connection, completion);
  if (completion.status != WcStatus::kSuccess) return;
  if (!Expect({req::kRcDelivery, "each message is received once"}, !end.inbound.empty())) return;
  const WorkRequest message = std::move(end.inbound.front());
  end.inbound.pop_front();
  if (message.opcode == Opcode::kSend) {
    Expect(
        {req::kRcDelivery, "messages are received whole, and in order"},
        completion.length == message.size && !completion.immediate &&
            (message.size == 0 || ReadSlot(end, queue.memory, slot, message.size) == message.data));
  } else {
    Expect({req::kRcDelivery, "immediate data is received in order"},
           completion.immediate == message.id);
  }
}

std::optional<Check> WorkLedger::Unfinished() const {
  for (const auto& [number, connection] : connections) {
    for (const RcEnd& end : connection.ends) {
      if (!end.sends.empty()) return Check(req::kPostLists, "each send completes");
      if (!connection.is_in_error && !end.inbound.empty())
        return Check(req::kRcDelivery, "each message is received");
      if (connection.is_in_error && !end.receives->srq && !end.receives->slots.empty())
        return Check(req::kPostReceiveStates, "receives are flushed in Error");
    }
  }
  return std::nullopt;
}

void WorkLedger::Discard(RcConnection& connection) {
  for (RcEnd& end : connection.ends) {
    for (const WorkRequest& request : std::exchange(end.sends, {})) discarded_.insert(request.id);
    end.inbound.clear();
    end.has_failed = false;
    if (end.receives->srq) continue;
    for (const auto& [id, slot] : std::exchange(end.receives->slots, {})) discarded_.insert(id);
  }
  connection.may_fail = connection.is_in_error = false;
}

void WorkLedger::MoveToError(RcConnection& connection, unsigned first_side) {
  connection.may_fail = connection.is_in_error = true;
  for (const unsigned side : {first_side, 1 - first_side}) {
    const RcEnd& end = connection.ends.at(side);
    Given({req::kQpSteps, "a QP can be moved to Error"},
          end.rig->device.ModifyQp(end.qp, {.state = verbs::QpState::kError}));
  }
}

}  // namespace ibconform::explorer
