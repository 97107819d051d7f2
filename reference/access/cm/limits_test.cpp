// A peer that calls and calls. The conformance suites cannot test this: each CM has its own limit.
#include <gtest/gtest.h>

#include "reference/access/cm/connection_manager.h"

namespace ib::cm {
namespace {

TEST(FullCm, RefusesCallsAndLookupsUntilAConnectionEnds) {
  ConnectionManager manager(Guid{1}, 1);
  manager.Listen(ServiceId{0});
  const auto call = [&](uint32_t number) {
    const wire::Req request{
        .local_comm_id = CommId{number}, .qpn = Qpn{number}, .mtu = wire::Mtu::k256};
    return manager.OnMessage(MessageOf(request, number, {}), {});
  };
  constexpr uint32_t kOneMore = ConnectionManager::kMaxConnections + 1;
  for (uint32_t number = 1; number < kOneMore; ++number) ASSERT_TRUE(call(number).empty());

  EXPECT_EQ(BodyOf<wire::Rej>(call(kOneMore).at(0).message).reason,
            wire::RejectReason::kNoResources);
  const access::Outbox answer = manager.OnMessage(MessageOf(wire::SidrReq{}, 0, {}), {});
  EXPECT_EQ(BodyOf<wire::SidrRep>(answer.at(0).message).status, wire::SidrStatus::kNoQp);

  manager.With(CommId{1}, [](Connection& connection) { return connection.Reject({}, {}); });
  std::ignore = manager.TakeOutbox();
  EXPECT_TRUE(call(kOneMore).empty());
}

}  // namespace
}  // namespace ib::cm
