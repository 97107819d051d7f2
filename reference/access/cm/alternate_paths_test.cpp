// What the conformance suites cannot ask of every CM: its choices about alternate paths.
#include <gtest/gtest.h>

#include "reference/access/cm/connection_manager.h"

namespace ib::cm {
namespace {

constexpr wire::Lap kSlowPath{.path = {.local_lid = Lid{3}, .local_ack_timeout = 20}};

// Each has one connection, with id 1, to the other.
class TwoCms : public testing::Test {
 protected:
  TwoCms() {
    passive.Listen(ServiceId{0});
    active.Connect({.mtu = wire::Mtu::k256}, {.lid = Lid{2}}, {});
    Exchange();
    passive.With(kId, [](Connection& c) { return c.Accept({}, {}); });
    Exchange();
    active.With(kId, [](Connection& c) { return c.Confirm({}); });
    Exchange();
    while (active.TakeEvent() || passive.TakeEvent()) continue;
  }

  void Exchange() {
    const auto carry = [](const access::Outbox& outbox, ConnectionManager& to) {
      access::Outbox answers;
      for (const access::Outgoing& sent : outbox)
        std::ranges::copy(to.OnMessage(sent.message, {}), std::back_inserter(answers));
      return answers;
    };
    const access::Outbox from_passive = passive.TakeOutbox();
    carry(carry(active.TakeOutbox(), passive), active);
    carry(carry(from_passive, active), passive);
  }
  void Offer() {
    ASSERT_TRUE(active.With(kId, [](Connection& c) { return c.OfferPath(kSlowPath, {}); }));
    Exchange();
  }
  void Agree() {
    passive.With(kId, &Connection::WelcomePaths);
    Offer();
    ASSERT_TRUE(passive.With(kId, [](Connection& c) { return c.AnswerPath({}); }));
    Exchange();
  }

  static constexpr CommId kId{1};
  ConnectionManager active{Guid{1}, 1};
  ConnectionManager passive{Guid{2}, 1};
};

TEST_F(TwoCms, AnswerForAUserThatWantsNoPaths) {
  Offer();
  EXPECT_FALSE(passive.TakeEvent());
  EXPECT_EQ(std::get<wire::Apr>(active.TakeEvent().value().message).status,
            wire::ApStatus::kUnsupported);
  EXPECT_FALSE(active.With(kId, [](Connection& c) { return c.NoteMigration({}); }));
}

TEST_F(TwoCms, WaitLongerForAUserThatAsksForTime) {
  passive.With(kId, &Connection::WelcomePaths);
  Offer();
  ASSERT_TRUE(passive.With(kId, [](Connection& c) { return c.SendMra(22); }));
  Exchange();
  EXPECT_GT(active.NextDeadline(), Instant(TimeoutOf(22)));
}

TEST_F(TwoCms, StayInTimeWaitForTheSlowerPath) {
  Agree();
  active.With(kId, [](Connection& c) { return c.Disconnect({}, {}); });
  Exchange();
  EXPECT_EQ(active.NextDeadline(), Instant(TimeoutOf(20)));
  EXPECT_EQ(passive.NextDeadline(), Instant(TimeoutOf(20)));
}

TEST_F(TwoCms, FollowTheirQpsToTheAlternatePath) {
  Agree();
  active.With(
      kId, [](Connection& c) { return c.NoteMigration({.lid = Lid{4}}) && c.Disconnect({}, {}); });
  EXPECT_EQ(active.TakeOutbox().at(0).message.peer.lid, Lid{4});
}

}  // namespace
}  // namespace ib::cm
