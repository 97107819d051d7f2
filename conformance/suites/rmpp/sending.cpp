// The layer under test sends, to a peer that loses, stalls, stops and lies.
#include <fmt/format.h>

#include "conformance/spec/requirements/mad_services.h"
#include "conformance/spec/requirements/rmpp.h"
#include "conformance/suites/rmpp/transfer.h"

namespace ibconform::suites {
namespace {

constexpr Duration kAckTimeout = 400ms;
constexpr unsigned kSendRetries = 3;
// A sender may wait for an ACK by the default response time, and not by its agent's timeout.
constexpr Duration kLongestAckWait = TimeoutOf(20) + kTimeout;

// A request whose first segment has reached the peer.
struct Sending {
  Sending(Scenario& test, size_t data_size, const RmppClass& kind = kSaRmpp)
      : peer(test),
        transfer(peer, kind, Method::kGetMulti, data_size),
        agent(peer.Agent(transfer.Plan(false))),
        first(Start()) {
    transfer.Set(mad::kTid, first.packet.mad().Get(mad::kTid));
  }

  Frame Start() {
    Given({req::kRmppSegments, "the layer takes the message"},
          agent->Send(peer.address(), transfer.message(), kAckTimeout, kSendRetries));
    return peer.Await({req::kRmppSegments, "the first segment is sent"});
  }
  void Acknowledge(uint64_t segment, uint64_t window_last) const {
    peer.Reply(first, Ack(first.packet.mad(), segment, window_last));
  }
  void ExpectSegment(const Frame& frame, unsigned number) const {
    const Record actual(gmp::kLayout, frame.packet.payload());
    Record expected = transfer.Segment(number).WithFieldOf(actual, rmpp::kRespTime);
    // Only the last segment has to give a length, and only that of the first means anything else.
    if (number < transfer.segments() && (number > 1 || actual.Get(rmpp::kLengthOrWindow) == 0))
      expected = expected.WithFieldOf(actual, rmpp::kLengthOrWindow);
    ExpectRecord({req::kRmppSegments, "the segment's headers are right"},
                 Record(rmpp::kLayout, actual.bytes()), Record(rmpp::kLayout, expected.bytes()));
    const auto used = static_cast<unsigned>(transfer.BytesUsedIn(number));
    ExpectFields({req::kRmppSegments, "the segment's data is right"}, actual, expected,
                 {{"Data", 8 * rmpp::kLayout.bytes, 8 * (used - rmpp::kLayout.bytes)}});
    Expect({req::kMadOddSizes, "the rest of the segment is zero"},
           std::ranges::equal(actual.bytes().subspan(used), Bytes(kMadSize - used)));
  }

  void ExpectSegments(req::Rule rule, unsigned from, unsigned to) {
    for (unsigned number = from; number <= to; ++number)
      ExpectSegment(peer.Await({rule, "the next segment is sent"}, kLongestAckWait), number);
  }

  // A sender may repeat segments inside the window.
  size_t SegmentsPast(unsigned window_last) {
    return std::ranges::count_if(peer.Rest(), [&](const Frame& frame) {
      return TypeOf(frame) != RmppType::kData ||
             frame.packet.mad().Get(rmpp::kSegment) > window_last;
    });
  }

  void ExpectToldOfFailure() const {
    Expect("the agent is told that its request has failed",
           peer.Events(*agent, 1).size() == 1 && agent->events()[0].timed_out);
  }
  void ExpectNoMoreData() {
    peer.Rest();
    Expect("nothing more is sent", !peer.Next(3 * kAckTimeout));
  }

