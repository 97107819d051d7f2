// The keys that have passed on the wire, so that they are known again where they do not belong.
#pragma once

#include <optional>
#include <unordered_set>

#include "conformance/spec/types.h"

namespace ibconform::checkers {

class Secrets {
 public:
  // A key of 64 bits, or of a multiple of that. One as plain as 1 is left out, since other data may
  // equal it by chance.
  void Learn(ByteView key);
  // The offset of the first key in `bytes` that is not also in `own`.
  std::optional<size_t> FindIn(ByteView bytes, ByteView own = {}) const;

 private:
  std::unordered_set<uint64_t> words_;
};

}  // namespace ibconform::checkers
