#include "reference/mthca/number_pool.h"

#include <gtest/gtest.h>

#include "reference/mthca/errors.h"

namespace ib::mthca {
namespace {

TEST(NumberPool, UsesAFreedNumberLast) {
  NumberPool pool(5, 8);
  pool.GiveBack(pool.Take());
  EXPECT_EQ(pool.Take(), 6U);
  EXPECT_EQ(pool.Take(), 7U);
  EXPECT_EQ(pool.Take(), 5U);
  EXPECT_THROW(pool.Take(), Refusal);
}

TEST(NumberPool, FindsTheOnlyGapThatFits) {
  NumberPool pool(0, 10);
  for (const uint32_t count : {2, 1, 3, 4}) pool.Take(count);
  pool.GiveBack(0);
  pool.GiveBack(3);
  EXPECT_THROW(pool.Take(4), Refusal);
  EXPECT_EQ(pool.Take(3), 3U);
  EXPECT_EQ(pool.Take(2), 0U);
}

}  // namespace
}  // namespace ib::mthca
