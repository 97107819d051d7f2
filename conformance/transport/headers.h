// Opcodes, and the headers that follow the BTH (IBA vol. 1, 9.2 and 9.3).
#pragma once

#include <array>
#include <optional>

#include "conformance/transport/work.h"

namespace ibconform::transport {

inline constexpr uint32_t kPsnMask = 0xFFFFFF;

// How far `later` is ahead of `earlier`, going round.
constexpr uint32_t PsnDistance(uint64_t earlier, uint64_t later) {
  return static_cast<uint32_t>(later - earlier) & kPsnMask;
}

// Even an empty message takes a packet.
constexpr uint64_t PacketsFor(uint64_t length, unsigned mtu) {
  return length == 0 ? 1 : (length + mtu - 1) / mtu;
}

enum class Kind : uint8_t {
  kSend,
  kWrite,
  kRead,
  kCompareSwap,
  kFetchAdd,
  kReadResponse,
  kAcknowledge,
  kAtomicAcknowledge,
};

constexpr bool IsSendOrWrite(Kind kind) { return kind == Kind::kSend || kind == Kind::kWrite; }
constexpr bool IsResponse(Kind kind) {
  return kind == Kind::kReadResponse || kind == Kind::kAcknowledge ||
         kind == Kind::kAtomicAcknowledge;
}

// The AETH's syndromes. The low five bits of an ACK are credits, and those of an RNR NAK a time.
namespace syndrome {
inline constexpr uint8_t kTypeMask = 0x60;
inline constexpr uint8_t kAckWithoutCredits = 0x1F;
inline constexpr uint8_t kRnr = 0x20;
inline constexpr uint8_t kSequenceError = 0x60;
inline constexpr uint8_t kInvalidRequest = 0x61;
inline constexpr uint8_t kAccessError = 0x62;
inline constexpr uint8_t kOperationalError = 0x63;
}  // namespace syndrome

// The meaning of a packet. Only the fields that its kind has go on the wire.
struct Headers {
  Kind kind = Kind::kSend;
  bool first = true;
  bool last = true;
  uint64_t psn = 0;
  bool solicited = false;
  bool wants_ack = false;
  std::optional<uint32_t> immediate{};
  Extent remote{};
  uint64_t swap_or_add = 0;
  uint64_t compare = 0;
  uint8_t syndrome = syndrome::kAckWithoutCredits;
  uint32_t msn = 0;
  uint64_t original = 0;  // What an atomic found.
  ByteView data{};
};

bool IsOfService(const spec::TransportPacket& packet, Service service);
bool IsResponse(const spec::TransportPacket& packet);

// Nothing if the service has no such opcode, or the packet is too short for it.
std::optional<Headers> Parse(const spec::TransportPacket& packet, Service service);
// Leaves the keys and the QPs to the caller. The result refers to `room`.
using HeaderRoom = std::array<uint8_t, spec::atomic_eth::kLayout.bytes>;
spec::TransportFields Build(Service service, const Headers& headers, HeaderRoom& room);

// How long an RNR NAK with this timer code asks the requester to wait.
Duration RnrDelayOf(uint8_t code);

}  // namespace ibconform::transport
