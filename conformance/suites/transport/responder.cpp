// How an RC responder answers good requests, in and out of sequence.
#include "conformance/spec/requirements/roce.h"
#include "conformance/spec/requirements/transport.h"
#include "conformance/suites/transport/script.h"

namespace ibconform::suites::transport {
namespace {

CONFORMANCE_TEST(transport_responder, assembles_a_send, Verifies(req::kRcAnswers, req::kRcDelivery),
                 OnTheWire()) {
  Script script(test);
  const Bytes data = Pattern(2 * kMtu + 3, 1);
  const Bytes beyond = script.tested.Memory(4000 + data.size(), 8);
  script.PostReceive(1024, 4000);
  script.Send(Op::kSendFirst, 0, ByteView(data).first(kMtu));
  script.Send(Op::kSendMiddle, 1, ByteView(data).subspan(kMtu, kMtu));
  script.Send(Op::kSendLastImmediate, 2, ByteView(data).last(3), Bytes{1, 2, 3, 4});
  script.ExpectHeard({req::kRcAnswers, "the message is acknowledged"}, {"Ack 2"});
  if (!script.ExpectCompleted({req::kRcDelivery, "one receive completes"}, {WcStatus::kSuccess}))
    return;
  ExpectEqual({req::kRcDelivery, "with the length of the message"}, script.completions[0].length,
              data.size());
  Expect({req::kRcDelivery, "and its immediate data"},
         script.completions[0].immediate == 0x01020304U);
  Expect({req::kRcDelivery, "the buffer holds the data"},
         script.tested.Memory(4000, data.size()) == data);
  Expect({req::kRcDelivery, "the padding is not stored"},
         script.tested.Memory(4000 + data.size(), 8) == beyond);
}

CONFORMANCE_TEST(transport_responder, answers_in_order,
                 Verifies(req::kRcAnswers, req::kRcMsn, req::kRcDelivery), OnTheWire()) {
  Script script(test);
  const Bytes data = Pattern(8, 1);
  script.Send(Op::kWriteOnly, 0, data, script.RethFor(kMtu, 8));
  script.Send(Op::kRead, 1, {}, script.RethFor(0, 2 * kMtu + 1));
  script.Send(Op::kWriteOnly, 4, data, script.RethFor(4096, 8));
  script.ExpectHeard({req::kRcAnswers, "the responses come in order"},
                     {"ReadFirst 1 +256", "ReadMiddle 2 +256", "ReadLast 3 +1", "Ack 4"});
  Expect({req::kRcDelivery, "the read sees the write before it"},
         std::ranges::equal(ByteView(script.heard[1].packet.payload()).first(8), data));
  ExpectThat({req::kRcMsn, "the read's first MSN may count it"}, MsnOf(script.heard[0]),
             AnyOf(1U, 2U));
  ExpectEqual({req::kRcMsn, "the last MSN counts all messages"}, MsnOf(script.heard[3]), 3);
}

CONFORMANCE_TEST(transport_responder, ignores_reserved_bits, Verifies(req::kBthReserved),
                 OnTheWire()) {
  Script script(test);
  Packet packet =
      script.wire.Framed(script.Compose(Op::kWriteOnly, 0, Pattern(8, 1), script.RethFor(0, 8)));
  packet.SetInBth(bth::kReserved1, 0x3F);  // Later versions gave the top two to congestion control.
  packet.SetInBth(bth::kReserved2, 0x7F);
  script.wire.Send(packet);
  script.ExpectHeard("the write is acknowledged", {"Ack 0"});
  Expect("and executed", script.tested.Memory(0, 8) == Pattern(8, 1));
}

CONFORMANCE_TEST(transport_responder, empty_rdma_needs_no_key, Verifies(req::kEmptyRdma),
                 OnTheWire()) {
  Script script(test);
  Bytes headers = Reth(0, ~script.tested.region.rkey, 0);
  script.Send(Op::kWriteOnly, 0, {}, headers);
  script.ExpectHeard("an empty write is acknowledged", {"Ack 0"});
  script.Send(Op::kRead, 1, {}, headers);
  script.ExpectHeard("an empty read is answered", {"ReadOnly 1"});
  script.PostReceive(8);
  headers.resize(headers.size() + 4);
  script.Send(Op::kWriteOnlyImmediate, 2, {}, headers);
  script.ExpectHeard("an empty write with immediate data is acknowledged", {"Ack 2"});
  script.ExpectCompleted("and takes a receive", {WcStatus::kSuccess});
}

CONFORMANCE_TEST(transport_responder, duplicate_send, Verifies(req::kRcDuplicateWrites),
                 OnTheWire()) {
  Script script(test);
  script.PostReceive(8);
  script.PostReceive(8, 8);
  for (int i = 0; i < 2; ++i) {
    script.Send(Op::kSendOnly, 0, Pattern(8, 1));
    script.ExpectHeard("each copy is acknowledged", {"Ack 0"});
  }
  script.ExpectCompleted("it is received once", {WcStatus::kSuccess});
}

CONFORMANCE_TEST(transport_responder, duplicate_write, Verifies(req::kRcDuplicateWrites),
                 OnTheWire()) {
  Script script(test);
  script.Send(Op::kWriteOnly, 0, Pattern(8, 1), script.RethFor(0, 8));
  script.Send(Op::kWriteOnly, 1, Pattern(8, 2), script.RethFor(0, 8));
  script.Hear(1);
  script.Send(Op::kWriteOnly, 0, Pattern(8, 1), script.RethFor(0, 8));
  ExpectThat("it is acknowledged again", script.Hear(1), ElementsAre(AnyOf("Ack 0", "Ack 1")));
  Expect("it does not undo the later write", script.tested.Memory(0, 8) == Pattern(8, 2));
}

CONFORMANCE_TEST(transport_responder, duplicate_read,
                 Verifies(req::kRcDuplicateFetches, req::kRepeatedReadStartsAnew), OnTheWire()) {
  Script script(test);
  script.Send(Op::kRead, 0, {}, script.RethFor(0, 3 * kMtu));
  script.Hear(3);
  script.Send(Op::kRead, 1, {}, script.RethFor(kMtu, 2 * kMtu));
  const Lines rest = script.Hear(2);
  if (!ExpectThat({req::kRcDuplicateFetches, "the rest is sent again"}, rest,
                  ElementsAre(AnyOf("ReadFirst 1 +256", "ReadMiddle 1 +256"), "ReadLast 2 +256")))
    return;
  Expect({req::kRepeatedReadStartsAnew, "it starts with a First"},
         rest[0].starts_with("ReadFirst"));
  Expect({req::kRcDuplicateFetches, "from the place that is asked for"},
         DataOf(script.heard[0].packet) == script.tested.Memory(kMtu, kMtu));
  script.Send(Op::kRead, 3, {}, script.RethFor(0, 1));
  script.ExpectHeard({req::kRcDuplicateFetches, "the expected PSN has not moved"},
                     {"ReadOnly 3 +1"});
}

CONFORMANCE_TEST(transport_responder, duplicate_atomic, Verifies(req::kRcDuplicateFetches),
                 OnTheWire()) {
  Script script(test);
  script.RequireAtomics();
  const verbs::Mr& region = script.tested.region;
  script.tested.Write(0, Bytes(8));
  const auto add_seven = [&](int psn) {
    script.Send(Op::kFetchAdd, psn, {}, AtomicEth(region.address, region.rkey, 7));
    script.ExpectHeard("an atomic is answered", {"AtomicAck " + std::to_string(psn) + " +8"});
    return Read(DataOf(script.heard[0].packet), {"OrigRemDt", 0, 64});
  };
  ExpectEqual("the first finds zero", add_seven(0), 0);
  ExpectEqual("the second finds one addend", add_seven(1), 7);
  // A responder keeps only as many results as it has resources.
  const bool keeps_two = script.tested.device.Query().responder_resources > 1;
  ExpectEqual("a duplicate gets its first result", add_seven(keeps_two ? 0 : 1), keeps_two ? 0 : 7);
  ExpectEqual("and adds nothing", add_seven(2), 14);
}

CONFORMANCE_TEST(transport_responder, gap_gets_one_nak, Verifies(req::kRcSequenceNak),
                 OnTheWire()) {
  Script script(test);
  const Bytes before = script.tested.Memory(0, 8);
  const auto write = [&](int psn) {
    script.Send(Op::kWriteOnly, psn, Pattern(8, 1), script.RethFor(0, 8));
  };
  write(3);
  write(4);
  script.ExpectHeard("the expected PSN is asked for once", {"SequenceNak 0"});
  Expect("nothing is executed", script.tested.Memory(0, 8) == before);
  write(0);
  script.ExpectHeard("the expected packet is taken", {"Ack 0"});
  write(2);
  script.ExpectHeard("a new gap gets a new NAK", {"SequenceNak 1"});
}

CONFORMANCE_TEST(transport_responder, no_receive_gets_rnr_nak, Verifies(req::kRcRnr), OnTheWire()) {
  Script script(test, {.rnr_timer = 19});
  script.Send(Op::kSendOnly, 0, Pattern(8, 1));
  script.ExpectHeard("the send is refused for now", {"RnrNak 0"});
  ExpectEqual("with the QP's timer", Read(script.heard[0].packet.payload(), aeth::kSyndrome),
              kRnrNak | 19);
  script.PostReceive(8);
  script.Send(Op::kSendOnly, 0, Pattern(8, 1));
  script.ExpectHeard("the retry is acknowledged", {"Ack 0"});
  script.ExpectCompleted("and received", {WcStatus::kSuccess});
}

CONFORMANCE_TEST(transport_responder, write_with_immediate_gets_rnr_nak, Verifies(req::kRcRnr),
                 OnTheWire()) {
  Script script(test);
  const Bytes data = Pattern(kMtu + 4, 1);
  script.Send(Op::kWriteFirst, 0, ByteView(data).first(kMtu), script.RethFor(0, kMtu + 4));
  script.Send(Op::kWriteLastImmediate, 1, ByteView(data).last(4), Bytes(4));
  script.ExpectHeard("its last packet is refused for now", {"RnrNak 1"});
  script.PostReceive(8, 4096);
  script.Send(Op::kWriteLastImmediate, 1, ByteView(data).last(4), Bytes(4));
  script.ExpectHeard("the retry is acknowledged", {"Ack 1"});
  Expect("the write is whole", script.tested.Memory(0, data.size()) == data);
}

constexpr PKey kForeignPKey{0x8123};

// On RoCE the fabric only carries the packet, and must leave it to the adapter to drop it.
void SpoilPartition(Script& script, Packet& packet) {
  packet.SetInBth(bth::kPKey, kForeignPKey);
  if (!script.tested.roce) return;
  for (Port* end : {&script.tested_port, &script.peer_port}) {
    end->SetPKey(5, kForeignPKey);
    end->peer()->SetPKey(5, kForeignPKey);
  }
}

void SpoilFrame(Script& script, FrameFault fault) {
  if (!script.RequireRoce().SpoilNextFrame(fault))
    NotApplicable("on a real wire, the tester sends from no address but its own");
}

void SpoilSource(Script& script, Packet& packet) {
  script.tested.roce ? SpoilFrame(script, FrameFault::kSourceAddress)
                     : packet.SetInLrh(lrh::kSlid, packet.source() + 0x100);
}

void CheckDropped(Scenario& test, void (*spoil)(Script&, Packet&)) {
  Script script(test);
  script.Hear();
  const RoceStack* roce = script.tested.roce;
  const size_t sent_before = roce ? roce->frames_sent() : 0;
  const Bytes headers = script.RethFor(0, 8);
  Packet packet = script.wire.Framed(script.Compose(Op::kWriteOnly, 0, Pattern(8, 1), headers));
  spoil(script, packet);
  script.wire.Send(packet);
  script.ExpectHeard("it is not answered", {});
  Given("it is sent to the adapter", !roce || roce->frames_sent() > sent_before);
  script.Send(Op::kWriteOnly, 0, Pattern(8, 2), headers);
  script.ExpectHeard("a good packet with its PSN is acknowledged", {"Ack 0"});
  Expect("and executed", script.tested.Memory(0, 8) == Pattern(8, 2));
}

DERIVED_TESTS(transport_foreign_packets) {
  const auto derive = [](const char* name, req::Rule rule, void (*spoil)(Script&, Packet&)) {
    DeriveTest("transport_responder", name, Verifies(rule), OnTheWire(),
               [=](Scenario& test) { CheckDropped(test, spoil); });
  };
  derive("drops_other_service", req::kForeignPackets,
         [](Script&, Packet& p) { p.SetInBth(bth::kOpcode, p.opcode() | 0x20); });
  derive("drops_other_version", req::kForeignPackets,
         [](Script&, Packet& p) { p.SetInBth(bth::kVersion, 1); });
  derive("drops_other_partition", req::kForeignPackets, SpoilPartition);
  derive("drops_other_source", req::kForeignPackets, SpoilSource);
  derive("drops_wrong_icrc", req::kWrongIcrcIsDropped,
         [](Script& s, Packet&) { SpoilFrame(s, FrameFault::kIcrc); });
}

}  // namespace
}  // namespace ibconform::suites::transport
