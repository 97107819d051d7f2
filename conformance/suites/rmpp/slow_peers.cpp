// Peers that take their time, but never stand still for as long as the agent has allowed.
#include "conformance/spec/requirements/long_responses.h"
#include "conformance/spec/requirements/mad_services.h"
#include "conformance/spec/requirements/rmpp.h"
#include "conformance/suites/rmpp/transfer.h"

namespace ibconform::suites {
namespace {

bool IsSegment(const Frame& frame, uint64_t number) {
  return TypeOf(frame) == RmppType::kData && frame.packet.mad().Get(rmpp::kSegment) == number;
}

// What the sender does while it waits is its own affair.
CONFORMANCE_TEST(rmpp_send, window_opens_after_a_timeout, Verifies(req::kRmppRecovers),
                 MadLayerNeeds()) {
  constexpr Duration kEachTry = 1s;
  MadPeer peer(test);
  const Transfer request(peer, kSaRmpp, Method::kGetMulti, 600);
  const auto agent = peer.Agent(request.Plan(false));
  agent->Send(peer.address(), request.message(), kEachTry, /*retries=*/7);
  const Frame first = peer.Await("the first segment is sent");
  peer.Reply(first, Ack(first.packet.mad(), 1, 1));
  peer.subnet().Watch(kEachTry * 3 / 2);

  peer.Reply(first, Ack(first.packet.mad(), 1, request.segments()));
  std::optional<Frame> frame = peer.Next();
  while (frame && !IsSegment(*frame, request.segments())) frame = peer.Next();
  Expect("the transfer goes on to its last segment", frame.has_value());
}

// The wait for an ACK may be shorter than the agent's timeout. That for the response may not.
CONFORMANCE_TEST(rmpp_send, response_comes_late_but_in_time, Verifies(req::kRequestsAreRetried),
                 MadLayerNeeds()) {
  constexpr Duration kPatience = 6s;
  MadPeer peer(test);
  const Transfer request(peer, kSaRmpp, Method::kGetMulti, 100);
  const auto agent = peer.Agent(request.Plan(false));
  agent->Send(peer.address(), request.message(), kPatience);
  const Frame only = peer.Await("the request is sent");
  peer.Reply(only, Ack(only.packet.mad(), 1, 1));
  peer.subnet().Watch(kPatience / 2);

  Transfer response(peer, kSaRmpp, Method::kGetMultiResp, 100);
  response.Set(mad::kTid, only.packet.mad().Get(mad::kTid));
  peer.Send(response.Segment(1));
  Expect("the agent gets the response",
         peer.Events(*agent, 1).size() == 1 && !agent->events()[0].timed_out);
}

// A large table may take longer than the request's timeout, although it never stands still.
CONFORMANCE_TEST(rmpp_receive, response_outlasts_the_timeout, Verifies(req::kRmppResponseMayLast),
                 MadLayerNeeds()) {
  constexpr Duration kPatience = 1s;
  MadPeer peer(test);
  Transfer response(peer, kSaRmpp, Method::kGetTableResp, 1500);
  const auto agent = peer.Agent(response.Plan(false));
  agent->Send(peer.address(), peer.Request(MadClass::kSubnAdm, Method::kGetTable).bytes(),
              kPatience);
  response.Set(mad::kTid, peer.Await("the request is sent").packet.mad().Get(mad::kTid));
  for (unsigned number = 1; number <= response.segments(); ++number) {
    peer.Send(response.Segment(number));
    peer.subnet().Watch(kPatience / 4);
  }
  Expect("the agent gets the response",
         peer.Events(*agent, 1).size() == 1 && !agent->events()[0].timed_out);
}

}  // namespace
}  // namespace ibconform::suites
