// The tester's own names for addresses, keys and time.
#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <iosfwd>
#include <span>
#include <string>
#include <vector>

namespace ibconform {

using Bytes = std::vector<uint8_t>;
using ByteView = std::span<const uint8_t>;

using Duration = std::chrono::nanoseconds;
using Instant = std::chrono::time_point<std::chrono::steady_clock, Duration>;
using std::chrono_literals::operator""us;
using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""s;

// The time that a 5-bit timeout code stands for: 4.096 us times 2^code.
constexpr Duration TimeoutOf(unsigned code) { return Duration(int64_t{4096} << code); }

// One kind of number cannot be passed for another, yet each reads as a plain integer, because
// tests compute with them and write them into fields.
template <class Tag, class Integer>
class Number {
 public:
  constexpr Number() = default;
  constexpr explicit Number(uint64_t value) : value_(static_cast<Integer>(value)) {}
  constexpr operator Integer() const { return value_; }
  constexpr Integer value() const { return value_; }

 private:
  Integer value_ = 0;
};

using Lid = Number<struct LidTag, uint16_t>;
using Guid = Number<struct GuidTag, uint64_t>;
using PKey = Number<struct PKeyTag, uint16_t>;
using Qpn = Number<struct QpnTag, uint32_t>;
using Psn = Number<struct PsnTag, uint32_t>;

inline constexpr Lid kFirstMulticastLid{0xC000};
inline constexpr Lid kPermissiveLid{0xFFFF};
inline constexpr PKey kDefaultPKey{0xFFFF};
inline constexpr Qpn kSmiQp{0};
inline constexpr Qpn kGsiQp{1};
inline constexpr Qpn kMulticastQp{0xFFFFFF};
inline constexpr uint32_t kGsiQKey = 0x80010000;
inline constexpr uint64_t kLinkLocalPrefix = 0xFE80000000000000;
inline constexpr uint8_t kManagementVl = 15;

constexpr bool IsMulticast(Lid lid) { return lid >= kFirstMulticastLid && lid != kPermissiveLid; }

constexpr PKey Full(PKey key) { return PKey(key | 0x8000U); }
constexpr PKey Limited(PKey key) { return PKey(key & 0x7FFFU); }
constexpr bool IsFull(PKey key) { return key == Full(key); }
constexpr bool IsValid(PKey key) { return Limited(key) != 0; }

// Two keys match if they name one valid partition and at least one is a full member.
constexpr bool PKeysMatch(PKey a, PKey b) {
  return IsValid(a) && Limited(a) == Limited(b) && (IsFull(a) || IsFull(b));
}

struct Gid {
  uint64_t prefix = 0;
  Guid guid{};

  friend constexpr auto operator<=>(const Gid&, const Gid&) = default;
};

std::string ToString(const Gid& gid);
std::string ToHex(ByteView bytes);
std::ostream& operator<<(std::ostream& out, const Gid& gid);

}  // namespace ibconform
