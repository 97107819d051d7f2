// The layer under test receives, from a peer that loses, repeats, reorders and lies.
#include <fmt/format.h>

#include "conformance/spec/requirements/rmpp.h"
#include "conformance/suites/rmpp/transfer.h"

namespace ibconform::suites {
namespace {

// What the cable does to a segment: the numbers of those that arrive in its place.
using Cable = std::function<std::vector<unsigned>(unsigned number, unsigned window_last)>;

struct Receiving {
  Receiving(Scenario& test, size_t data_size, const RmppClass& kind = kSaRmpp)
      : peer(test),
        transfer(peer, kind, Method::kSet, data_size),
        agent(peer.Agent(transfer.Plan(true))) {}

  void TakeAck(const Frame& frame) {
    const Record ack = frame.packet.mad();
    const Record expected = ControlPacket(transfer.Segment(1), RmppType::kAck);
    if (!ExpectFields({req::kRmppAcks, "the answer is an ACK of this transfer"}, ack, expected,
                      {mad::kClass, mad::kMethod, mad::kTid, rmpp::kVersion, rmpp::kType,
                       rmpp::kActive, rmpp::kStatus})) {
      StopAfterFailure();
    }
    Expect({req::kRmppAcks, "neither ACK nor window goes back"},
           ack.Get(rmpp::kSegment) >= acked &&
               ack.Get(rmpp::kLengthOrWindow) >=
                   std::max<uint64_t>(window_last, ack.Get(rmpp::kSegment)));
    acked = ack.Get<unsigned>(rmpp::kSegment);
    window_last = ack.Get<unsigned>(rmpp::kLengthOrWindow);
  }

  // Goes back to the last ACK whenever the receiver falls silent, as a sender does.
  void SendAll(const Cable& cable = [](unsigned number, unsigned) { return std::vector{number}; }) {
    for (unsigned rounds = 0; acked < transfer.segments() && rounds < 300; ++rounds) {
      const unsigned end = std::min(window_last, transfer.segments());
      for (unsigned number = acked + 1; number <= end; ++number) {
        for (const unsigned arriving : cable(number, end)) peer.Send(transfer.Segment(arriving));
      }
      for (const Frame& frame : peer.Rest()) TakeAck(frame);
    }
    ExpectEqual({req::kRmppAcks, "the last segment is acknowledged"}, acked, transfer.segments());
  }

  void ExpectDeliveredOnce(req::Rule rule = req::kRmppRecovers) const {
    if (ExpectEqual({rule, "the agent gets one message"}, peer.Events(*agent, 1).size(), 1))
      transfer.ExpectDelivered(agent->events()[0].bytes, rule);
  }
  void ExpectNothingDelivered(req::Rule rule) const {
    ExpectEqual({rule, "the agent gets nothing"}, peer.Events(*agent, 0).size(), 0);
  }
  void SendFirst(const Record& segment) {
    peer.Send(segment);
    TakeAck(peer.Await({req::kRmppAcks, "the first segment is acknowledged"}));
  }

