// A peer that calls and calls. The conformance suites cannot test this: each CM has its own limit.
#include <gtest/gtest.h>

#include "reference/access/cm/connection_manager.h"

namespace ib::cm {
namespace {

class FullCm : public testing::Test {
 protected:
  static constexpr uint32_t kShare = ConnectionManager::kMaxConnections / 2;
  static constexpr Lid kGreedy{9};

  FullCm() { manager.Listen(ServiceId{0}); }

  // These return the answer, which is none if the user is asked.
  access::Outbox Call(Lid from) {
    const wire::Req request{
        .local_comm_id = CommId{++asked}, .qpn = Qpn{asked}, .mtu = wire::Mtu::k256};
    return manager.OnMessage(MessageOf(request, asked, {.lid = from}), {});
  }
  access::Outbox LookUp(Lid from) {
    return manager.OnMessage(MessageOf(wire::SidrReq{++asked}, 0, {.lid = from}), {});
  }

  ConnectionManager manager{Guid{1}, 1};
  uint32_t asked = 0;
};

TEST_F(FullCm, RefusesAPeerPastItsShareUntilAConnectionEnds) {
  while (asked < kShare) ASSERT_TRUE(Call(kGreedy).empty());
  EXPECT_EQ(BodyOf<wire::Rej>(Call(kGreedy).at(0).message).reason,
            wire::RejectReason::kNoResources);
  EXPECT_EQ(BodyOf<wire::SidrRep>(LookUp(kGreedy).at(0).message).status, wire::SidrStatus::kNoQp);

  manager.With(CommId{1}, [](Connection& connection) { return connection.Reject({}, {}); });
  std::ignore = manager.TakeOutbox();
  EXPECT_TRUE(Call(kGreedy).empty());
  EXPECT_TRUE(Call(Lid{10}).empty());
  EXPECT_TRUE(LookUp(Lid{10}).empty());
}

TEST_F(FullCm, CountsALookupUntilItIsAnswered) {
  ASSERT_TRUE(LookUp(kGreedy).empty());
  while (asked < kShare) ASSERT_TRUE(Call(kGreedy).empty());
  EXPECT_FALSE(Call(kGreedy).empty());
  manager.AnswerSidr(CommId{1}, {});
  std::ignore = manager.TakeOutbox();
  EXPECT_TRUE(Call(kGreedy).empty());
}

}  // namespace
}  // namespace ib::cm
