// Connections that are given up, left idle, or of little use.
#include "conformance/rigs/ipoib/link.h"
#include "conformance/spec/requirements/ipoib_connected.h"

namespace ibconform::suites::ipoib {
namespace {

CONFORMANCE_TEST(ipoib_teardown, call_is_given_up_when_the_interface_goes_down,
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
  const Connection& late = connector.connections.back();
  link.subnet.Watch(1s);
  const auto is_no_connection = [&] {
    return !late.open || connector.Heard(cm_rtu::kLayout, &late).empty();
  };
  Expect("a late REP leads to no connection that stays",
         link.subnet.Poll(is_no_connection, kRecoveryTime));
}

// The interface may end the connection meanwhile, or keep it.
CONFORMANCE_TEST(ipoib_teardown, peer_is_reached_after_idle_minutes,
                 Verifies(req::kIpoibReconnects), IpoibNeeds(Ability::kVirtualTime)) {
  Link link(test, Connected());
  link.AwaitConnection(link.peer());
  link.subnet.Watch(400s);
  Expect("packets reach the peer", link.Reach(link.peer(), Family::kIpv4, kRecoveryTime));
}

// The interface may use such a connection for small packets, or send datagrams.
CONFORMANCE_TEST(ipoib_connect, peer_with_a_tiny_receive_mtu, Verifies(req::kIpoibReconnects),
                 IpoibNeeds()) {
  Link link(test, Connected());
  link.peer().connector.receive_mtu = 600;
  Expect("small packets reach the peer", link.Reach(link.peer(), Family::kIpv4, kRecoveryTime));
}

CONFORMANCE_TEST(ipoib_connect, peer_with_the_least_receive_mtu,
                 Verifies(req::kIpoibUsesConnections), IpoibNeeds()) {
  Link link(test, Connected());
  link.peer().connector.receive_mtu = 1280 + ipoib_header::kLayout.bytes;
  const auto by_connection = [&] {
    const Message* message = link.Reach(link.peer());
    return message && !message->is_datagram();
  };
  Expect("packets come to travel over a connection", link.subnet.Poll(by_connection));
}

CONFORMANCE_TEST(ipoib_connected, with_the_least_mtu_of_ipv6, Verifies(req::kIpoibMinimumMtu),
                 IpoibNeeds()) {
  constexpr uint32_t kLeastMtu = 1280;
  Link link(test, {.interface = {.mode = IpoibMode::kConnected, .mtu = kLeastMtu}});
  link.Introduce(link.peer(), Family::kIpv6);
  link.ExpectCarried("a packet of that size is carried", link.peer(),
                     link.PacketTo(link.peer().ip(Family::kIpv6), kLeastMtu));
}

}  // namespace
}  // namespace ibconform::suites::ipoib
