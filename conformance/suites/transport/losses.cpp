// One packet is lost, at each place in a message. The PSNs wrap within it.
#include <fmt/format.h>

#include "conformance/spec/requirements/roce.h"
#include "conformance/spec/requirements/transport.h"
#include "conformance/suites/transport/script.h"

namespace ibconform::suites::transport {
namespace {

constexpr std::array kPlaces{"first", "middle", "last"};
constexpr uint32_t kThreePackets = 3 * kMtu;
constexpr QpSetup kWrapWithinMessage{.send_psn = Psn(0xFFFFFF), .receive_psn = Psn(0xFFFFFE)};

ByteView PacketOf(const Bytes& message, int index) {
  return ByteView(message).subspan(index * size_t{kMtu}, kMtu);
}

// The packets from `from` on of a message that has three.
Lines RestOfMessage(const char* operation, int from) {
  constexpr std::array kNames{"First", "Middle", "Last"};
  Lines lines;
  for (int psn = from; psn < 3; ++psn)
    lines.push_back(fmt::format("{}{} {} +256", operation, kNames.at(psn), psn));
  return lines;
}

// The message is followed by another, so that the loss of its last packet shows too.
void LoseRequestOfPeer(Scenario& test, bool is_write, int lost) {
  Script script(test, kWrapWithinMessage);
  const Bytes message = Pattern(kThreePackets, 1);
  script.PostReceive(kThreePackets);
  const auto send = [&](int psn) {
    const auto op =
        static_cast<Op>(static_cast<int>(is_write ? Op::kWriteFirst : Op::kSendFirst) + psn);
    if (psn == 3) {
      script.Send(Op::kWriteOnly, 3, Pattern(8, 2), script.RethFor(4096, 8));
    } else {
      script.Send(op, psn, PacketOf(message, psn),
                  op == Op::kWriteFirst ? script.RethFor(0, kThreePackets) : Bytes());
    }
  };
  for (int psn = 0; psn <= 3; ++psn) {
    if (psn != lost) send(psn);
  }
  script.ExpectHeard({req::kRcSequenceNak, "one NAK asks for the lost packet"},
                     {fmt::format("SequenceNak {}", lost)});
  for (int psn = lost; psn <= 3; ++psn) send(psn);
  script.ExpectHeard({req::kRcSequenceNak, "the rest is taken from there"}, {"Ack 3"});
  Expect({req::kRcDelivery, "the message is whole"},
         script.tested.Memory(0, kThreePackets) == message);
  script.ExpectCompleted(
      {req::kRcDelivery, "a send is received once, and a write takes no receive"},
      is_write ? Statuses{} : Statuses{WcStatus::kSuccess});
}

void LoseRequestOfDevice(Scenario& test, bool is_write, int lost) {
  Script script(test, kWrapWithinMessage);
  const char* const name = is_write ? "Write" : "Send";
  script.Post(is_write ? Opcode::kRdmaWrite : Opcode::kSend, kThreePackets);
  script.ExpectHeard({req::kSegmentation, "the message is sent"}, RestOfMessage(name, 0));
  script.Acknowledge(lost, kSequenceNak);
  const Lines again = script.Hear(3 - lost);
  if (!ExpectThat({req::kRcSequenceNak, "it is sent again"}, again,
                  AnyOf(RestOfMessage(name, lost), RestOfMessage(name, 0))))
    return;
  const int from = 3 - static_cast<int>(again.size());
  ExpectEqual({req::kGoBackN, "from the lost packet on"}, from, lost);
  for (int psn = from; psn < 3; ++psn) {
    Expect(
        {req::kRcSequenceNak, "with the data of each place"},
        DataOf(script.heard[psn - from].packet) == script.tested.Memory(psn * size_t{kMtu}, kMtu));
  }
  script.ExpectCompleted({req::kRcCompletion, "the NAK completes nothing"}, {});
  script.Acknowledge(2);
  script.ExpectCompleted({req::kRcCompletion, "the ACK does"}, {WcStatus::kSuccess});
}

// Answers a read that asks for the packets from `from` on, and loses one of them.
void AnswerRead(Script& script, const Bytes& message, int from, int lost = -1) {
  for (int psn = from; psn < 3; ++psn) {
    const Op inner = psn == from ? Op::kReadFirst : Op::kReadMiddle;
    const Op last = psn == from ? Op::kReadOnly : Op::kReadLast;
    if (psn != lost) script.Respond(psn == 2 ? last : inner, psn, PacketOf(message, psn));
  }
}

// Only the timer tells of the last one.
void LoseReadResponse(Scenario& test, int lost) {
  QpSetup setup = kWrapWithinMessage;
  setup.timeout = 18;
  Script script(test, setup);
  const Bytes message = Pattern(kThreePackets, 1);
  script.Post(Opcode::kRdmaRead, kThreePackets);
  script.ExpectHeard({req::kRcRetries, "the read is sent"}, {"Read 0"});
  AnswerRead(script, message, 0, lost);
  const Lines again = script.Hear(1);
  if (!ExpectThat({req::kRcRetries, "it asks again"}, again,
                  ElementsAre(AnyOf("Read 0", fmt::format("Read {}", lost)))))
    return;
  const int from = again[0] == "Read 0" ? 0 : lost;
  ExpectEqual({req::kGoBackN, "for just what is missing"}, from, lost);
  Expect({req::kRcRetries, "address and length go with the PSN"},
         std::ranges::equal(script.heard[0].packet.payload(),
                            Reth(0x1000 + from * kMtu, 0x77, (3 - from) * kMtu)));
  AnswerRead(script, message, from);
  script.ExpectCompleted({req::kRcRetries, "the read completes"}, {WcStatus::kSuccess});
  Expect({req::kRcRetries, "the buffer holds the data"},
         script.tested.Memory(0, kThreePackets) == message);
}

DERIVED_TESTS(transport_losses) {
  for (int lost = 0; lost < 3; ++lost) {
    for (const bool is_write : {false, true}) {
      const std::string packet =
          fmt::format("{}_{}", is_write ? "write" : "send", kPlaces.at(lost));
      DeriveTest("transport_loss", "responder_misses_" + packet,
                 Verifies(req::kRcSequenceNak, req::kRcDelivery), OnTheWire(),
                 [=](Scenario& test) { LoseRequestOfPeer(test, is_write, lost); });
      DeriveTest(
          "transport_loss", "requester_repeats_" + packet,
          Verifies(req::kRcSequenceNak, req::kGoBackN, req::kSegmentation, req::kRcCompletion),
          OnTheWire(), [=](Scenario& test) { LoseRequestOfDevice(test, is_write, lost); });
    }
    DeriveTest("transport_loss", fmt::format("requester_misses_read_{}", kPlaces.at(lost)),
               Verifies(req::kRcRetries, req::kGoBackN), OnTheWire(),
               [=](Scenario& test) { LoseReadResponse(test, lost); });
  }
}

// A responder acknowledges a duplicate send with the latest PSN that it has executed, which may be
// that of a response which was lost.
void AcknowledgeLostResponse(Scenario& test, Opcode opcode, int packets) {
  Script script(test);
  if (opcode == Opcode::kFetchAdd) script.RequireAtomics();
  script.Post(opcode, 8 + (packets - 1) * kMtu);
  Given("the request is sent", !script.Hear(1).empty());
  if (packets > 1) script.Respond(Op::kReadFirst, 0, Pattern(kMtu, 1));
  script.Acknowledge(packets - 1);
  script.ExpectCompleted("it does not complete without its data", {});
}

DERIVED_TESTS(transport_acks_for_lost_responses) {
  const auto derive = [](const char* name, Opcode opcode, int packets) {
    DeriveTest("transport_loss", name, Verifies(req::kRcCompletion), OnTheWire(),
               [=](Scenario& test) { AcknowledgeLostResponse(test, opcode, packets); });
  };
  derive("ack_in_place_of_an_atomics_answer", Opcode::kFetchAdd, 1);
  derive("ack_in_place_of_a_reads_only_packet", Opcode::kRdmaRead, 1);
  derive("ack_in_place_of_a_reads_last_packet", Opcode::kRdmaRead, 2);
}

// Of each burst the peer gets two packets, and loses the third.
CONFORMANCE_TEST(transport_loss, long_message_gets_through_steady_loss, Verifies(req::kGoBackN),
                 OnTheWire()) {
  constexpr int kPackets = 8;
  Script script(test);
  script.Post(Opcode::kRdmaWrite, kPackets * kMtu);
  script.Hear(kPackets);
  for (int expected = 2; expected < kPackets; expected += 2) {
    script.Acknowledge(expected, kSequenceNak);
    const Lines again = script.Hear(kPackets - expected);
    if (!Expect("each NAK brings progress",
                !again.empty() && again[0] == fmt::format("WriteMiddle {} +256", expected)))
      return;
  }
  script.Acknowledge(kPackets - 1);
  script.ExpectCompleted("the message completes", {WcStatus::kSuccess});
}

CONFORMANCE_TEST(transport_loss, atomic_is_repeated_unchanged, Verifies(req::kRcRetries),
                 OnTheWire()) {
  Script script(test, {.timeout = 18});
  script.RequireAtomics();
  script.Post(Opcode::kCompareSwap, 8);
  script.ExpectHeard("it is sent again when no answer comes", {"CompareSwap 0", "CompareSwap 0"});
  Expect("with its operands",
         std::ranges::equal(script.heard[1].packet.payload(), AtomicEth(0x1000, 0x77, 9, 5)));
  for (const uint8_t original : {1, 2})
    script.Respond(Op::kAtomicAcknowledge, 0, Bytes(8, original));
  script.ExpectCompleted("two answers complete it once", {WcStatus::kSuccess});
  Expect("with the value of the first", script.tested.Memory(0, 8) == Bytes(8, 1));
}

CONFORMANCE_TEST(transport_loss, repeated_compare_and_swap_is_not_executed,
                 Verifies(req::kRcDuplicateFetches), OnTheWire()) {
  Script script(test);
  script.RequireAtomics();
  const verbs::Mr& region = script.tested.region;
  for (int copy = 0; copy < 2; ++copy) {
    script.tested.Write(0, Bytes(8));  // So that the comparison would hold again.
    script.Send(Op::kCompareSwap, 0, {}, AtomicEth(region.address, region.rkey, ~uint64_t{0}, 0));
    script.ExpectHeard("each copy is answered", {"AtomicAck 0 +8"});
    Expect("with the first result", DataOf(script.heard[0].packet) == Bytes(8));
    Expect("only the first swaps", script.tested.Memory(0, 8) == Bytes(8, copy == 0 ? 0xFF : 0));
  }
}

}  // namespace
}  // namespace ibconform::suites::transport
