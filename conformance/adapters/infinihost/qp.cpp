#include "conformance/adapters/infinihost/qp.h"

#include <algorithm>
#include <utility>

#include "conformance/adapters/infinihost/layouts/contexts.h"
#include "conformance/adapters/infinihost/layouts/entries.h"
#include "conformance/adapters/infinihost/limits.h"

namespace ibconform::infinihost {
namespace {

using transport::Status;

constexpr size_t kQueueSize = size_t{1} << limits::kLogQueueSize;

uint8_t SyndromeOf(Status status) {
  switch (status) {
    case Status::kSuccess:
      return 0x00;
    case Status::kLocalLength:
      return 0x01;
    case Status::kLocalOperation:
      return 0x02;
    case Status::kLocalProtection:
      return 0x04;
    case Status::kFlushed:
      return 0x05;
    case Status::kBadResponse:
      return 0x10;
    case Status::kLocalAccess:
      return 0x11;
    case Status::kRemoteInvalidRequest:
      return 0x12;
    case Status::kRemoteAccess:
      return 0x13;
    case Status::kRemoteOperation:
      return 0x14;
    case Status::kRetriesExceeded:
      return 0x15;
    case Status::kRnrRetriesExceeded:
      return 0x16;
    case Status::kBind:
      return 0x06;
  }
  return {};
}

EventType EventTypeOf(transport::Event event) {
  switch (event) {
    case transport::Event::kEstablished:
      return EventType::kEstablished;
    case transport::Event::kSendQueueDrained:
      return EventType::kSendQueueDrained;
    case transport::Event::kLastReceiveReached:
      return EventType::kLastReceiveReached;
    case transport::Event::kCatastrophicError:
      return EventType::kQpCatastrophe;
    case transport::Event::kInvalidRequest:
      return EventType::kInvalidRequest;
    case transport::Event::kAccessViolation:
      return EventType::kAccessViolation;
    case transport::Event::kPathMigrated:
      return EventType::kPathMigrated;
    case transport::Event::kPathMigrationError:
      return EventType::kPathMigrationError;
  }
  return {};
}

uint32_t WqeOpcodeOf(transport::Operation operation) {
  switch (operation) {
    case transport::Operation::kSend:
      return wqe_opcode::kSend;
    case transport::Operation::kWrite:
      return wqe_opcode::kWrite;
    case transport::Operation::kRead:
      return wqe_opcode::kRead;
    case transport::Operation::kCompareSwap:
      return wqe_opcode::kCompareSwap;
    case transport::Operation::kFetchAdd:
      return wqe_opcode::kFetchAdd;
    case transport::Operation::kBind:
      return wqe_opcode::kBind;
  }
  return {};
}

// An entry that equals the packet's key is preferred to one that only matches it.
unsigned IndexOfKey(const fabric::Port& port, PKey key) {
  std::optional<unsigned> match;
  for (unsigned index = 0; index < port.pkey_capacity(); ++index) {
    if (!PKeysMatch(port.pkey(index), key)) continue;
    if (port.pkey(index) == key) return index;
    if (!match) match = index;
  }
  return match.value_or(0);
}

}  // namespace

Qp::Qp(const QpResources& resources, uint32_t number)
    : InfinibandLink(resources.ports.fabric(), resources.ports.node()),
      resources_(resources),
      number_(number),
      engine_(resources.ports.fabric().scheduler(), *this, *this) {}

WqeReader Qp::ReaderFor(uint32_t page) const {
  Require(page == Get(context_, qp_context::kUar), "the QP belongs to another UAR page");
  return {resources_.memory,
          resources_.diagnostics,
          {"QP", number_, Get(context_, qp_context::kPd), Get(context_, qp_context::kWqeKey),
           Get(context_, qp_context::kWqeBase)}};
}

void Qp::OnSendDoorbell(uint32_t page, ByteView doorbell) {
  const size_t room = kQueueSize - engine_.waiting_sends();
  for (auto& request : ReaderFor(page).ReadSends(doorbell, engine_.attributes(), room)) {
    // An address vector numbers the GIDs of both ports in one row.
    request.path.gid_index %= resources_.ports.gids();
    if (Get<bool>(context_, qp_context::kSignalsAll)) request.signalled = true;
    engine_.Post(std::move(request));
  }
}

void Qp::OnReceiveDoorbell(uint32_t page, ByteView doorbell) {
  Require(!engine_.attributes().shares_receives, "the QP receives from an SRQ");
  const size_t room = kQueueSize - engine_.waiting_receives();
  for (auto& request : ReaderFor(page).ReadReceives(doorbell, room)) {
    engine_.Post(std::move(request));
  }
}

bool Qp::Allows(uint32_t domain, const Extent& extent, Access access) {
  return resources_.memory.Allows(domain, extent, access);
}

bool Qp::Load(uint32_t domain, const Extent& extent, Access access, uint8_t* into) {
  return resources_.memory.Load(domain, extent, access, into);
}

bool Qp::Store(uint32_t domain, const Extent& extent, Access access, const uint8_t* from) {
  return resources_.memory.Store(domain, extent, access, from);
}

bool Qp::Bind(uint32_t domain, const transport::Binding& binding) {
  return resources_.memory.Bind(domain, binding);
}

void Qp::Transmit(uint8_t port, spec::Packet packet) {
  resources_.ports.Send(port, std::move(packet));
}

void Qp::OnStaticRate(uint8_t port, unsigned megabits) {
  resources_.ports.NoteStaticRate(port, megabits);
}

std::optional<transport::ReceiveRequest> Qp::TakeSharedReceive() {
  return resources_.srqs.Take(Get(context_, qp_context::kSrq));
}

RingEntry Qp::EntryFor(uint64_t tag, Status status) const {
  RingEntry entry{};
  spec::Write(entry, cqe::kQp, number_);
  spec::Write(entry, cqe::kWqe, tag);
  spec::Write(entry, cqe::kSyndrome, SyndromeOf(status));
  return entry;
}

// An error CQE also stands for the WQEs after it in the chain, up to the next doorbell: the driver
// walks the chain and reports them as flushed. Its count of further doorbells is always zero here.
bool Qp::CompleteSend(const transport::SendRequest& request, Status status) {
  const bool failed = status != Status::kSuccess;
  const bool after_failure = std::exchange(last_send_failed_, failed);
  if (!failed && !request.signalled) return true;
  if (status == Status::kFlushed && after_failure && !(request.tag & kFirstOfDoorbell)) return true;
  RingEntry entry = EntryFor(request.tag, status);
  if (failed) {
    spec::Write(entry, cqe::kOpcode, cqe::kSendError);
  } else {
    const uint32_t opcode = WqeOpcodeOf(request.operation);
    spec::Write(entry, cqe::kOpcode, request.immediate ? opcode + 1 : opcode);
    spec::Write(entry, cqe::kIsSend, 1);
    spec::Write(entry, cqe::kLength, request.buffer.length());
  }
  return resources_.cqs.Push(Get(context_, qp_context::kSendCq), entry, failed);
}

bool Qp::CompleteReceive(const transport::Arrival& arrival) {
  const uint32_t cq = Get(context_, qp_context::kReceiveCq);
  RingEntry entry = EntryFor(arrival.tag, arrival.status);
  if (arrival.status != Status::kSuccess) {
    spec::Write(entry, cqe::kOpcode, cqe::kReceiveError);
    // A program that sleeps until a solicited message must hear of this too [verbs.errors-notify].
    return resources_.cqs.Push(cq, entry, /*solicited=*/true);
  }
  const spec::Packet& packet = arriving();
  const transport::Attributes& own = engine_.attributes();
  const fabric::Port& port = resources_.ports.At(own.port);
  spec::Write(entry, cqe::kOpcode, packet.opcode());
  spec::Write(entry, cqe::kLength, arrival.length);
  // A datagram can come from anybody, so its completion says whom to answer
  // [verbs.datagram-source].
  spec::Write(
      entry, cqe::kRemoteQp,
      packet.is_datagram() ? Get<Qpn>(packet.deth(), spec::deth::kSourceQp) : own.remote_qp);
  spec::Write(entry, cqe::kRemoteLid, packet.source());
  spec::Write(entry, cqe::kSl, packet.sl());
  spec::Write(entry, cqe::kGlobal, packet.is_datagram() && packet.is_global());
  if (port.Owns(packet.destination())) {
    spec::Write(entry, cqe::kPathBits, packet.destination() % (1U << port.lmc()));
  }
  if (arrival.immediate) {
    spec::Write(entry, cqe::kImmediate, *arrival.immediate);
  } else {
    spec::Write(entry, cqe::kPKeyIndex,
                own.number == kGsiQp ? IndexOfKey(port, packet.pkey()) : own.pkey_index);
  }
  return resources_.cqs.Push(cq, entry, Get<bool>(packet.bth(), spec::bth::kSolicited));
}

void Qp::Raise(transport::Event event) {
  if (event == transport::Event::kPathMigrated) MakeAlternatePathPrimary();
  resources_.events.Post(EventOf(EventTypeOf(event), number_));
}

// The RNR retry count lies within a path, but is the QP's.
void Qp::MakeAlternatePathPrimary() {
  const uint32_t rnr_retries = Get(context_, qp_context::kRnrRetries);
  std::ranges::copy(spec::Slice(ByteView(context_), qp_context::kAlternatePath),
                    &context_[qp_context::kPath.bit / 8]);
  spec::Write(context_, qp_context::kRnrRetries, rnr_retries);
}

}  // namespace ibconform::infinihost
