// MTUs, rates and lifetimes, which a request names together with a selector.
#pragma once

#include <string>
#include <vector>

#include "conformance/model/vocabulary.h"

namespace ibconform::model {

// Since FDR a link carries more data than its nominal rate suggests: 25 Gb/s of EDR beat 30 of SDR.
// OpenSM ranks rates by data and opa-fm by name, so only what holds in both orders is demanded.
bool SurelySlower(unsigned megabits, unsigned other_megabits);

struct Quantity {
  std::string_view name;
  Field selector;
  Field value;

  bool is_rate() const { return name == "rate"; }
  // The codes that every SA since extended speeds knows (of lifetimes, the usual and the extremes),
  // and some that none does.
  std::vector<uint64_t> DefinedCodes() const;
  std::vector<uint64_t> UndefinedCodes() const;
  bool SurelyLess(uint64_t code, uint64_t other) const;
  // Whether a link whose own code is `most` can carry this one.
  bool Fits(uint64_t code, uint64_t most) const;
};

inline constexpr Quantity kPathMtu{"mtu", path_record::kMtuSelector, path_record::kMtu};
inline constexpr Quantity kPathRate{"rate", path_record::kRateSelector, path_record::kRate};
inline constexpr Quantity kPathLifetime{"lifetime", path_record::kLifeTimeSelector,
                                        path_record::kLifeTime};
inline constexpr Quantity kGroupMtu{"mtu", mc_member::kMtuSelector, mc_member::kMtu};
inline constexpr Quantity kGroupRate{"rate", mc_member::kRateSelector, mc_member::kRate};
inline constexpr Quantity kGroupLifetime{"lifetime", mc_member::kLifeTimeSelector,
                                         mc_member::kLifeTime};

struct Constraint {
  Quantity quantity;
  Selector selector;
  uint64_t code;

  Record AddedTo(const Record& request) const {
    return request.With(quantity.selector, selector).With(quantity.value, code);
  }
  // In either order of rates, and in both.
  bool MetBy(uint64_t other_code) const;
  bool SurelyMetBy(uint64_t other_code) const;
  bool MetBy(const Record& answer) const { return MetBy(answer.Get(quantity.value)); }
  // Such as "less than code 4". It starts the names of checks, so that each demand is pinned apart.
  std::string Name() const;
};

// Each selector with each defined code.
std::vector<Constraint> ConstraintsOn(const Quantity& quantity);

}  // namespace ibconform::model
