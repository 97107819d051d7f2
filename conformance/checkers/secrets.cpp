#include "conformance/checkers/secrets.h"

#include <algorithm>
#include <set>

#include "conformance/spec/field.h"

namespace ibconform::checkers {
namespace {

constexpr size_t kWordSize = 8;
constexpr size_t kFewestDifferentBytes = 4;
// One for each unicast LID, and as many more.
constexpr size_t kMostSecrets = 100'000;

uint64_t WordOf(ByteView bytes) { return spec::Read(bytes, {"", 0, 64}); }

}  // namespace

void Secrets::Learn(ByteView key) {
  for (; key.size() >= kWordSize && words_.size() < kMostSecrets; key = key.subspan(kWordSize)) {
    const uint64_t word = WordOf(key);
    if (word == 0 || words_.contains(word)) continue;
    if (std::set(key.begin(), key.begin() + kWordSize).size() >= kFewestDifferentBytes)
      words_.insert(word);
  }
}

std::optional<size_t> Secrets::FindIn(ByteView bytes, ByteView own) const {
  for (size_t at = 0; !words_.empty() && at + kWordSize <= bytes.size(); ++at) {
    const ByteView word = bytes.subspan(at, kWordSize);
    if (words_.contains(WordOf(word)) && std::ranges::search(own, word).empty()) return at;
  }
  return std::nullopt;
}

}  // namespace ibconform::checkers
