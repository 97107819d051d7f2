// The conformance suites allow a CM that leaves redirection to its user. This one follows it.
#include "reference/access/redirection.h"

#include <gtest/gtest.h>

#include "reference/access/cm/connection_manager.h"

namespace ib::cm {
namespace {

class RedirectedCall : public testing::Test {
 protected:
  RedirectedCall() {
    caller.Connect({.mtu = wire::Mtu::k256}, {.lid = Lid{2}}, {});
    std::ignore = caller.TakeOutbox();
  }

  access::Outbox RedirectTo(Lid lid) {
    wire::Rej reject{.remote_comm_id = CommId{1},
                     .reason = wire::RejectReason::kPortAndCmRedirection};
    const Bytes where =
        Encode(wire::ClassPortInfo{.redirect_lid = lid, .redirect_qp = Qpn{0x4242}});
    std::ranges::copy(where, reject.ari.begin());
    return caller.OnMessage(MessageOf(reject, 0, {.lid = Lid{2}}), {});
  }

  ConnectionManager caller{Guid{1}, 1};
};

TEST_F(RedirectedCall, GoesWhereTheRejSaysWithoutItsUser) {
  const access::Outbox again = RedirectTo(Lid{7});
  ASSERT_EQ(again.size(), 1);
  EXPECT_EQ(again[0].message.peer.lid, Lid{7});
  EXPECT_EQ(again[0].message.peer.qpn, Qpn{0x4242});
  EXPECT_FALSE(caller.TakeEvent());
}

TEST_F(RedirectedCall, IsLeftToItsUserInTheEnd) {
  for (unsigned turn = 0; turn < access::kMostRedirections; ++turn)
    ASSERT_EQ(RedirectTo(Lid{7}).size(), 1);
  EXPECT_TRUE(RedirectTo(Lid{7}).empty());
  EXPECT_EQ(caller.TakeEvent().value().kind, Event::Kind::kRejected);
}

}  // namespace
}  // namespace ib::cm
