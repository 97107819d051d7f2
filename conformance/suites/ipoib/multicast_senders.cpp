// How a sender finds a multicast group, and follows it as it comes and goes.
#include "conformance/rigs/ipoib/link.h"
#include "conformance/spec/requirements/ipoib_driver.h"
#include "conformance/spec/requirements/ipoib_multicast.h"

namespace ibconform::suites::ipoib {
namespace {

CONFORMANCE_TEST(ipoib_multicast, first_packet_waits_for_the_join,
                 Verifies(req::kIpoibQueuesForJoin), IpoibNeeds()) {
  Link link(test);
  link.peer().Join(SomeGroup());
  const Bytes packet = link.PacketTo(SomeGroup());
  link.stack().Send(packet);
  const auto is_it = [&](const Frame& frame) {
    return frame.port == &link.port &&
           !std::ranges::search(frame.packet.payload(), TailOf(packet)).empty();
  };
  Expect("the first packet is sent once the interface has joined",
         link.subnet.Poll([&] { return !link.subnet.wire().Sent(is_it).empty(); }));
}

CONFORMANCE_TEST(ipoib_multicast, sender_becomes_a_listener, Verifies(req::kIpoibListens),
                 IpoibNeeds()) {
  Link link(test);
  link.peer().Join(SomeGroup());
  Given({req::kIpoibSenderJoins, "packets reach the group"}, link.Reach(link.peer(), SomeGroup()));
  link.stack().Join(SomeGroup());
  Expect("the group's packets come up", link.IsReached(link.peer(), SomeGroup()));
}

CONFORMANCE_TEST(ipoib_multicast, listener_becomes_a_sender, Verifies(req::kIpoibSenderJoins),
                 IpoibNeeds()) {
  Link link(test);
  link.peer().Join(SomeGroup());
  link.stack().Join(SomeGroup());
  Given({req::kIpoibListens, "the interface joins"}, link.AwaitMember(SomeGroup()));
  link.stack().Leave(SomeGroup());
  link.subnet.Poll([&] { return link.JoinStateIn(SomeGroup()) == 0; });
  Expect("its packets reach the group", link.Reach(link.peer(), SomeGroup()));
}

bool ReachesItsMlid(Link& link) {
  const auto reaches = [&] {
    const Message* message = link.Reach(link.peer(), SomeGroup(), 1s);
    return message && message->envelope.destination == link.peer().ToGroup(SomeGroup()).destination;
  };
  return link.subnet.Poll(reaches, kRecoveryTime);
}

CONFORMANCE_TEST(ipoib_multicast, listener_comes_later, Verifies(req::kIpoibSenderJoins),
                 IpoibNeeds()) {
  Link link(test);
  link.Reach(link.peer(), SomeGroup(), 1s);
  link.peer().Join(SomeGroup());
  Expect("packets reach the new listener", ReachesItsMlid(link));
}

CONFORMANCE_TEST(ipoib_multicast, group_is_made_anew, Verifies(req::kIpoibSenderJoins),
                 IpoibNeeds()) {
  Link link(test);
  link.peer().Join(SomeGroup());
  Given({req::kIpoibSenderJoins, "packets reach the group"}, link.Reach(link.peer(), SomeGroup()));
  link.peer().Leave(SomeGroup());
  link.subnet.AwaitQuiet();
  link.peer().Join(Ip("239.9.9.9"));  // It may take the old MLID.
  link.peer().Join(SomeGroup());
  Expect("packets go to the MLID that the group has now", ReachesItsMlid(link));
}

CONFORMANCE_TEST(ipoib_multicast, sender_subscribes_to_traps, Verifies(req::kIpoibSubscribes),
                 IpoibNeeds()) {
  Link link(test);
  link.peer().Join(SomeGroup());
  Given({req::kIpoibSenderJoins, "packets reach the group"}, link.Reach(link.peer(), SomeGroup()));
  const auto subscribed = [&](Trap trap) {
    return std::ranges::any_of(link.SaRequests(), [&](const Frame& frame) {
      const Record info = frame.packet.mad().Part(sa::kData, inform_info::kLayout);
      const uint64_t number = info.Get(inform_info::kTrapNumber);
      return frame.Is(Method::kSet, inform_info::kLayout) && info.Get(inform_info::kSubscribe) &&
             (number == static_cast<uint64_t>(trap) || number == 0xFFFF);
    });
  };
  const auto to_both = [&] {
    return subscribed(Trap::kGroupCreated) && subscribed(Trap::kGroupDeleted);
  };
  Expect("it subscribes to traps 66 and 67", link.subnet.Poll(to_both, kRecoveryTime));
}

CONFORMANCE_TEST(ipoib_multicast, subscribes_after_an_outage,
                 Verifies(req::kIpoibSubscribesAgain, req::kIpoibLeavesWhenDown),
                 IpoibNeeds(Ability::kVirtualTime)) {
  const auto has_asked = std::make_shared<bool>();
  const auto lose_subscriptions = [has_asked](Subnet& subnet) {
    const auto lose = [has_asked, &subnet, end = subnet.now() + 30s](const Port&, Packet& packet) {
      const bool asks = Frame{{}, nullptr, packet}.Is(Method::kSet, inform_info::kLayout);
      *has_asked |= asks;
      return fabric::Disposition{.drop = asks && subnet.now() < end};
    };
    subnet.control().Intercept(fabric::Stage::kLeavingSource, lose);
  };
  Link link(test, {.before_start = lose_subscriptions});
  link.peer().Join(SomeGroup());
  Given({req::kIpoibSenderJoins, "packets reach the group"}, link.Reach(link.peer(), SomeGroup()));
  if (!link.subnet.Poll([&] { return *has_asked; }))
    NotApplicable("the interface does not subscribe");
  Expect({req::kIpoibSubscribesAgain, "it subscribes once the SA answers"},
         link.subnet.Poll([&] { return link.IsSubscribed(); }, 120s));
  link.interface().SetUp(false);
  Expect({req::kIpoibLeavesWhenDown, "it cancels its subscriptions"},
         link.subnet.Poll([&] { return !link.IsSubscribed(); }));
}

void ReachesRouters(Scenario& test, const IpAddress& routers, const IpAddress& group) {
  Link link(test);
  link.peer().Join(routers);
  const bool heard = link.Reach(link.peer(), group);
  Expect("the routers hear the packet, or the group is created",
         heard || link.JoinStateIn(group) != 0);
}

CONFORMANCE_TEST(ipoib_multicast, ipv4_routers_get_the_rest, Verifies(req::kIpoibRouters),
                 IpoibNeeds()) {
  ReachesRouters(test, Ip("224.0.0.2"), SomeGroup());
}

CONFORMANCE_TEST(ipoib_multicast, ipv6_routers_get_the_rest, Verifies(req::kIpoibRouters),
                 IpoibNeeds()) {
  ReachesRouters(test, Ip("ff02::2"), Ip("ff05::1:3"));
}

CONFORMANCE_TEST(ipoib_multicast, sa_is_not_asked_each_time, Verifies(req::kIpoibCachesGroups),
                 IpoibNeeds()) {
  constexpr size_t kPackets = 40;
  Link link(test);
  link.peer().Join(SomeGroup());
  Given({req::kIpoibSenderJoins, "packets reach the group"}, link.Reach(link.peer(), SomeGroup()));
  const Instant start = link.subnet.now();
  for (size_t i = 0; i < kPackets; ++i)
    Given({req::kIpoibSenderJoins, "packets reach the group"},
          link.Reach(link.peer(), SomeGroup()));
  ExpectThat("the SA gets few requests", link.SaRequests(start).size(), Lt(kPackets / 2));
}

}  // namespace
}  // namespace ibconform::suites::ipoib
