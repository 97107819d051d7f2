// Requests that an RC responder must refuse.
#include "conformance/spec/requirements/qp_traffic.h"
#include "conformance/spec/requirements/transport.h"
#include "conformance/suites/transport/script.h"

namespace ibconform::suites::transport {
namespace {

constexpr size_t kRegion = QpSetup{}.memory;

// The peer sends good packets up to the PSN of the NAK, and then a bad one.
struct BadRequest {
  const char* name;
  const Requirement& rule;
  Lines naks;  // Any of these.
  void (*send)(Script& script);
};

std::vector<BadRequest> BadLengths() {
  const Requirement& rule = req::kPacketLength;
  return {
      {"short_first",
       rule,
       {"InvalidNak 0"},
       [](Script& s) { s.Send(Op::kSendFirst, 0, Bytes(kMtu - 4)); }},
      {"long_only",
       req::kLastPacketLength,
       {"InvalidNak 0"},
       [](Script& s) { s.Send(Op::kSendOnly, 0, Bytes(kMtu + 4)); }},
      {"short_middle",
       rule,
       {"InvalidNak 1"},
       [](Script& s) {
         s.Send(Op::kSendFirst, 0, Bytes(kMtu));
         s.Send(Op::kSendMiddle, 1, Bytes(kMtu - 4));
       }},
      {"empty_last",
       req::kLastPacketLength,
       {"InvalidNak 1"},
       [](Script& s) {
         s.Send(Op::kSendFirst, 0, Bytes(kMtu));
         s.Send(Op::kSendLast, 1);
       }},
      {"write_longer_than_its_reth",
       req::kRequestFault,
       {"InvalidNak 0", "AccessNak 0"},
       [](Script& s) { s.Send(Op::kWriteOnly, 0, Bytes(16), s.RethFor(8192, 8)); }},
      {"write_shorter_than_its_reth",
       req::kShortWrite,
       {"InvalidNak 0", "AccessNak 0"},
       [](Script& s) { s.Send(Op::kWriteOnly, 0, Bytes(8), s.RethFor(0, 16)); }},
      // The region is smaller too, and either check may come first.
      {"read_above_two_gigabytes",
       req::kDmaLength,
       {"InvalidNak 0", "AccessNak 0"},
       [](Script& s) { s.Send(Op::kRead, 0, {}, s.RethFor(0, 0x80000001)); }},
  };
}

std::vector<BadRequest> BadOpcodesAndKeys() {
  const Requirement& rule = req::kRequestFault;
  return {
      {"middle_without_first",
       rule,
       {"InvalidNak 0"},
       [](Script& s) { s.Send(Op::kSendMiddle, 0, Bytes(kMtu)); }},
      {"first_within_a_message",
       rule,
       {"InvalidNak 1"},
       [](Script& s) {
         s.Send(Op::kSendFirst, 0, Bytes(kMtu));
         s.Send(Op::kSendFirst, 1, Bytes(kMtu));
       }},
      {"write_ends_a_send",
       rule,
       {"InvalidNak 1"},
       [](Script& s) {
         s.Send(Op::kSendFirst, 0, Bytes(kMtu));
         s.Send(Op::kWriteLast, 1, Bytes(4));
       }},
      {"write_with_wrong_key",
       rule,
       {"AccessNak 0"},
       [](Script& s) {
         const verbs::Mr& region = s.tested.region;
         s.Send(Op::kWriteOnly, 0, Bytes(8), Reth(region.address + 8192, ~region.rkey, 8));
       }},
      {"write_past_the_region",
       rule,
       {"AccessNak 0"},
       [](Script& s) { s.Send(Op::kWriteOnly, 0, Bytes(8), s.RethFor(kRegion - 7, 8)); }},
      {"read_before_the_region",
       rule,
       {"AccessNak 0"},
       [](Script& s) { s.Send(Op::kRead, 0, {}, s.RethFor(~size_t{0}, 8)); }},
      {"read_that_wraps_round",
       rule,
       {"AccessNak 0"},
       [](Script& s) { s.Send(Op::kRead, 0, {}, Reth(~uint64_t{3}, s.tested.region.rkey, 8)); }},
      {"misaligned_atomic",
       rule,
       {"InvalidNak 0"},
       [](Script& s) {
         const verbs::Mr& region = s.tested.region;
         s.Send(Op::kFetchAdd, 0, {}, AtomicEth(region.address + 8196, region.rkey, 1));
       }},
  };
}

void CheckRefusal(Scenario& test, const BadRequest& bad) {
  Script script(test);
  const Bytes upper_half = script.tested.Memory(kRegion / 2, kRegion / 2);
  script.PostReceive(1024);
  bad.send(script);
  const bool refused = ExpectThat({bad.rule, "the request gets its NAK"}, script.Hear(1),
                                  ElementsAre(testing::AnyOfArray(bad.naks)));
  Expect({bad.rule, "memory that no good packet named is untouched"},
         script.tested.Memory(kRegion / 2, kRegion / 2) == upper_half);
  if (!refused) return;

  Expect({req::kRequestFault, "the QP is in error"}, script.AwaitError());
  const std::vector<EventType> events = script.Events();
  const auto completion = script.tested.device.Poll(script.tested.cq);
  Expect({req::kRequestFault, "the receive ends in error"},
         completion && completion->status != WcStatus::kSuccess);
  Expect({req::kRequestFault, "the error is reported on the receive or as an event"},
         !events.empty() || (completion && completion->status != WcStatus::kFlushed));
}

DERIVED_TESTS(transport_bad_requests) {
  for (const auto& family : {BadLengths(), BadOpcodesAndKeys()}) {
    for (const BadRequest& bad : family) {
      DeriveTest("transport_refusal", bad.name,
                 &bad.rule == &req::kRequestFault ? Verifies(bad.rule)
                                                  : Verifies(bad.rule, req::kRequestFault),
                 OnTheWire(), [bad](Scenario& test) { CheckRefusal(test, bad); });
    }
  }
}

CONFORMANCE_TEST(transport_refusal, send_longer_than_its_receive, Verifies(req::kRequestFault),
                 OnTheWire()) {
  Script script(test);
  const Bytes beyond = script.tested.Memory(7, 8);
  script.PostReceive(7);
  script.PostReceive(64, 64);
  script.Send(Op::kSendOnly, 0, Bytes(8));
  script.ExpectHeard("the request gets its NAK", {"InvalidNak 0"});
  script.ExpectCompleted("the receive has the error, and the next is flushed",
                         {WcStatus::kLocalLength, WcStatus::kFlushed});
  Expect("nothing is stored beyond the buffer", script.tested.Memory(7, 8) == beyond);
}

CONFORMANCE_TEST(transport_refusal, unusable_receive_flushes_both_queues,
                 Verifies(req::kResponderFault), OnTheWire()) {
  Script script(test);
  verbs::Sge buffer = script.tested.region.Part(0, 8);
  buffer.lkey = ~buffer.lkey;
  if (!script.tested.device.PostReceive(script.tested.qp, {0, {buffer}}))
    NotApplicable("the device checks a key as it is posted");
  script.PostReceive(8);
  script.Post(Opcode::kSend, 1);
  script.Hear(1);
  script.Send(Op::kSendOnly, 0, Bytes(8));
  script.ExpectHeard("the requester hears of an operational error", {"OperationalNak 0"});
  script.ExpectCompleted("the receive fails, and both queues are flushed",
                         {WcStatus::kLocalProtection, WcStatus::kFlushed, WcStatus::kFlushed});
  script.PostReceive(8);
  script.Post(Opcode::kSend, 1);
  script.ExpectCompleted("later requests are flushed", {WcStatus::kFlushed, WcStatus::kFlushed});
}

}  // namespace
}  // namespace ibconform::suites::transport
