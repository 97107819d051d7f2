// Requests, their responses, and what happens without one.
#include <fmt/format.h>

#include "conformance/rigs/mad/mad_peer.h"
#include "conformance/rigs/mad/unusual_route.h"
#include "conformance/spec/requirements/mad_services.h"

namespace ibconform::suites {
namespace {

constexpr Duration kRequestTimeout = 400ms;

// An agent whose one request has reached the peer.
struct Asked {
  explicit Asked(Scenario& test, unsigned retries = 0)
      : peer(test),
        agent(peer.Agent({.mad_class = kPlainClass})),
        given(peer.Request(kPlainClass)),
        sent(Ask(retries)) {}

  Frame Ask(unsigned retries) {
    Given({req::kMadIsUnchanged, "the layer takes a request"},
          agent->Send(peer.address(), given.bytes(), kRequestTimeout, retries));
    return peer.Await({req::kMadIsUnchanged, "the request is sent"});
  }
  Record answer() const { return AnswerTo(sent.packet.mad()); }

  // Waits past the timeout too.
  void ExpectOneEvent(bool timed_out, req::Rule rule = req::kResponsesAreMatched) const {
    peer.Events(*agent, 1);
    peer.subnet().Watch(2 * kRequestTimeout);
    if (!ExpectEqual({rule, "the request ends once"}, agent->events().size(), 1)) return;
    Expect({rule, timed_out ? "it ends with a timeout" : "it ends with the response"},
           agent->events()[0].timed_out == timed_out);
    ExpectEqual({rule, "the agent can tell it by its TID"},
                static_cast<uint32_t>(Read(agent->events()[0].bytes, mad::kTid)),
                static_cast<uint32_t>(given.Get(mad::kTid)));
  }

