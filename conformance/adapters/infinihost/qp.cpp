#include "conformance/adapters/infinihost/qp.h"

#include <array>
#include <utility>

#include "conformance/adapters/infinihost/layouts/contexts.h"
#include "conformance/adapters/infinihost/layouts/entries.h"
#include "conformance/adapters/infinihost/limits.h"

namespace ibconform::infinihost {
namespace {

using transport::Status;

constexpr size_t kQueueSize = size_t{1} << limits::kLogQueueSize;

// In the order of the transport's Status, Event and Operation.
constexpr auto kSyndromes = std::to_array<uint8_t>(
    {0x00, 0x01, 0x02, 0x04, 0x05, 0x10, 0x11, 0x12, 0x13, 0x14, 0x15, 0x16, 0x06});
constexpr std::array kEventTypes{EventType::kEstablished,        EventType::kSendQueueDrained,
                                 EventType::kLastReceiveReached, EventType::kQpCatastrophe,
                                 EventType::kInvalidRequest,     EventType::kAccessViolation};
constexpr std::array kWqeOpcodes{wqe_opcode::kSend,     wqe_opcode::kWrite,
                                 wqe_opcode::kRead,     wqe_opcode::kCompareSwap,
                                 wqe_opcode::kFetchAdd, wqe_opcode::kBind};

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
    : resources_(resources),
      number_(number),
      engine_(resources.ports.fabric(), resources.ports.node(), *this) {}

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

void Qp::Transmit(spec::Packet packet) {
  resources_.ports.Send(engine_.attributes().port, std::move(packet));
}

std::optional<transport::ReceiveRequest> Qp::TakeSharedReceive() {
  return resources_.srqs.Take(Get(context_, qp_context::kSrq));
}

RingEntry Qp::EntryFor(uint64_t tag, Status status) const {
  RingEntry entry{};
  spec::Write(entry, cqe::kQp, number_);
  spec::Write(entry, cqe::kWqe, tag);
  spec::Write(entry, cqe::kSyndrome, kSyndromes.at(static_cast<size_t>(status)));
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
    const uint32_t opcode = kWqeOpcodes.at(static_cast<size_t>(request.operation));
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
    return resources_.cqs.Push(cq, entry, true);
  }
  const spec::Packet& packet = *arrival.last_packet;
  const transport::Attributes& own = engine_.attributes();
  const fabric::Port& port = resources_.ports.At(own.port);
  spec::Write(entry, cqe::kOpcode, packet.opcode());
  spec::Write(entry, cqe::kLength, arrival.length);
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
  resources_.events.Post(EventOf(kEventTypes.at(static_cast<size_t>(event)), number_));
}

}  // namespace ibconform::infinihost
