// An agent that has not asked the layer for RMPP does that itself, so it gets segments as they are.
#include "conformance/rigs/mad/mad_peer.h"
#include "conformance/spec/requirements/mad_services.h"

namespace ibconform::suites {
namespace {

Record AsFirstSegment(const Record& mad) {
  return mad.With(rmpp::kVersion, 1)
      .With(rmpp::kType, RmppType::kData)
      .With(rmpp::kActive, 1)
      .With(rmpp::kFirst, 1)
      .With(rmpp::kSegment, 1);
}

CONFORMANCE_TEST(mad_dispatch, segment_to_an_agent_without_rmpp,
                 Verifies(req::kRequestsFindTheirAgent), MadLayerNeeds()) {
  MadPeer peer(test);
  const auto agent =
      peer.Agent({.mad_class = kOuiClass, .methods = {Method::kSet}, .oui = kTestOui});
  peer.Send(AsFirstSegment(peer.Request(kOuiClass, Method::kSet)));
  ExpectEqual("the agent gets the segment", peer.Events(*agent, 1).size(), 1);
}

CONFORMANCE_TEST(mad_response, segment_to_an_agent_without_rmpp,
                 Verifies(req::kResponsesAreMatched), MadLayerNeeds()) {
  constexpr Duration kPatience = 1s;
  MadPeer peer(test);
  const auto agent = peer.Agent({.mad_class = kOuiClass, .oui = kTestOui});
  agent->Send(peer.address(), peer.Request(kOuiClass).bytes(), kPatience);
  const Frame request = peer.Await("the request is sent");
  peer.Reply(request, AsFirstSegment(AnswerTo(request.packet.mad())));
  peer.subnet().Watch(2 * kPatience);
  Expect("the request ends once, with the segment",
         peer.Events(*agent, 1).size() == 1 && !agent->events()[0].timed_out);
}

CONFORMANCE_TEST(mad_response, segment_of_another_class, Verifies(req::kSegmentsKeepToTheirClass),
                 MadLayerNeeds()) {
  MadPeer peer(test);
  const auto agent = peer.Agent({.mad_class = kPlainClass});
  agent->Send(peer.address(), peer.Request(kPlainClass).bytes(), 60s);
  const Frame request = peer.Await("the request is sent");
  const Record stray = peer.Request(kOuiClass).With(mad::kTid, request.packet.mad().Get(mad::kTid));
  peer.Reply(request, AsFirstSegment(AnswerTo(stray)));
  peer.Reply(request, AnswerTo(request.packet.mad()));
  const std::deque<AgentEvent>& events = peer.Events(*agent, 1);
  Given("the request is answered", !events.empty());
  ExpectEqual("the agent gets only the response of its class", events.size(), 1);
}

}  // namespace
}  // namespace ibconform::suites
