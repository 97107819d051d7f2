// What a checker remembers of conversations. Those that have long been silent are forgotten, which
// bounds the memory, and is no worse than a capture that starts in the middle of them.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <utility>

namespace ibconform::checkers {

struct Key {
  uint64_t who = 0;   // LIDs, a class.
  uint64_t what = 0;  // A TID, a QPN, an id.

  friend bool operator==(const Key&, const Key&) = default;
};

constexpr uint64_t Who(uint16_t first, uint16_t second, uint8_t kind = 0) {
  return uint64_t{kind} << 32 | uint64_t{first} << 16 | second;
}

template <class State>
class Recent {
 public:
  // So many are kept for certain, and at most twice as many.
  static constexpr size_t kKept = 32768;

  // A pointer or a reference lasts until the next call.
  State* Find(const Key& key) {
    if (const auto found = young_.find(key); found != young_.end()) return &found->second;
    return old_.contains(key) ? &(*this)[key] : nullptr;
  }

  State& operator[](const Key& key) {
    if (const auto found = young_.find(key); found != young_.end()) return found->second;
    auto aged = old_.extract(key);
    if (young_.size() == kKept) old_ = std::exchange(young_, {});
    return aged ? young_.insert(std::move(aged)).position->second : young_[key];
  }

 private:
  struct Hash {
    size_t operator()(const Key& key) const noexcept {
      return key.who * 0x9E37'79B9'7F4A'7C15 + key.what;
    }
  };
  std::unordered_map<Key, State, Hash> young_;
  std::unordered_map<Key, State, Hash> old_;
};

}  // namespace ibconform::checkers
