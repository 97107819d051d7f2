#include "conformance/checkers/recent.h"

#include <functional>
#include <string_view>

namespace ibconform::checkers {
namespace {

constexpr unsigned kBitsPerKey = 7;

// All bits of a key lie in one word, so that a packet costs one access to memory.
struct Footprint {
  Footprint(const Key& key, size_t words) {
    const uint64_t hash =
        std::hash<std::string_view>()({reinterpret_cast<const char*>(&key), sizeof key});
    word = (hash >> 6 * kBitsPerKey) % words;
    for (unsigned i = 0; i < kBitsPerKey; ++i) bits |= uint64_t{1} << (hash >> 6 * i & 63);
  }

  size_t word = 0;
  uint64_t bits = 0;
};

}  // namespace

void KeyFilter::Add(const Key& key) {
  words_.resize(size_);
  const Footprint print(key, size_);
  words_[print.word] |= print.bits;
}

bool KeyFilter::MayHave(const Key& key) const {
  if (words_.empty()) return false;
  const Footprint print(key, size_);
  return (words_[print.word] & print.bits) == print.bits;
}

}  // namespace ibconform::checkers
