// More neighbours and more datagrams than a driver's tables and rings are likely to hold.
#include "conformance/rigs/ipoib/link.h"
#include "conformance/spec/requirements/ipoib.h"
#include "conformance/spec/requirements/ipoib_connected.h"

namespace ibconform::suites::ipoib {
namespace {

// Each QPN makes another neighbour. The driver may forget the first, but must then learn it anew.
CONFORMANCE_TEST(ipoib_address, first_of_many_neighbours_returns, Verifies(req::kIpoibQpn),
                 IpoibNeeds()) {
  Link link(test, {.needs_ethernet = true});
  Peer& peer = link.peer();
  const Qpn first = peer.qp;
  const auto is_answered_at = [&](Qpn qp) {
    peer.qp = qp;
    const Message* reply = link.Ask(peer, Family::kIpv4);
    return reply && reply->envelope.destination_qp == qp;
  };
  for (uint32_t i = 0; i < 1100; ++i) {
    if (!Expect("each neighbour is answered at its QP", is_answered_at(Qpn(first + i)))) return;
  }
  Expect("the first is answered again", is_answered_at(first));
}

// Datagrams and connections may draw their buffers from one pool.
CONFORMANCE_TEST(ipoib_connected, receives_many_datagrams, Verifies(req::kIpoibAcceptsAll),
                 IpoibNeeds()) {
  Link link(test, Connected());
  link.StayUnconnected();
  for (int i = 0; i < 300; ++i) {
    const Bytes packet = link.PacketFrom(link.peer());
    link.peer().Send(link.peer().To(link.Qp()), Encapsulated(packet));
    if (!Expect("each datagram comes up", link.AwaitUp(packet))) return;
  }
}

// The host has the busy peer's address in its cache all the while, and so does not ask again.
CONFORMANCE_TEST(ipoib_address, busy_neighbour_stays_among_many, Verifies(req::kIpoibQpn),
                 IpoibNeeds()) {
  Link link(test, {.needs_ethernet = true, .peers = 2});
  Peer& busy = link.peer(0);
  Peer& crowd = link.peer(1);
  link.Introduce(busy);
  for (uint32_t i = 1; i <= 2200; ++i) {
    crowd.qp = Qpn(crowd.qp + 1);
    crowd.Send(crowd.To(link.Qp()),
               Encapsulated(crowd.ArpRequest(Ip("192.0.2.99")).bytes(), ether_type::kArp));
    link.subnet.Watch(100us);
    if (i % 20 == 0 && !Expect("packets reach the busy peer", link.Reach(busy))) return;
  }
}

}  // namespace
}  // namespace ibconform::suites::ipoib