  MadPeer peer;
  Transfer transfer;
  std::unique_ptr<MadAgent> agent;
  Frame first;
};

DERIVED_TESTS(sent_sizes) {
  for (const RmppClass& kind : {kSaRmpp, kVendorRmpp, kDeviceRmpp}) {
    const size_t full = kMadSize - kind.headers;
    for (const size_t size : {size_t{0}, size_t{1}, full, full + 1, 3 * full, 100 * full - 7}) {
      DeriveTest("rmpp_send", fmt::format("{}_{}_bytes", kind.name, size),
                 Verifies(req::kRmppSegments, req::kMadOddSizes), MadLayerNeeds(),
                 [kind, size](Scenario& test) {
                   Sending sending(test, size, kind);
                   sending.ExpectSegment(sending.first, 1);
                   sending.Acknowledge(1, 1000);
                   sending.ExpectSegments(req::kRmppSegments, 2, sending.transfer.segments());
                 });
    }
  }
}

CONFORMANCE_TEST(rmpp_send, keeps_to_the_window, Verifies(req::kRmppWindow, req::kRmppSegments),
                 MadLayerNeeds()) {
  Sending sending(test, 2000);
  ExpectEqual({req::kRmppWindow, "only the first segment comes before an ACK"},
              sending.SegmentsPast(1), 0);
  unsigned acked = 1;
  for (const unsigned window_last : {2, 6, 9}) {
    sending.Acknowledge(acked, window_last);
    sending.ExpectSegments(req::kRmppWindow, acked + 1, window_last);
    ExpectEqual({req::kRmppWindow, "nothing comes past the window"},
                sending.SegmentsPast(window_last), 0);
    acked = window_last;
  }
}

CONFORMANCE_TEST(rmpp_send, waits_for_a_closed_window,
                 Verifies(req::kRmppWindow, req::kRmppSegments), MadLayerNeeds()) {
  Sending sending(test, 600);
  sending.Acknowledge(1, 1);
  ExpectEqual({req::kRmppWindow, "nothing comes past the window"}, sending.SegmentsPast(1), 0);
  sending.Acknowledge(1, 3);
  sending.ExpectSegments(req::kRmppWindow, 2, 3);
}

CONFORMANCE_TEST(rmpp_send, repeats_a_lost_first_segment,
                 Verifies(req::kRmppRecovers, req::kRmppSegments), MadLayerNeeds()) {
  Sending sending(test, 600);
  sending.ExpectSegments(req::kRmppRecovers, 1, 1);
  sending.Acknowledge(1, 3);
  sending.ExpectSegments(req::kRmppRecovers, 2, 3);
}

// More losses in all than it has retries.
CONFORMANCE_TEST(rmpp_send, resumes_after_the_last_ack,
                 Verifies(req::kRmppRecovers, req::kRmppRenewsRetries, req::kRmppSegments),
                 MadLayerNeeds()) {
  Sending sending(test, 1600);
  sending.Acknowledge(1, 8);
  sending.ExpectSegments(req::kRmppWindow, 2, 8);
  for (unsigned losses = 1; losses < 7; ++losses) {
    sending.Acknowledge(1 + losses, 8);
    sending.ExpectSegments(losses <= kSendRetries ? req::kRmppRecovers : req::kRmppRenewsRetries,
                           2 + losses, 8);
  }
}

CONFORMANCE_TEST(rmpp_send, ignores_an_old_ack, Verifies(req::kRmppRecovers, req::kRmppSegments),
                 MadLayerNeeds()) {
  Sending sending(test, 1200);
  sending.Acknowledge(1, 3);
  sending.ExpectSegments(req::kRmppRecovers, 2, 3);
  sending.Acknowledge(3, 6);
  sending.ExpectSegments(req::kRmppRecovers, 4, 6);
  sending.Acknowledge(1, 3);
  sending.ExpectSegments(req::kRmppRecovers, 4, 6);
}

CONFORMANCE_TEST(rmpp_send, gives_up_on_a_silent_peer, Verifies(req::kRmppEnds), MadLayerNeeds()) {
  Sending sending(test, 600);
  sending.ExpectToldOfFailure();
  sending.ExpectNoMoreData();
}

CONFORMANCE_TEST(rmpp_send, agent_is_told_of_an_abort, Verifies(req::kRmppEndIsTold),
                 MadLayerNeeds()) {
  const Sending sending(test, 600);
  sending.peer.Reply(sending.first, ControlPacket(sending.first.packet.mad(), RmppType::kAbort,
                                                  RmppStatus::kUnspecified));
  sending.ExpectToldOfFailure();
}

DERIVED_TESTS(sender_endings) {
  for (const auto& [name, type, status] :
       {std::tuple("stop", RmppType::kStop, RmppStatus::kResourcesExhausted),
        std::tuple("abort", RmppType::kAbort, RmppStatus::kUnspecified),
        std::tuple("abort_for_time", RmppType::kAbort, RmppStatus::kTimeTooLong)}) {
    DeriveTest("rmpp_send", fmt::format("ends_at_{}", name), Verifies(req::kRmppEnds),
               MadLayerNeeds(), [kind = type, why = status](Scenario& test) {
                 Sending sending(test, 600);
                 sending.peer.Reply(sending.first,
                                    ControlPacket(sending.first.packet.mad(), kind, why));
                 Expect("no segment is repeated, and no ABORT is answered",
                        !sending.peer.Next(3 * kAckTimeout));
                 sending.ExpectNoMoreData();
               });
  }
  struct Row {
    const char* name;
    Field field;
    uint64_t value;
    RmppStatus status;
  };
  for (const Row& row :
       {Row{"ack_past_the_window", rmpp::kSegment, 2, RmppStatus::kSegmentTooBig},
        Row{"window_below_the_ack", rmpp::kLengthOrWindow, 0, RmppStatus::kWindowTooSmall},
        Row{"ack_with_a_status", rmpp::kStatus, 1, RmppStatus::kIllegalStatus},
        Row{"ack_of_version_2", rmpp::kVersion, 2, RmppStatus::kUnsupportedVersion},
        Row{"unknown_type", rmpp::kType, 5, RmppStatus::kBadType},
        Row{"stop_without_its_status", rmpp::kType, 3, RmppStatus::kIllegalStatus},
        Row{"abort_without_a_status", rmpp::kType, 4, RmppStatus::kIllegalStatus}}) {
    DeriveTest("rmpp_send", fmt::format("aborts_on_{}", row.name), Verifies(req::kRmppAborts),
               MadLayerNeeds(), [row](Scenario& test) {
                 Sending sending(test, 600);
                 sending.peer.Reply(
                     sending.first,
                     Ack(sending.first.packet.mad(), 1, 3).With(row.field, row.value));
                 ExpectAbort(sending.peer, row.status);
                 sending.ExpectNoMoreData();
               });
  }
}

CONFORMANCE_TEST(rmpp_send, turns_round_for_the_response,
                 Verifies(req::kRmppTurnsRound, req::kRmppSegments), MadLayerNeeds()) {
  Sending sending(test, 300);
  MadPeer& peer = sending.peer;
  sending.Acknowledge(1, 2);
  sending.ExpectSegments(req::kRmppWindow, 2, 2);
  sending.Acknowledge(2, 2);
  const Record turn =
      peer.Await({req::kRmppTurnsRound, "the sender turns the transfer round"}).packet.mad();
  ExpectFields({req::kRmppTurnsRound, "it does so with an ACK of segment 0"}, turn, Ack(turn, 0, 1),
               {rmpp::kType, rmpp::kSegment});

  Transfer response(peer, kSaRmpp, Method::kGetMultiResp, 350);
  response.Set(mad::kTid, turn.Get(mad::kTid));
  peer.Send(response.Segment(1));
  peer.Await({req::kRmppTurnsRound, "the response's first segment is acknowledged"});
  peer.Send(response.Segment(2));
  if (ExpectEqual({req::kRmppTurnsRound, "the agent gets the response"},
                  peer.Events(*sending.agent, 1).size(), 1))
    response.ExpectDelivered(sending.agent->events()[0].bytes, req::kRmppTurnsRound);
}

// The request has arrived whole, so it is the response that is missing.
CONFORMANCE_TEST(rmpp_send, request_without_a_response, Verifies(req::kRmppEnds), MadLayerNeeds()) {
  Sending sending(test, 100);
  for (std::optional<Frame> frame = sending.first; frame;
       frame = sending.peer.Next(3 * kAckTimeout)) {
    if (TypeOf(*frame) == RmppType::kData) sending.Acknowledge(1, 1);
    if (!Expect("the request is not repeated for ever", frame->at - sending.first.at < 30s)) return;
  }
  sending.ExpectToldOfFailure();
}

CONFORMANCE_TEST(rmpp_send, response_is_repeated_until_acknowledged, Verifies(req::kRmppRecovers),
                 MadLayerNeeds()) {
  MadPeer peer(test);
  const Transfer response(peer, kSaRmpp, Method::kGetTableResp, 100);
  const auto agent = peer.Agent(response.Plan(true));
  // Each time is a new transfer, though the requester has used the same TID again.
  for (int i = 0; i < 2; ++i) {
    agent->Send(peer.address(), response.message(), /*timeout=*/{}, /*retries=*/3);
    peer.Await("the response begins");
    // With no timeout given, the layer chooses its own.
    const Frame again = peer.Await("the segment is repeated", 30s);
    peer.Reply(again, Ack(again.packet.mad(), 1, 1));
    Expect("nothing more is sent", !peer.Next(3s));
  }
}

// Two requesters chose one TID, so only their addresses tell their ACKs apart.
CONFORMANCE_TEST(rmpp_send, responses_with_one_tid, Verifies(req::kRmppWindow), MadLayerNeeds()) {
  MadPeer peer(test);
  // On a live subnet, the next LID may be the tested port's own.
  if (peer.own().lmc() == 0) NotApplicable("it needs ports with several LIDs each");
  const Transfer response(peer, kSaRmpp, Method::kGetTableResp, 300);
  const auto agent = peer.Agent(response.Plan(true));
  for (const unsigned offset : {0, 1})
    agent->Send({.lid = Lid(peer.own().lid() + offset)}, response.message());
  peer.Await("the first response begins");
  const Frame second = peer.Await("the second response begins");
  peer.Reply(second, Ack(second.packet.mad(), 1, 2));
  ExpectEqual("the one that was acknowledged goes on",
              peer.Await("a segment follows").packet.destination(), second.packet.destination());
  ExpectEqual("the other waits", peer.Rest().size(), 0);
}

}  // namespace
}  // namespace ibconform::suites
