// Transfers in another partition, between other LIDs than the first, and through a router.
#include "conformance/rigs/mad/unusual_route.h"
#include "conformance/spec/requirements/mad_routes.h"
#include "conformance/spec/requirements/mad_services.h"
#include "conformance/suites/rmpp/transfer.h"

namespace ibconform::suites {
namespace {

constexpr size_t kTwoSegments = 300;

CONFORMANCE_TEST(rmpp_receive, on_an_unusual_route,
                 Verifies(req::kRmppRetraces, req::kRmppRecovers), MadLayerNeeds()) {
  MadPeer peer(test);
  const Envelope in = UnusualEnvelope(peer.own(), peer.tested(), /*is_routed=*/true);
  const Transfer transfer(peer, kSaRmpp, Method::kSet, kTwoSegments);
  const auto agent = peer.Agent(transfer.Plan(true));
  for (const unsigned number : {1, 2}) {
    peer.Send(in, transfer.Segment(number).bytes());
    ExpectOnRoute(req::kRmppRetraces, "the ACK",
                  peer.Await({req::kRmppRetraces, "the segment is acknowledged"}).packet.envelope(),
                  Reversed(in));
  }
  if (ExpectEqual({req::kRmppRecovers, "the agent gets one message"}, peer.Events(*agent, 1).size(),
                  1))
    transfer.ExpectDelivered(agent->events()[0].bytes);

  // This one is answered although the layer keeps nothing of its transfer.
  const Transfer stray(peer, kSaRmpp, Method::kSet, kTwoSegments);
  peer.Send(in, stray.Segment(1).With(rmpp::kVersion, 2).bytes());
  for (const Frame& frame : peer.Rest())
    ExpectOnRoute(req::kRmppRetraces, "an ABORT", frame.packet.envelope(), Reversed(in));
}

CONFORMANCE_TEST(rmpp_send, on_an_unusual_route, Verifies(req::kMadAddressing, req::kRmppAcks),
                 MadLayerNeeds()) {
  MadPeer peer(test);
  Transfer transfer(peer, kSaRmpp, Method::kGetTableResp, kTwoSegments);
  const auto agent = peer.Agent(transfer.Plan(true));
  for (const bool is_routed : {false, true}) {
    const Envelope out = UnusualEnvelope(peer.tested(), peer.own(), is_routed);
    transfer.Set(mad::kTid, peer.subnet().NewTid());
    agent->Send(AddressFor(out, peer.tested()), transfer.message());
    for (const unsigned number : {1, 2}) {
      const Check check(req::kRmppAcks, "an ACK on that route lets the next segment go");
      const Frame segment = peer.Await(check);
      ExpectField(check, segment.packet.mad(), rmpp::kSegment, number);
      ExpectOnRoute(req::kMadAddressing, "the segment", segment.packet.envelope(), out);
      peer.Send(Reversed(out), Ack(segment.packet.mad(), number, 2).bytes());
    }
  }
}

}  // namespace
}  // namespace ibconform::suites
