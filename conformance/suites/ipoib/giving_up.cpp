// An interface that goes down drops what it was about to ask for.
#include "conformance/rigs/ipoib/link.h"
#include "conformance/spec/requirements/ipoib_connected.h"
#include "conformance/spec/requirements/ipoib_driver.h"

namespace ibconform::suites::ipoib {
namespace {

// The peer would else keep its half until it times out.
CONFORMANCE_TEST(ipoib_teardown, peer_is_told_of_a_call_that_is_given_up,
                 Verifies(req::kIpoibTearsDown), IpoibNeeds()) {
  Link link(test, Connected());
  Connector& connector = link.peer().connector;
  connector.policy = Connector::Policy::kIgnore;
  link.stack().Send(link.PacketTo(link.peer().ip(Family::kIpv4)));
  if (!link.subnet.Poll([&] { return !connector.Heard(cm_req::kLayout).empty(); }))
    NotApplicable("the interface calls nobody");
  link.interface().SetUp(false);
  link.subnet.Watch(kQuietTime);
  connector.AnswerNow(Connector::Policy::kAccept);
  const auto is_told = [&] {
    return !connector.Heard(cm_rej::kLayout).empty() || !connector.Heard(cm_dreq::kLayout).empty();
  };
  Expect("the peer gets a REJ or a DREQ", link.subnet.Poll(is_told, kRecoveryTime));
}

CONFORMANCE_TEST(ipoib_join, refused_subscription_is_not_tried_while_down,
                 Verifies(req::kIpoibLeavesWhenDown), IpoibNeeds(Ability::kVirtualTime)) {
  constexpr uint64_t kUndefined = 2;
  const auto spoiled = std::make_shared<size_t>();
  size_t interceptor = 0;
  const auto spoil = [spoiled](const Port&, Packet& packet) {
    if (Frame{{}, nullptr, packet}.Is(Method::kSet, inform_info::kLayout)) {
      Write(packet.EditPayload(), Inside(sa::kData, inform_info::kSubscribe), kUndefined);
      ++*spoiled;
    }
    return fabric::Disposition{};
  };
  Link link(test, {.before_start = [&](Subnet& subnet) {
              interceptor = subnet.control().Intercept(fabric::Stage::kReachingDestination, spoil);
            }});
  if (!link.subnet.Poll([&] { return *spoiled > 0; }, 500ms))
    NotApplicable("the interface subscribes to nothing");
  link.subnet.AwaitQuiet();
  link.interface().SetUp(false);
  link.subnet.AwaitQuiet();
  link.subnet.control().StopIntercepting(interceptor);
  link.subnet.Watch(kRecoveryTime);
  Expect("it has no subscription", !link.IsSubscribed());
}

}  // namespace
}  // namespace ibconform::suites::ipoib
