#include "reference/access/quota.h"

#include <gtest/gtest.h>

namespace ib::access {
namespace {

size_t TakeAll(Quota<int>& quota, int peer) {
  size_t taken = 0;
  for (; quota.HasRoomFor(peer); ++taken) quota.Take(peer);
  return taken;
}

TEST(Quota, GivesEachGreedyPeerHalfOfWhatIsLeft) {
  Quota<int> quota(16);
  for (int peer = 0; const size_t share : {8, 4, 2, 1, 1, 0})
    EXPECT_EQ(TakeAll(quota, peer++), share);
}

TEST(Quota, GivesWhatComesBackToThoseThatHaveLess) {
  Quota<int> quota(16);
  TakeAll(quota, 0);
  TakeAll(quota, 1);
  quota.GiveBack(0);
  EXPECT_EQ(TakeAll(quota, 0), 0);
  EXPECT_EQ(TakeAll(quota, 1), 1);
}

TEST(Quota, HasNoRoomWhileItIsOverdrawn) {
  Quota<int> quota(16);
  quota.Take(0, 20);
  EXPECT_FALSE(quota.HasRoomFor(1));
  quota.GiveBack(0, 20);
  EXPECT_EQ(TakeAll(quota, 0), 8);
}

}  // namespace
}  // namespace ib::access
