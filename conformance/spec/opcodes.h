// What the opcode in a BTH means, and the arithmetic of PSNs.
#pragma once

#include <cstdint>

#include "conformance/spec/types.h"

namespace ibconform::spec {

// The high three bits of an opcode.
enum class Service : uint8_t { kRc, kUc, kRd, kUd, kCongestion, kXrc };

// The low five.
enum class Operation : uint8_t {
  kSendFirst,
  kSendMiddle,
  kSendLast,
  kSendLastImmediate,
  kSendOnly,
  kSendOnlyImmediate,
  kWriteFirst,
  kWriteMiddle,
  kWriteLast,
  kWriteLastImmediate,
  kWriteOnly,
  kWriteOnlyImmediate,
  kRead,
  kReadFirst,
  kReadMiddle,
  kReadLast,
  kReadOnly,
  kAcknowledge,
  kAtomicAcknowledge,
  kCompareSwap,
  kFetchAdd,
  kResync,
  kSendLastInvalidate,
  kSendOnlyInvalidate,
};

constexpr Service ServiceOf(uint8_t opcode) { return static_cast<Service>(opcode >> 5); }
constexpr Operation OperationOf(uint8_t opcode) { return static_cast<Operation>(opcode & 0x1F); }

constexpr Psn PsnAfter(Psn psn, uint64_t packets) { return Psn((psn + packets) & 0xFF'FFFF); }
// Negative if `to` comes first.
constexpr int32_t PsnDistance(Psn from, Psn to) {
  return static_cast<int32_t>((to - from) << 8) >> 8;
}

}  // namespace ibconform::spec
