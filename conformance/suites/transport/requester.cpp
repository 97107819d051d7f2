// What an RC requester sends, and what it makes of responses.
#include <array>

#include "conformance/spec/requirements/transport.h"
#include "conformance/suites/transport/script.h"

namespace ibconform::suites::transport {
namespace {

struct Shape {
  const char* name;
  Opcode opcode;
  uint32_t length;
  Lines packets;
};

std::vector<Shape> Shapes() {
  return {
      {"empty_send", Opcode::kSend, 0, {"SendOnly 0"}},
      {"padded_send", Opcode::kSend, 1, {"SendOnly 0 +1"}},
      {"full_send", Opcode::kSend, kMtu, {"SendOnly 0 +256"}},
      {"two_full_packets", Opcode::kSend, 2 * kMtu, {"SendFirst 0 +256", "SendLast 1 +256"}},
      {"long_send_with_immediate",
       Opcode::kSendWithImmediate,
       2 * kMtu + 3,
       {"SendFirst 0 +256", "SendMiddle 1 +256", "SendLastImmediate 2 +3"}},
      {"empty_write_with_immediate", Opcode::kRdmaWriteWithImmediate, 0, {"WriteOnlyImmediate 0"}},
      {"long_write",
       Opcode::kRdmaWrite,
       2 * kMtu + 1,
       {"WriteFirst 0 +256", "WriteMiddle 1 +256", "WriteLast 2 +1"}},
      {"long_write_with_immediate",
       Opcode::kRdmaWriteWithImmediate,
       kMtu + 2,
       {"WriteFirst 0 +256", "WriteLastImmediate 1 +2"}},
  };
}

void CheckShape(Scenario& test, QpType type, const Shape& shape) {
  Script script(test, {.type = type});
  script.Post(shape.opcode, shape.length, 4000);  // Across a page.
  script.ExpectHeard({req::kSegmentation, "the message is cut by the MTU"}, shape.packets);

  Bytes data;
  for (const Frame& frame : script.heard) {
    const Bytes part = DataOf(frame.packet);
    data.insert(data.end(), part.begin(), part.end());
    ExpectEqual(
        {req::kBthReserved, "reserved bits are zero"},
        Read(frame.packet.bth(), bth::kReserved1) | Read(frame.packet.bth(), bth::kReserved2), 0);
  }
  Expect({req::kSegmentation, "the data is the buffer's"},
         data == script.tested.Memory(4000, shape.length));
  if (shape.opcode == Opcode::kRdmaWrite || shape.opcode == Opcode::kRdmaWriteWithImmediate) {
    const Bytes expected = Reth(0x1000, 0x77, shape.length);
    Expect({req::kSegmentation, "the RETH is the request's"},
           std::ranges::equal(script.heard.front().packet.payload().first(16), expected));
  }
  if (shape.packets.back().find("Immediate") != std::string::npos) {
    const Packet& last = script.heard.back().packet;
    Expect({req::kSegmentation, "the immediate data comes before the payload"},
           std::ranges::equal(last.payload().last(DataOf(last).size() + 4).first(4),
                              Bytes{1, 2, 3, 4}));
  }
}

DERIVED_TESTS(transport_shapes) {
  for (const Shape& shape : Shapes()) {
    for (const QpType type : {QpType::kRc, QpType::kUc}) {
      DeriveTest(type == QpType::kRc ? "transport_requester" : "transport_uc", shape.name,
                 Verifies(req::kSegmentation, req::kBthReserved), OnTheWire(),
                 [=](Scenario& test) { CheckShape(test, type, shape); });
    }
  }
}

CONFORMANCE_TEST(transport_requester, completes_only_what_is_acknowledged,
                 Verifies(req::kRcCompletion, req::kRcStrayAck), OnTheWire()) {
  Script script(test);
  for (const uint32_t length : {1U, 1U, kMtu + 1}) script.Post(Opcode::kSend, length);
  script.Hear(4);
  script.ExpectCompleted({req::kRcCompletion, "nothing completes before an ACK"}, {});
  script.Acknowledge(2);
  script.ExpectCompleted({req::kRcCompletion, "an ACK covers the whole messages up to it"},
                         {WcStatus::kSuccess, WcStatus::kSuccess});
  script.Acknowledge(1);
  const char* const no_effect = "an old ACK, or one for what was never sent, completes nothing";
  script.ExpectCompleted({req::kRcCompletion, no_effect}, {});
  script.Acknowledge(9);
  if (!script.ExpectCompleted({req::kRcStrayAck, no_effect}, {})) return;
  script.Acknowledge(3);
  script.ExpectCompleted({req::kRcCompletion, "the last ACK completes the last message"},
                         {WcStatus::kSuccess});
}

CONFORMANCE_TEST(transport_requester, read_takes_the_psns_of_its_responses,
                 Verifies(req::kRcCompletion), OnTheWire()) {
  Script script(test);
  const Bytes data = Pattern(2 * kMtu + 5, 1);
  script.Post(Opcode::kSend, 1);
  script.Post(Opcode::kRdmaRead, 2 * kMtu + 5, 100);
  script.Post(Opcode::kSend, 1);
  script.ExpectHeard("the read takes three PSNs", {"SendOnly 0 +1", "Read 1", "SendOnly 4 +1"});

  script.Respond(Op::kReadFirst, 1, ByteView(data).first(kMtu));
  script.Respond(Op::kReadMiddle, 2, ByteView(data).subspan(kMtu, kMtu));
  script.Respond(Op::kReadLast, 3, ByteView(data).last(5));
  script.ExpectCompleted("the responses complete the read and what came before it",
                         {WcStatus::kSuccess, WcStatus::kSuccess});
  Expect("the buffer holds the data", script.tested.Memory(100, data.size()) == data);
}

CONFORMANCE_TEST(transport_requester, ack_does_not_stand_for_a_read, Verifies(req::kRcCompletion),
                 OnTheWire()) {
  Script script(test);
  script.Post(Opcode::kRdmaRead, 4);
  script.Post(Opcode::kSend, 1);
  script.Hear(2);
  script.Acknowledge(1);
  script.ExpectCompleted("neither request completes", {});
}

void RequireTwoFetches(const Script& script) {
  if (script.tested.device.Query().initiator_depth < 2)
    NotApplicable("the device has only one read or atomic outstanding");
}

CONFORMANCE_TEST(transport_requester, atomics_carry_their_operands,
                 Verifies(req::kRcCompletion, req::kSegmentation), OnTheWire()) {
  Script script(test);
  script.RequireAtomics();
  RequireTwoFetches(script);
  script.Post(Opcode::kCompareSwap, 8);
  script.Post(Opcode::kFetchAdd, 8, 8);
  script.ExpectHeard({req::kSegmentation, "each is one packet"}, {"CompareSwap 0", "FetchAdd 1"});
  Expect({req::kSegmentation, "the AtomicETH has the swap and the compare value"},
         std::ranges::equal(script.heard[0].packet.payload(), AtomicEth(0x1000, 0x77, 9, 5)));
  ExpectEqual({req::kSegmentation, "the AtomicETH has the addend"},
              Read(script.heard[1].packet.payload(), atomic_eth::kSwapOrAdd), 5);

  const Bytes original{1, 2, 3, 4, 4, 3, 2, 1};  // The same in either byte order.
  script.Respond(Op::kAtomicAcknowledge, 0, original);
  script.ExpectCompleted({req::kRcCompletion, "only the one that is answered completes"},
                         {WcStatus::kSuccess});
  Expect({req::kRcCompletion, "the buffer holds the original value"},
         script.tested.Memory(0, 8) == original);
}

CONFORMANCE_TEST(transport_requester, keeps_to_its_depth, Verifies(req::kRcFetchOrder),
                 OnTheWire()) {
  Script script(test, {.fetches = 2});
  RequireTwoFetches(script);
  for (int i = 0; i < 3; ++i) script.Post(Opcode::kRdmaRead, 4);
  script.ExpectHeard("two reads are outstanding", {"Read 0", "Read 1"});
  script.Respond(Op::kReadOnly, 0, Pattern(4, 1));
  script.ExpectHeard("a response makes room for the third", {"Read 2"});
}

CONFORMANCE_TEST(transport_requester, fence_waits_for_reads, Verifies(req::kRcFetchOrder),
                 OnTheWire()) {
  Script script(test);
  script.Post(Opcode::kRdmaRead, 4);
  script.tested.PostSend({.gather = {script.tested.region.Part(0, 4)}, .fence = true});
  script.ExpectHeard("the fenced send waits", {"Read 0"});
  script.Respond(Op::kReadOnly, 0, Pattern(4, 1));
  script.ExpectHeard("it follows the response", {"SendOnly 1 +4"});
  Expect("it sends what was read", DataOf(script.heard[0].packet) == Pattern(4, 1));
}

void CheckFatalNak(Scenario& test, uint8_t syndrome, WcStatus status) {
  Script script(test);
  for (int i = 0; i < 3; ++i) script.Post(Opcode::kRdmaWrite, 4);
  script.Hear(3);
  script.Acknowledge(1, syndrome);
  script.ExpectCompleted("the NAK fails its request, between a success and a flush",
                         {WcStatus::kSuccess, status, WcStatus::kFlushed});
  script.ExpectHeard("nothing is sent again", {});
  Expect("the QP is in error", script.tested.State() == QpState::kError);
}

DERIVED_TESTS(transport_fatal_naks) {
  const auto derive = [](const char* name, uint8_t syndrome, WcStatus status) {
    DeriveTest("transport_requester", name, Verifies(req::kRcFatalNaks), OnTheWire(),
               [=](Scenario& test) { CheckFatalNak(test, syndrome, status); });
  };
  derive("invalid_request_nak", kInvalidNak, WcStatus::kRemoteInvalidRequest);
  derive("access_nak", kAccessNak, WcStatus::kRemoteAccess);
  derive("operational_nak", kOperationalNak, WcStatus::kRemoteOperation);
}

CONFORMANCE_TEST(transport_requester, full_cq_fails_the_qp, Verifies(req::kCompletionLost),
                 OnTheWire()) {
  Script script(test, {.cq_entries = 3});
  const uint32_t count = script.tested.device.CapacityOf(script.tested.cq) + 2;
  if (count > 64) NotApplicable("the smallest CQ is larger than the send queue");
  for (uint32_t i = 0; i < count; ++i) script.Post(Opcode::kSend, 1);
  script.Hear(count);
  script.Acknowledge(static_cast<int>(count) - 1);
  Expect("the QP is in error", script.AwaitError());
  ExpectThat("the CQ and the QP report errors", script.Events(),
             AllOf(Contains(EventType::kCqError), Contains(EventType::kQpFatal)));
}

}  // namespace
}  // namespace ibconform::suites::transport