  MadPeer peer;
  std::unique_ptr<MadAgent> agent;
  Record given;
  Frame sent;
};

CONFORMANCE_TEST(mad_response, reaches_its_agent,
                 Verifies(req::kResponsesAreMatched, req::kMadIsUnchanged), MadLayerNeeds()) {
  Asked asked(test, 2);
  ExpectRecord({req::kMadIsUnchanged, "the request is as it was given"}, asked.sent.packet.mad(),
               asked.given, {mad::kTid});
  asked.peer.Reply(asked.sent, asked.answer().With(mad::kStatus, Status::kInvalidField));
  asked.ExpectOneEvent(false);
  ExpectEqual({req::kResponsesAreMatched, "an answered request is not repeated"},
              asked.peer.Rest().size(), 0);
}

CONFORMANCE_TEST(mad_response, duplicate_is_dropped, Verifies(req::kResponsesAreMatched),
                 MadLayerNeeds()) {
  const Asked asked(test);
  for (int i = 0; i < 2; ++i) asked.peer.Reply(asked.sent, asked.answer());
  asked.ExpectOneEvent(false);
}

CONFORMANCE_TEST(mad_response, late_one_is_dropped, Verifies(req::kResponsesAreMatched),
                 MadLayerNeeds()) {
  const Asked asked(test);
  asked.peer.Events(*asked.agent, 1);
  asked.peer.Reply(asked.sent, asked.answer());
  asked.ExpectOneEvent(true);
}

DERIVED_TESTS(mismatched_responses) {
  struct Row {
    const char* name;
    Field field;
    unsigned bit;
  };
  for (const Row& row :
       {Row{"other_low_tid", mad::kTid, 0}, Row{"other_high_tid", mad::kTid, 40},
        Row{"other_class", mad::kClass, 1}, Row{"no_response_bit", mad::kMethod, 7}}) {
    DeriveTest("mad_response", fmt::format("with_{}_is_dropped", row.name),
               Verifies(req::kResponsesAreMatched), MadLayerNeeds(), [row](Scenario& test) {
                 const Asked asked(test);
                 asked.peer.Reply(asked.sent, asked.answer().WithBitFlipped(row.field, row.bit));
                 asked.ExpectOneEvent(true);
               });
  }
}

// Not of the SM's class, where the port's SMA may take every TrapRepress for its own.
CONFORMANCE_TEST(mad_response, trap_is_answered_by_a_repress, Verifies(req::kResponsesAreMatched),
                 MadLayerNeeds()) {
  MadPeer peer(test);
  const auto agent = peer.Agent({.mad_class = kPlainClass});
  const Record trap =
      peer.Request(kPlainClass, Method::kTrap).With(mad::kAttribute, notice::kLayout.attribute);
  agent->Send(peer.address(), trap.bytes(), kRequestTimeout);
  const Frame sent = peer.Await("the trap is sent");
  peer.Reply(sent, sent.packet.mad().With(mad::kMethod, Method::kTrapRepress));
  Expect("the agent gets the TrapRepress",
         peer.Events(*agent, 1).size() == 1 && !agent->events()[0].timed_out);
}

CONFORMANCE_TEST(mad_response, finds_its_request_on_any_route, Verifies(req::kResponsesAreMatched),
                 MadLayerNeeds()) {
  MadPeer peer(test);
  const auto agent = peer.Agent({.mad_class = kPlainClass});
  std::vector<Frame> sent;
  for (const bool is_routed : {false, true}) {
    const Envelope out = UnusualEnvelope(peer.tested(), peer.own(), is_routed);
    agent->Send(AddressFor(out, peer.tested()), peer.Request(kPlainClass).bytes(), 2s);
    sent.push_back(peer.Await("the request is sent"));
  }
  for (const Frame& request : {sent[1], sent[0]})
    peer.Reply(request, AnswerTo(request.packet.mad()));
  const auto& events = peer.Events(*agent, 2);
  Expect("each ends with its response",
         events.size() == 2 && std::ranges::none_of(events, &AgentEvent::timed_out));
}

CONFORMANCE_TEST(mad_tid, agents_may_choose_the_same,
                 Verifies(req::kTidsAreUnique, req::kResponsesAreMatched), MadLayerNeeds()) {
  Asked first(test);
  MadPeer& peer = first.peer;
  const auto second = peer.Agent({.mad_class = kPlainClass});
  second->Send(peer.address(), first.given.bytes(), kRequestTimeout);
  const Frame sent = peer.Await({req::kTidsAreUnique, "the second request is sent"});
  Expect({req::kTidsAreUnique, "their TIDs differ on the wire"},
         !sent.packet.mad().SameIn(first.sent.packet.mad(), mad::kTid));
  peer.Reply(sent, AnswerTo(sent.packet.mad()));
  Expect({req::kResponsesAreMatched, "the second agent gets its response"},
         peer.Events(*second, 1).size() == 1 && !second->events()[0].timed_out);
  first.ExpectOneEvent(true);
}

CONFORMANCE_TEST(mad_tid, one_in_use_is_not_sent_again, Verifies(req::kTidsAreUnique),
                 MadLayerNeeds()) {
  Asked asked(test);
  asked.agent->Send(asked.peer.address(), asked.given.WithBitFlipped(mad::kModifier).bytes(),
                    kRequestTimeout);
  const auto has_same_tid = [&](const Frame& frame) {
    return frame.packet.mad().SameIn(asked.sent.packet.mad(), mad::kTid);
  };
  Expect("no second request has that TID", std::ranges::none_of(asked.peer.Rest(), has_same_tid));
}

CONFORMANCE_TEST(mad_tid, successor_gets_no_stale_response,
                 Verifies(req::kResponsesAreMatched, req::kRequestsDieWithAgent), MadLayerNeeds()) {
  Asked asked(test, 3);
  asked.agent.reset();
  const auto successor = asked.peer.Agent({.mad_class = kPlainClass});
  asked.peer.Reply(asked.sent, asked.answer());
  Expect({req::kRequestsDieWithAgent, "the request of an agent that is gone is not repeated"},
         !asked.peer.Next(2 * kRequestTimeout));
  ExpectEqual({req::kResponsesAreMatched, "the new agent gets nothing"}, successor->events().size(),
              0);
}

DERIVED_TESTS(retries) {
  for (const unsigned retries : {0, 1, 3}) {
    DeriveTest("mad_retry", fmt::format("{}_times", retries), Verifies(req::kRequestsAreRetried),
               MadLayerNeeds(), [retries](Scenario& test) {
                 Asked asked(test, retries);
                 Instant last = asked.sent.at;
                 for (unsigned i = 0; i < retries; ++i) {
                   const Frame again = asked.peer.Await("the request is repeated");
                   ExpectRecord("it is unchanged", again.packet.mad(), asked.sent.packet.mad());
                   Expect("it waits for the timeout",
                          again.at - std::exchange(last, again.at) >= kRequestTimeout * 9 / 10);
                 }
                 asked.ExpectOneEvent(true, req::kRequestsAreRetried);
                 ExpectEqual("it is repeated no more than that", asked.peer.Rest().size(), 0);
                 Expect("the last try gets its time too",
                        asked.agent->events().at(0).at - last >= kRequestTimeout * 9 / 10);
               });
  }
}

CONFORMANCE_TEST(mad_retry, answer_to_a_repeat_counts, Verifies(req::kRequestsAreRetried),
                 MadLayerNeeds()) {
  Asked asked(test, 3);
  asked.peer.Reply(asked.peer.Await("the request is repeated"), asked.answer());
  asked.ExpectOneEvent(false, req::kRequestsAreRetried);
  ExpectEqual("it is repeated no more", asked.peer.Rest().size(), 0);
}

CONFORMANCE_TEST(mad_retry, short_timeout_overtakes_a_long_one, Verifies(req::kRequestsAreRetried),
                 MadLayerNeeds()) {
  MadPeer peer(test);
  const auto agent = peer.Agent({.mad_class = kPlainClass});
  agent->Send(peer.address(), peer.Request(kPlainClass).bytes(), 60s);
  const Record hasty = peer.Request(kPlainClass).With(mad::kModifier, 7);
  agent->Send(peer.address(), hasty.bytes(), kRequestTimeout);
  if (!ExpectEqual("one request times out", peer.Events(*agent, 1).size(), 1)) return;
  ExpectEqual("it is the one with the short timeout",
              Read(agent->events()[0].bytes, mad::kModifier), 7);
}

}  // namespace
}  // namespace ibconform::suites
