// What schemata.py writes into its copy of the code: a switch at each place, of which one is on.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <span>

namespace mutant {

inline constexpr const char* kVariable = "IBCONFORM_MUTANT";
inline constexpr long kNone = -1;

// A program that a test starts learns from its environment which one is on.
inline long chosen = getenv(kVariable) ? strtol(getenv(kVariable), nullptr, 10) : kNone;
// For each mutant, how often it would have made a difference. Empty if nobody asks.
inline std::span<uint32_t> chances;

inline bool IsOn(long number) {
  if (!chances.empty()) ++chances[number];
  return number == chosen;
}

// `a < b` becomes `a << Bound{number} < b`. The shift takes exactly the comparison's left operand,
// so nobody has to parse it.
struct Bound {
  long number;
};

template <class Value>
struct Operand {
  const Value& value;
  long number;

  bool Choose(bool right, bool wrong) const { return right != (right != wrong && IsOn(number)); }
  bool operator<(const auto& other) const { return Choose(value < other, value <= other); }
  bool operator<=(const auto& other) const { return Choose(value <= other, value < other); }
  bool operator>(const auto& other) const { return Choose(value > other, value >= other); }
  bool operator>=(const auto& other) const { return Choose(value >= other, value > other); }
};

template <class Value>
Operand<Value> operator<<(const Value& value, Bound bound) {
  return {value, bound.number};
}

}  // namespace mutant
