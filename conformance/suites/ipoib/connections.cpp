// What travels over connections, and how they end.
#include <fmt/format.h>

#include "conformance/rigs/ipoib/link.h"
#include "conformance/spec/requirements/ipoib.h"
#include "conformance/spec/requirements/ipoib_connected.h"

namespace ibconform::suites::ipoib {
namespace {

// An interface that has already called the peer may refuse a second connection (RFC 4755, 3.2).
Connection& OpenedBy(Link& link, Peer& peer, req::Rule rule = req::kIpoibAcceptsAll) {
  Connection* connection = link.Call(peer);
  for (Connection& standing : peer.connector.connections) {
    if (!connection && standing.open) connection = &standing;
  }
  if (!Expect({rule, "the peer's REQ is accepted"}, connection)) StopAfterFailure();
  return *connection;
}

bool ComesUp(Link& link, Connection& connection, const Bytes& packet) {
  connection.Send(Encapsulated(packet));
  return link.AwaitUp(packet);
}

// Around the least MTU of IPv6, one and two packets on the wire, a page, and the largest.
std::vector<size_t> SizesUpTo(size_t largest) {
  std::vector<size_t> sizes{60, 1280, 2043, 2044, 2045, 4092, 4093, 32764, 32765, largest};
  std::erase_if(sizes, [&](size_t size) { return size > largest; });
  return sizes;
}

void SendsOverConnection(Scenario& test, Family family) {
  Link link(test, Connected());
  link.AwaitConnection(link.peer(), family);
  ExpectThat({req::kIpoibMinimumMtu, "the MTU suits IPv6"}, link.interface().mtu(), Ge(1280U));
  for (const size_t size : SizesUpTo(link.interface().mtu())) {
    link.ExpectCarried({req::kIpoibConnectedHeader, "the message is the header and the packet"},
                       link.peer(), link.PacketTo(link.peer().ip(family), size));
  }
}

void ReceivesOverConnection(Scenario& test, Family family) {
  Link link(test, Connected());
  Connection& connection = OpenedBy(link, link.peer());
  const size_t largest = std::clamp<size_t>(connection.their_receive_mtu, 1284, 65524) - 4;
  for (const size_t size : SizesUpTo(largest)) {
    Expect({req::kIpoibReceiveMtu, "each packet up to the Receive MTU comes up"},
           ComesUp(link, connection, link.PacketFrom(link.peer(), family, size)),
           fmt::format("one of {} bytes did not", size));
  }
}

void ResolvesByDatagram(Scenario& test, Family family) {
  Link link(test, Connected());
  link.AwaitConnection(link.peer(), family);
  const Message* answer = link.Ask(link.peer(), family);
  Given({family == Family::kIpv4 ? req::kIpoibArp : req::kIpoibNd, "the interface answers"},
        answer);
  Expect("the answer is a datagram", answer->is_datagram());
}

DERIVED_TESTS(ipoib_connected_traffic) {
  for (const Family family : kFamilies) {
    DeriveTest("ipoib_connected", "sends_" + NameOf(family),
               Verifies(req::kIpoibConnectedHeader, req::kIpoibMinimumMtu), IpoibNeeds(),
               [=](Scenario& test) { SendsOverConnection(test, family); });
    DeriveTest("ipoib_connected", "receives_" + NameOf(family),
               Verifies(req::kIpoibReceiveMtu, req::kIpoibAcceptsAll), IpoibNeeds(),
               [=](Scenario& test) { ReceivesOverConnection(test, family); });
    DeriveTest("ipoib_connected", NameOf(family) + "_is_resolved_by_datagram",
               Verifies(req::kIpoibResolvesByUd), IpoibNeeds(),
               [=](Scenario& test) { ResolvesByDatagram(test, family); });
  }
}

CONFORMANCE_TEST(ipoib_connected, receives_datagrams_too, Verifies(req::kIpoibAcceptsAll),
                 IpoibNeeds()) {
  Link link(test, Connected());
  Connection& connection = OpenedBy(link, link.peer());
  for (const Family family : kFamilies) {
    Expect("a message comes up", ComesUp(link, connection, link.PacketFrom(link.peer(), family)));
    Expect("a datagram comes up", link.IsReached(link.peer(), link.ip(family)));
  }
}

// After REQs have crossed, one connection is all that there is.
CONFORMANCE_TEST(ipoib_connected, receives_on_a_connection_that_it_opened,
                 Verifies(req::kIpoibAcceptsAll), IpoibNeeds()) {
  Link link(test, Connected());
  Connection& connection = link.AwaitConnection(link.peer());
  Expect("the peer's packet comes up", ComesUp(link, connection, link.PacketFrom(link.peer())));
}

CONFORMANCE_TEST(ipoib_connected, reserved_bits_ignored,
                 Verifies(req::kIpoibIgnoresReserved, req::kIpoibAcceptsAll), IpoibNeeds()) {
  Link link(test, Connected());
  const Bytes packet = link.PacketFrom(link.peer());
  Bytes message = Encapsulated(packet);
  Write(message, ipoib_header::kReserved1, 0xFFFF);
  OpenedBy(link, link.peer()).Send(message);
  Expect({req::kIpoibIgnoresReserved, "the packet comes up"}, link.AwaitUp(packet));
}

// Together they send more than a receive queue holds, and their packets are interleaved.
CONFORMANCE_TEST(ipoib_connected, many_peers, Verifies(req::kIpoibAcceptsAll), IpoibNeeds()) {
  LinkPlan plan = Connected();
  plan.peers = 6;
  Link link(test, plan);
  std::vector<Connection*> connections;
  for (size_t i = 0; i < plan.peers; ++i) connections.push_back(&OpenedBy(link, link.peer(i)));
  for (size_t round = 0; round < 100; ++round) {
    std::vector<Bytes> packets;
    for (size_t i = 0; i < plan.peers; ++i) {
      const size_t size = std::min<size_t>(100 + 45 * round, connections[i]->their_receive_mtu - 4);
      packets.push_back(link.PacketFrom(link.peer(i), Family::kIpv4, std::max<size_t>(size, 100)));
      connections[i]->Send(Encapsulated(packets.back()));
    }
    for (const Bytes& packet : packets) {
      if (!Expect("each packet comes up", link.AwaitUp(packet))) return;
    }
  }
}

// Each leaves a message unfinished, which has taken a receive buffer.
CONFORMANCE_TEST(ipoib_connected, many_connections_in_turn,
                 Verifies(req::kIpoibAcceptsAll, req::kIpoibFreesConnections), IpoibNeeds()) {
  Link link(test, Connected());
  for (int i = 0; i < 150; ++i) {
    Connection& connection =
        OpenedBy(link, link.peer(), i == 0 ? req::kIpoibAcceptsAll : req::kIpoibFreesConnections);
    if (!Expect({req::kIpoibAcceptsAll, "a packet comes up"},
                ComesUp(link, connection, link.PacketFrom(link.peer()))))
      return;
    Envelope first_of_several = connection.route;
    first_of_several.opcode = 0;
    link.peer().Send(first_of_several, Bytes(connection.path_mtu));
    link.peer().connector.Disconnect(connection);
  }
}

// --- Endings ---

// Over a new connection or as datagrams: that is the interface's choice.
bool Recovers(Link& link) {
  return link.Reach(link.peer(), Family::kIpv4, 3 * kRecoveryTime) != nullptr;
}

CONFORMANCE_TEST(ipoib_teardown, when_the_interface_goes_down,
                 Verifies(req::kIpoibTearsDown, req::kIpoibAcceptsAll), IpoibNeeds()) {
  LinkPlan plan = Connected();
  plan.peers = 2;
  Link link(test, plan);
  Connection& accepted = OpenedBy(link, link.peer(0));
  Given({req::kIpoibAcceptsAll, "a packet comes up"},
        ComesUp(link, accepted, link.PacketFrom(link.peer(0))));
  const Connection& opened = link.AwaitConnection(link.peer(1));
  link.interface().SetUp(false);
  Expect({req::kIpoibTearsDown, "the connection that it opened gets a DREQ"},
         link.subnet.WaitFor([&] { return !opened.open; }, kRecoveryTime));
  Expect({req::kIpoibTearsDown, "the connection that it accepted gets a DREQ"},
         link.subnet.WaitFor([&] { return !accepted.open; }, kRecoveryTime));
}

CONFORMANCE_TEST(ipoib_teardown, by_the_peer,
                 Verifies(req::kIpoibOutlivesTeardown, req::kIpoibKeepsRecord), IpoibNeeds()) {
  LinkPlan plan = Connected();
  plan.peers = 2;
  Link link(test, plan);
  Connector& connector = link.peer(0).connector;
  Connection& ended = link.AwaitConnection(link.peer(0));
  const Connection& other = link.AwaitConnection(link.peer(1));
  connector.Disconnect(ended);
  Expect({req::kIpoibKeepsRecord, "a DREP is sent"},
         link.subnet.Poll([&] { return !connector.Heard(cm_drep::kLayout, &ended).empty(); }));
  Expect({req::kIpoibOutlivesTeardown, "packets reach the peer again"}, Recovers(link));
  Expect({req::kIpoibKeepsRecord, "another peer's connection stands"},
         link.Reach(link.peer(1)) && other.open);
}

CONFORMANCE_TEST(ipoib_teardown, peer_forgets_the_connection, Verifies(req::kIpoibReconnects),
                 IpoibNeeds()) {
  Link link(test, Connected());
  link.AwaitConnection(link.peer()).open = false;
  Expect("packets reach the peer again", Recovers(link));
}

CONFORMANCE_TEST(ipoib_teardown, peer_refuses_at_first, Verifies(req::kIpoibReconnects),
                 IpoibNeeds()) {
  Link link(test, Connected());
  Connector& connector = link.peer().connector;
  connector.policy = Connector::Policy::kReject;
  link.Reach(link.peer(), Family::kIpv4, 1s);
  if (!link.subnet.Poll([&] { return !connector.Heard(cm_req::kLayout).empty(); }))
    NotApplicable("the interface calls nobody");
  connector.policy = Connector::Policy::kAccept;
  Expect("packets reach the peer", link.Reach(link.peer(), Family::kIpv4, kRecoveryTime));
}

CONFORMANCE_TEST(ipoib_teardown, peer_is_silent_at_first, Verifies(req::kIpoibReconnects),
                 IpoibNeeds(Ability::kVirtualTime)) {
  Link link(test, Connected());
  link.peer().connector.policy = Connector::Policy::kIgnore;
  link.Reach(link.peer(), Family::kIpv4, 1s);
  link.subnet.Watch(100s);
  link.peer().connector.policy = Connector::Policy::kAccept;
  Expect("packets reach the peer", Recovers(link));
}

// The CM takes the REQ for a stale one. Unless it ends the old connection, each later one fares
// the same, until that connection has been idle for minutes.
CONFORMANCE_TEST(ipoib_teardown, peer_reboots_and_reuses_its_qpn,
                 Verifies(req::kIpoibReconnects, req::kIpoibAcceptsAll), IpoibNeeds()) {
  Link link(test, Connected());
  Connector& connector = link.peer().connector;
  link.StayUnconnected();
  Connection& old = OpenedBy(link, link.peer());
  Given({req::kIpoibAcceptsAll, "a packet comes up"},
        ComesUp(link, old, link.PacketFrom(link.peer())));
  old.open = false;
  Connection* accepted = nullptr;
  for (const Instant start = link.subnet.now();
       !accepted && link.subnet.now() - start < 2 * kRecoveryTime;) {
    Connection& call = connector.Call(link.Qp(), old.block, old.own_qp);
    if (link.AwaitAnswer(link.peer(), call)) accepted = &call;
    link.subnet.Watch(1s);
  }
  if (!Expect({req::kIpoibReconnects, "a REQ for the same QP is soon accepted"}, accepted)) return;
  Expect({req::kIpoibAcceptsAll, "packets come up again"},
         ComesUp(link, *accepted, link.PacketFrom(link.peer())));
}

}  // namespace
}  // namespace ibconform::suites::ipoib
