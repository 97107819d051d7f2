// Addresses, keys and time. Each has a type of its own, in host byte order.
#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <span>
#include <vector>

namespace ib {

using Bytes = std::vector<uint8_t>;
using ByteView = std::span<const uint8_t>;

using Duration = std::chrono::nanoseconds;
using Instant = std::chrono::time_point<std::chrono::steady_clock, Duration>;

// Timeouts travel as 5-bit exponents of 4.096 us.
constexpr Duration TimeoutOf(unsigned exponent) { return Duration(int64_t{4096} << exponent); }

enum class Lid : uint16_t {};
enum class Guid : uint64_t {};
enum class PKey : uint16_t {};
enum class QKey : uint32_t {};
enum class Qpn : uint32_t {};
enum class Psn : uint32_t {};

// The number behind one of these types, or behind any other enum.
template <class Enum>
constexpr auto Raw(Enum value) {
  return static_cast<std::underlying_type_t<Enum>>(value);
}

struct Gid {
  uint64_t prefix = 0;
  Guid guid{};

  friend constexpr auto operator<=>(const Gid&, const Gid&) = default;
};

inline constexpr Lid kNoLid{0};
inline constexpr Lid kFirstMulticastLid{0xC000};
// Any port takes a packet for this LID. In a directed route it says "no LID is used at this end".
inline constexpr Lid kPermissiveLid{0xFFFF};
inline constexpr Qpn kSmiQp{0};
inline constexpr Qpn kGsiQp{1};
inline constexpr QKey kGsiQKey{0x80010000};
inline constexpr PKey kDefaultPKey{0xFFFF};
inline constexpr uint64_t kLinkLocalPrefix = 0xFE80'0000'0000'0000;

constexpr Lid operator+(Lid base, unsigned offset) { return static_cast<Lid>(Raw(base) + offset); }
constexpr bool IsUnicast(Lid lid) { return lid != kNoLid && lid < kFirstMulticastLid; }

// A P_Key is a 15-bit partition number under a membership bit.
constexpr PKey AsFullMember(PKey key) { return static_cast<PKey>(Raw(key) | 0x8000); }
constexpr PKey AsLimitedMember(PKey key) { return static_cast<PKey>(Raw(key) & 0x7FFF); }
constexpr bool IsFullMember(PKey key) { return key == AsFullMember(key); }
constexpr bool IsValid(PKey key) { return AsLimitedMember(key) != PKey{0}; }
constexpr bool SamePartition(PKey a, PKey b) { return AsLimitedMember(a) == AsLimitedMember(b); }

// Two limited members cannot talk to each other.
constexpr bool CanTalk(PKey a, PKey b) {
  return IsValid(a) && SamePartition(a, b) && (IsFullMember(a) || IsFullMember(b));
}

}  // namespace ib
