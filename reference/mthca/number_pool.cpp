#include "reference/mthca/number_pool.h"

#include "reference/mthca/errors.h"

namespace ib::mthca {

uint32_t NumberPool::Take(uint32_t count) {
  const auto fits = [&](uint32_t start) { return count <= end_ - start; };
  uint32_t start = FirstFit(next_, count);
  if (!fits(start)) start = FirstFit(first_, count);
  Require(fits(start), "one of the adapter's tables is full");
  next_ = start + count;
  taken_[start] = next_;
  return start;
}

// No run reaches across `from`, which is the pool's start or the end of the latest run.
uint32_t NumberPool::FirstFit(uint32_t from, uint32_t count) const {
  for (auto run = taken_.lower_bound(from); run != taken_.end() && run->first - from < count; ++run)
    from = run->second;
  return from;
}

}  // namespace ib::mthca
