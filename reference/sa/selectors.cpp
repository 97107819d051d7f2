#include "reference/sa/selectors.h"

#include <algorithm>

namespace ib::sa {
namespace {

using wire::Selector;

unsigned Magnitude(wire::Mtu mtu) { return Raw(mtu); }
unsigned Magnitude(wire::Rate rate) { return wire::MegabitsOf(rate); }
unsigned Magnitude(uint8_t life) { return life; }

template <class Value>
bool Meets(Value value, const Wish<Value>& wish) {
  const std::strong_ordering order = Magnitude(value) <=> Magnitude(wish.value);
  if (wish.selector == Selector::kGreaterThan) return std::is_gt(order);
  if (wish.selector == Selector::kLessThan) return std::is_lt(order);
  return wish.selector == Selector::kBest || std::is_eq(order);
}

std::optional<wire::Mtu> Below(wire::Mtu mtu) {
  if (mtu <= wire::Mtu::k256) return std::nullopt;
  return static_cast<wire::Mtu>(Raw(mtu) - 1);
}

std::optional<wire::Rate> Below(wire::Rate rate) {
  const auto place = std::ranges::find(wire::AllRates(), rate);
  if (place == wire::AllRates().begin()) return std::nullopt;
  return *std::prev(place);
}

std::optional<uint8_t> Below(uint8_t life) {
  if (life == 0) return std::nullopt;
  return life - 1;
}

template <class Value>
std::optional<Value> Highest(Value limit, const Wish<Value>& wish) {
  std::optional<Value> value = limit;
  while (value && !Meets(*value, wish)) value = Below(*value);
  return value;
}

}  // namespace

bool Wishes::valid() const {
  return (mtu.selector == Selector::kBest || IsDefined(mtu.value)) &&
         (rate.selector == Selector::kBest || IsDefined(rate.value));
}

bool Wishes::AreMetBy(const Quality& quality) const {
  return Meets(quality.mtu, mtu) && Meets(quality.rate, rate) && Meets(quality.life, life);
}

std::optional<Quality> Wishes::BestWithin(const Quality& limit) const {
  const auto best_mtu = Highest(limit.mtu, mtu);
  const auto best_rate = Highest(limit.rate, rate);
  const auto best_life = Highest(limit.life, life);
  if (!best_mtu || !best_rate || !best_life) return std::nullopt;
  return Quality{*best_mtu, *best_rate, *best_life};
}

}  // namespace ib::sa
