// One deadline for each of many things, with the earliest at hand.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "reference/wire/types.h"

namespace ib::access {

template <class Key>
class Deadlines {
 public:
  void Set(const Key& key, Instant when) {
    Clear(key);
    by_key_.emplace(key, when);
    in_order_.emplace(when, key);
  }

  void Clear(const Key& key) {
    if (const auto entry = by_key_.extract(key)) in_order_.erase({entry.mapped(), key});
  }

  std::optional<Instant> Next() const {
    return in_order_.empty() ? std::nullopt : std::optional(in_order_.begin()->first);
  }

  // Removes and returns one whose time has come.
  std::optional<Key> TakeDue(Instant now) {
    if (in_order_.empty() || in_order_.begin()->first > now) return std::nullopt;
    const Key key = in_order_.begin()->second;
    Clear(key);
    return key;
  }

 private:
  std::map<Key, Instant> by_key_;
  std::set<std::pair<Instant, Key>> in_order_;
};

// The earlier of two deadlines, either of which may be absent.
inline std::optional<Instant> Earlier(std::optional<Instant> a, std::optional<Instant> b) {
  return a && b ? std::min(a, b) : std::max(a, b);
}

}  // namespace ib::access