  MadPeer peer;
  Transfer transfer;
  std::unique_ptr<MadAgent> agent;
  unsigned acked = 0;
  unsigned window_last = 1;
};

Needs MinutesToSpare() { return Needs(Role::kMadLayer, Ability::kVirtualTime); }

Verifies Reassembles() { return Verifies(req::kRmppRecovers, req::kRmppAcks); }

DERIVED_TESTS(received_sizes) {
  for (const RmppClass& kind : {kSaRmpp, kVendorRmpp, kDeviceRmpp}) {
    const size_t full = kMadSize - kind.headers;
    for (const size_t size : {size_t{0}, size_t{1}, full, full + 1, 3 * full, 200 * full - 7}) {
      DeriveTest("rmpp_receive", fmt::format("{}_{}_bytes", kind.name, size), Reassembles(),
                 MadLayerNeeds(), [kind, size](Scenario& test) {
                   Receiving receiving(test, size, kind);
                   receiving.SendAll();
                   receiving.ExpectDeliveredOnce();
                 });
    }
  }
}

CONFORMANCE_TEST(rmpp_receive, every_segment_twice, Reassembles(), MadLayerNeeds()) {
  Receiving receiving(test, 2000);
  receiving.SendAll([](unsigned number, unsigned) { return std::vector{number, number}; });
  receiving.ExpectDeliveredOnce();
}

CONFORMANCE_TEST(rmpp_receive, over_a_bad_cable, Reassembles(), MadLayerNeeds()) {
  Receiving receiving(test, 4000);
  bool has_lost_one = false;
  receiving.SendAll([&](unsigned number, unsigned window_last) -> std::vector<unsigned> {
    if (number == 2 && !std::exchange(has_lost_one, true)) return {};  // Whatever the seed.
    switch (test.Random(0, 7)) {
      case 0:
        return {};
      case 1:
        return {std::min(number + 1, window_last), number};
      case 2:
        return {number, static_cast<unsigned>(test.Random(1, number))};
      default:
        return {number};
    }
  });
  receiving.ExpectDeliveredOnce();
}

CONFORMANCE_TEST(rmpp_receive, gap_is_not_acknowledged, Reassembles(), MadLayerNeeds()) {
  Receiving receiving(test, 800);
  receiving.SendFirst(receiving.transfer.Segment(1));
  for (const unsigned number : {2, 4}) receiving.peer.Send(receiving.transfer.Segment(number));
  for (const Frame& frame : receiving.peer.Rest()) receiving.TakeAck(frame);
  ExpectThat({req::kRmppAcks, "no ACK passes the gap"}, receiving.acked, Le(2U));
  receiving.ExpectNothingDelivered(req::kRmppRecovers);
}

CONFORMANCE_TEST(rmpp_receive, last_ack_was_lost, Reassembles(), MadLayerNeeds()) {
  Receiving receiving(test, 500);
  receiving.SendAll();
  receiving.peer.Send(receiving.transfer.Segment(3));
  receiving.TakeAck(
      receiving.peer.Await({req::kRmppAcks, "the last segment is acknowledged again"}));
  receiving.ExpectDeliveredOnce();
}

CONFORMANCE_TEST(rmpp_receive, length_not_known_in_advance, Reassembles(), MadLayerNeeds()) {
  Receiving receiving(test, 500);
  receiving.SendFirst(receiving.transfer.Segment(1).With(rmpp::kLengthOrWindow, 0));
  receiving.SendAll();
  receiving.ExpectDeliveredOnce();
}

CONFORMANCE_TEST(rmpp_receive, two_senders_with_one_tid, Reassembles(), MadLayerNeeds()) {
  Receiving receiving(test, 300);
  Transfer other(receiving.peer, kSaRmpp, Method::kSet, 333);
  other.Set(mad::kTid, Read(receiving.transfer.message(), mad::kTid));
  Envelope from_elsewhere = receiving.peer.EnvelopeFor(MadClass::kSubnAdm);
  from_elsewhere.source = Lid(from_elsewhere.source + 1);
  for (const unsigned number : {1, 2}) {
    receiving.peer.Send(receiving.transfer.Segment(number));
    receiving.peer.Send(from_elsewhere, other.Segment(number).bytes());
    for (int i = 0; i < 2; ++i) receiving.peer.Await({req::kRmppAcks, "each sender gets its ACK"});
  }
  const auto& events = receiving.peer.Events(*receiving.agent, 2);
  if (!ExpectEqual({req::kRmppRecovers, "the agent gets both messages"}, events.size(), 2)) return;
  receiving.transfer.ExpectDelivered(events[0].bytes);
  other.ExpectDelivered(events[1].bytes);
}

// The whole response takes longer than the request's timeout, but it never stands still.
CONFORMANCE_TEST(rmpp_receive, response_to_a_plain_request, Reassembles(), MadLayerNeeds()) {
  MadPeer peer(test);
  Transfer response(peer, kSaRmpp, Method::kGetTableResp, 500);
  const auto agent = peer.Agent(response.Plan(false));
  agent->Send(peer.address(), peer.Request(MadClass::kSubnAdm, Method::kGetTable).bytes(), 250ms,
              3);
  response.Set(mad::kTid,
               peer.Await({req::kRmppRecovers, "the request is sent"}).packet.mad().Get(mad::kTid));
  for (unsigned number = 1; number <= response.segments(); ++number) {
    peer.subnet().Watch(150ms);
    peer.Send(response.Segment(number));
  }
  if (ExpectEqual({req::kRmppRecovers, "the request ends once"}, peer.Events(*agent, 1).size(), 1))
    response.ExpectDelivered(agent->events()[0].bytes);
}

CONFORMANCE_TEST(rmpp_receive, inactive_header_is_ignored, Verifies(req::kRmppInactive),
                 MadLayerNeeds()) {
  Receiving receiving(test, 200);
  const Record mad =
      receiving.transfer.Segment(1).WithOnes({"RMPP", 192, 96}).With(rmpp::kActive, 0);
  receiving.peer.Send(mad);
  receiving.ExpectDeliveredOnce(req::kRmppInactive);
  ExpectEqual("nothing is sent in answer", receiving.peer.Rest().size(), 0);
}

CONFORMANCE_TEST(rmpp_receive, stalled_transfer_is_aborted,
                 Verifies(req::kRmppGivesUp, req::kRmppAcks), MinutesToSpare()) {
  Receiving receiving(test, 500);
  receiving.SendFirst(receiving.transfer.Segment(1));
  receiving.peer.subnet().Watch(120s);
  ExpectAbort(receiving.peer, RmppStatus::kTimeTooLong, req::kRmppGivesUp);
  receiving.ExpectNothingDelivered(req::kRmppGivesUp);
}

CONFORMANCE_TEST(rmpp_receive, abort_by_the_sender,
                 Verifies(req::kRmppAbortEndsReceiving, req::kRmppAcks), MadLayerNeeds()) {
  Receiving receiving(test, 300);
  receiving.SendFirst(receiving.transfer.Segment(1));
  receiving.peer.Send(
      ControlPacket(receiving.transfer.Segment(1), RmppType::kAbort, RmppStatus::kTooManyRetries)
          .WithBitFlipped(mad::kMethod, 7));
  receiving.peer.Send(receiving.transfer.Segment(2));
  receiving.ExpectNothingDelivered(req::kRmppAbortEndsReceiving);
}

CONFORMANCE_TEST(rmpp_receive, tid_is_used_again_much_later, Reassembles(), MinutesToSpare()) {
  Receiving receiving(test, 100);
  for (int i = 0; i < 2; ++i) {
    receiving.SendFirst(receiving.transfer.Segment(1));
    Expect({req::kRmppRecovers, "a finished transfer is not aborted"}, !receiving.peer.Next(120s));
  }
  ExpectEqual({req::kRmppRecovers, "the agent gets both messages"},
              receiving.agent->events().size(), 2);
}

// Those that finish and those that stall must both give back what they have held.
CONFORMANCE_TEST(rmpp_receive, many_transfers_in_turn, Verifies(req::kRmppGivesUp),
                 MinutesToSpare()) {
  constexpr uint64_t kEach = 1100;
  Receiving receiving(test, 300);
  for (uint64_t tid = 1; tid <= 2 * kEach; ++tid) {
    receiving.transfer.Set(mad::kTid, tid);
    receiving.peer.Send(receiving.transfer.Segment(1));
    if (tid % 2 == 0) receiving.peer.Send(receiving.transfer.Segment(2));
    receiving.peer.subnet().Watch(1s);
  }
  ExpectEqual("each that is whole is delivered", receiving.agent->events().size(), kEach);
}

DERIVED_TESTS(bad_segments) {
  struct Row {
    const char* name;
    unsigned segment;
    Field field;
    uint64_t value;
    RmppStatus status;
  };
  for (const Row& row :
       {Row{"version_0", 1, rmpp::kVersion, 0, RmppStatus::kUnsupportedVersion},
        Row{"version_2", 2, rmpp::kVersion, 2, RmppStatus::kUnsupportedVersion},
        Row{"type_0", 1, rmpp::kType, 0, RmppStatus::kBadType},
        Row{"data_with_a_status", 2, rmpp::kStatus, 127, RmppStatus::kIllegalStatus},
        Row{"first_without_its_flag", 1, rmpp::kFirst, 0, RmppStatus::kBadSegment},
        Row{"second_with_the_first_flag", 2, rmpp::kFirst, 1, RmppStatus::kBadSegment}}) {
    DeriveTest(
        "rmpp_receive", fmt::format("aborts_on_{}", row.name),
        Verifies(req::kRmppAborts, req::kRmppAcks), MadLayerNeeds(), [row](Scenario& test) {
          Receiving receiving(test, 300);
          if (row.segment == 2) receiving.SendFirst(receiving.transfer.Segment(1));
          receiving.peer.Send(receiving.transfer.Segment(row.segment).With(row.field, row.value));
          ExpectAbort(receiving.peer, row.status);
          receiving.ExpectNothingDelivered(req::kRmppAborts);
        });
  }
}

DERIVED_TESTS(false_lengths) {
  // The truth is 560 for the whole, and 120 for the last of the three segments.
  for (const auto& [name, whole, last] :
       {std::tuple("whole_too_long", 0xFFFFFFFFU, 120U), std::tuple("whole_too_short", 300U, 120U),
        std::tuple("last_past_its_segment", 0U, 221U),
        std::tuple("last_short_of_its_header", 0U, 19U)}) {
    DeriveTest("rmpp_length", name, Verifies(req::kRmppLengths, req::kRmppAcks), MadLayerNeeds(),
               [lengths = std::pair(whole, last)](Scenario& test) {
                 Receiving receiving(test, 500);
                 receiving.SendFirst(
                     receiving.transfer.Segment(1).With(rmpp::kLengthOrWindow, lengths.first));
                 receiving.peer.Send(receiving.transfer.Segment(2));
                 receiving.peer.Send(
                     receiving.transfer.Segment(3).With(rmpp::kLengthOrWindow, lengths.second));
                 receiving.ExpectNothingDelivered(req::kRmppLengths);
               });
  }
}

}  // namespace
}  // namespace ibconform::suites
