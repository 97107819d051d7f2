#include "conformance/model/selectors.h"

#include <fmt/format.h>

#include <array>
#include <numeric>

namespace ibconform::model {
namespace {

constexpr std::array kSelectorNames{"greater than", "less than", "exactly", "best"};

std::vector<uint64_t> CodesBetween(uint64_t first, uint64_t last) {
  std::vector<uint64_t> codes(last - first + 1);
  std::iota(codes.begin(), codes.end(), first);
  return codes;
}

// The nominal rate of an older link that carries as much data.
unsigned InOldCoding(unsigned megabits) {
  if (megabits % 14'000 == 0) return megabits / 14 * 17;
  return megabits % 25'000 == 0 ? megabits / 4 * 5 : megabits;
}

}  // namespace

bool SurelySlower(unsigned megabits, unsigned other_megabits) {
  return megabits < other_megabits && InOldCoding(megabits) < InOldCoding(other_megabits);
}

std::vector<uint64_t> Quantity::DefinedCodes() const {
  if (name == "mtu") return CodesBetween(1, 5);
  return is_rate() ? CodesBetween(2, 18) : std::vector<uint64_t>{0, 17, 18, 19, 20, 63};
}

std::vector<uint64_t> Quantity::UndefinedCodes() const {
  if (name == "mtu") return {0, 6, 7, 36, 63};
  return is_rate() ? std::vector<uint64_t>{0, 1, 35, 63} : std::vector<uint64_t>{};
}

bool Quantity::SurelyLess(uint64_t code, uint64_t other) const {
  return is_rate() ? SurelySlower(MegabitsOfRateCode(code), MegabitsOfRateCode(other))
                   : code < other;
}

bool Quantity::Fits(uint64_t code, uint64_t most) const {
  return (is_rate() ? MegabitsOfRateCode(code) : code) > 0 && !SurelyLess(most, code);
}

bool Constraint::MetBy(uint64_t other_code) const {
  if (selector == Selector::kBest) return true;
  if (other_code == code || selector == Selector::kExactly) return SurelyMetBy(other_code);
  return selector == Selector::kGreaterThan ? !quantity.SurelyLess(other_code, code)
                                            : !quantity.SurelyLess(code, other_code);
}

bool Constraint::SurelyMetBy(uint64_t other_code) const {
  switch (selector) {
    case Selector::kGreaterThan:
      return quantity.SurelyLess(code, other_code);
    case Selector::kLessThan:
      return quantity.SurelyLess(other_code, code);
    case Selector::kExactly:
      return other_code == code;
    default:
      return true;
  }
}

std::string Constraint::Name() const {
  return fmt::format("{} code {}", kSelectorNames[static_cast<size_t>(selector)], code);
}

std::vector<Constraint> ConstraintsOn(const Quantity& quantity) {
  std::vector<Constraint> constraints;
  for (size_t selector = 0; selector < kSelectorNames.size(); ++selector) {
    for (const uint64_t code : quantity.DefinedCodes()) {
      constraints.push_back({quantity, static_cast<Selector>(selector), code});
    }
  }
  return constraints;
}

}  // namespace ibconform::model
