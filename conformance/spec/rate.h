// Link widths and speeds, and the rate codes that the SA gives for them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace ibconform::spec {

// The values are the number of lanes.
enum class Width : uint8_t { k1x = 1, k2x = 2, k4x = 4, k8x = 8, k12x = 12 };

// In rising order. FDR10 is a vendor's speed, which standard attributes show as QDR.
enum class Speed : uint8_t { kSdr, kDdr, kQdr, kFdr10, kFdr, kEdr, kHdr, kNdr };

struct LinkRate {
  Width width = Width::k4x;
  Speed speed = Speed::kQdr;

  friend constexpr bool operator==(LinkRate, LinkRate) = default;
};

// The nominal rate, which is what rate codes count in.
constexpr unsigned MegabitsOf(LinkRate rate) {
  constexpr std::array kPerLane{2500U, 5000U, 10000U, 10000U, 14000U, 25000U, 50000U, 100000U};
  return static_cast<unsigned>(rate.width) * kPerLane[static_cast<unsigned>(rate.speed)];
}

// Indexed by rate code; zero where the code is not defined. Codes are not in order of speed.
inline constexpr std::array<unsigned, 25> kMegabitsOfRateCode{
    0,      0,      2500,  10000,  30000,  5000,   20000,  40000,  60000,
    80000,  120000, 14000, 56000,  112000, 168000, 25000,  100000, 200000,
    300000, 28000,  50000, 400000, 600000, 800000, 1200000};

constexpr unsigned MegabitsOfRateCode(uint64_t code) {
  return code < kMegabitsOfRateCode.size() ? kMegabitsOfRateCode[code] : 0;
}

constexpr std::optional<uint8_t> RateCodeOf(unsigned megabits) {
  for (unsigned code = 2; code < kMegabitsOfRateCode.size(); ++code) {
    if (kMegabitsOfRateCode[code] == megabits) return static_cast<uint8_t>(code);
  }
  return std::nullopt;
}

}  // namespace ibconform::spec
