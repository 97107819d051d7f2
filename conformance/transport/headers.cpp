#include "conformance/transport/headers.h"

#include <algorithm>

namespace ibconform::transport {
namespace {

namespace aeth = spec::aeth;
namespace atomic_eth = spec::atomic_eth;
namespace bth = spec::bth;
namespace reth = spec::reth;
using spec::Read;
using spec::Write;

constexpr uint8_t kServiceMask = 0xE0;
constexpr spec::Field kImmediateData{"ImmDt", 0, 32};
constexpr spec::Field kOriginalData{"OrigRemDt", 32, 64};  // Counted from the AETH before it.

struct Opcode {
  Kind kind;
  bool first;
  bool last;
  bool immediate = false;

  bool has_reth() const { return kind == Kind::kRead || (kind == Kind::kWrite && first); }
  bool has_atomic_eth() const { return kind == Kind::kCompareSwap || kind == Kind::kFetchAdd; }
  bool has_aeth() const { return IsResponse(kind) && (first || last); }

  size_t header_bytes() const {
    return (has_reth() ? reth::kLayout.bytes : 0) +
           (has_atomic_eth() ? atomic_eth::kLayout.bytes : 0) +
           (has_aeth() ? aeth::kLayout.bytes : 0) + (kind == Kind::kAtomicAcknowledge ? 8 : 0) +
           (immediate ? 4 : 0);
  }
  friend bool operator==(const Opcode&, const Opcode&) = default;
};

// By the low five bits of the opcode.
constexpr auto kOpcodes = std::to_array<Opcode>({
    {Kind::kSend, true, false},
    {Kind::kSend, false, false},
    {Kind::kSend, false, true},
    {Kind::kSend, false, true, true},
    {Kind::kSend, true, true},
    {Kind::kSend, true, true, true},
    {Kind::kWrite, true, false},
    {Kind::kWrite, false, false},
    {Kind::kWrite, false, true},
    {Kind::kWrite, false, true, true},
    {Kind::kWrite, true, true},
    {Kind::kWrite, true, true, true},
    {Kind::kRead, true, true},
    {Kind::kReadResponse, true, false},
    {Kind::kReadResponse, false, false},
    {Kind::kReadResponse, false, true},
    {Kind::kReadResponse, true, true},
    {Kind::kAcknowledge, true, true},
    {Kind::kAtomicAcknowledge, true, true},
    {Kind::kCompareSwap, true, true},
    {Kind::kFetchAdd, true, true},
});

uint8_t ServiceBitsOf(Service service) {
  if (service == Service::kRc) return 0x00;
  return service == Service::kUc ? 0x20 : 0x60;
}

const Opcode* OpcodeOf(const spec::TransportPacket& packet) {
  const unsigned index = packet.opcode() & ~unsigned{kServiceMask};
  return index < kOpcodes.size() ? &kOpcodes[index] : nullptr;
}

bool Offers(Service service, const Opcode& opcode) {
  if (service == Service::kRc) return true;
  if (service == Service::kUc) return IsSendOrWrite(opcode.kind);
  return opcode.kind == Kind::kSend && opcode.first && opcode.last;
}

}  // namespace

bool IsOfService(const spec::TransportPacket& packet, Service service) {
  return (packet.opcode() & kServiceMask) == ServiceBitsOf(service);
}

bool IsResponse(const spec::TransportPacket& packet) {
  const Opcode* opcode = OpcodeOf(packet);
  return opcode && IsResponse(opcode->kind);
}

std::optional<Headers> Parse(const spec::TransportPacket& packet, Service service) {
  const Opcode* opcode = OpcodeOf(packet);
  const ByteView rest = packet.payload();
  // UC has no reads and no atomics, and UD only sends [transport.unknown-opcodes].
  if (!opcode || !Offers(service, *opcode)) return {};
  // The CRC would be read as a key or a length [transport.short-packets].
  if (rest.size() < opcode->header_bytes()) return {};
  Headers headers{.kind = opcode->kind,
                  .first = opcode->first,
                  .last = opcode->last,
                  .psn = packet.psn(),
                  .solicited = Read(packet.bth(), bth::kSolicited) != 0,
                  .wants_ack = Read(packet.bth(), bth::kAckRequest) != 0,
                  .data = rest.subspan(opcode->header_bytes())};
  if (opcode->has_reth()) {
    headers.remote = {static_cast<uint32_t>(Read(rest, reth::kRKey)), Read(rest, reth::kAddress),
                      Read(rest, reth::kLength)};
  } else if (opcode->has_atomic_eth()) {
    headers.remote = {static_cast<uint32_t>(Read(rest, atomic_eth::kRKey)),
                      Read(rest, atomic_eth::kAddress), sizeof(uint64_t)};
    headers.swap_or_add = Read(rest, atomic_eth::kSwapOrAdd);
    headers.compare = Read(rest, atomic_eth::kCompare);
  } else if (opcode->has_aeth()) {
    headers.syndrome = static_cast<uint8_t>(Read(rest, aeth::kSyndrome));
    if (opcode->kind == Kind::kAtomicAcknowledge) headers.original = Read(rest, kOriginalData);
  }
  if (opcode->immediate) {
    headers.immediate = Read(rest.subspan(opcode->header_bytes() - 4), kImmediateData);
  }
  return headers;
}

spec::TransportFields Build(Service service, const Headers& headers, HeaderRoom& room) {
  const Opcode opcode{headers.kind, headers.first, headers.last, headers.immediate.has_value()};
  const std::span<uint8_t> more = std::span(room).first(opcode.header_bytes());
  if (opcode.has_reth()) {
    Write(more, reth::kAddress, headers.remote.address);
    Write(more, reth::kRKey, headers.remote.key);
    Write(more, reth::kLength, headers.remote.length);
  } else if (opcode.has_atomic_eth()) {
    Write(more, atomic_eth::kAddress, headers.remote.address);
    Write(more, atomic_eth::kRKey, headers.remote.key);
    Write(more, atomic_eth::kSwapOrAdd, headers.swap_or_add);
    Write(more, atomic_eth::kCompare, headers.compare);
  } else if (opcode.has_aeth()) {
    Write(more, aeth::kSyndrome, headers.syndrome);
    Write(more, aeth::kMsn, headers.msn);
    if (opcode.kind == Kind::kAtomicAcknowledge) Write(more, kOriginalData, headers.original);
  }
  if (opcode.immediate) Write(more.last(4), kImmediateData, *headers.immediate);

  const auto operation = std::ranges::find(kOpcodes, opcode) - kOpcodes.begin();
  // Only these fields are set or, in Parse, read. The reserved bits are zero
  // [transport.reserved-bits].
  return {.opcode = static_cast<uint8_t>(ServiceBitsOf(service) | operation),
          .solicited = headers.solicited,
          .ack_request = headers.wants_ack,
          .psn = Psn(headers.psn & kPsnMask),
          .more_headers = more,
          .payload = headers.data};
}

// From code 2 on, the times are 20 us, 30 us, and twice the one before last. Code 0 stands for 32.
Duration RnrDelayOf(uint8_t code) {
  if (code == 1) return 10us;
  const unsigned step = code == 0 ? 32 : code;
  return (step % 2 == 0 ? 20us : 30us) * (1U << (step / 2 - 1));
}

}  // namespace ibconform::transport
