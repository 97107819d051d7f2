// An RC responder within a message, and with several requests behind it.
#include <fmt/format.h>

#include "conformance/spec/requirements/qp_traffic.h"
#include "conformance/spec/requirements/transport.h"
#include "conformance/spec/requirements/verbs.h"
#include "conformance/spec/requirements/verbs_qp.h"
#include "conformance/suites/transport/script.h"

namespace ibconform::suites::transport {
namespace {

// Where no good packet of these tests writes.
constexpr size_t kAside = 8192;

bool Continues(Op op, Op first) { return op > first && op <= Op(static_cast<int>(first) + 3); }
bool Begins(Op op) { return !Continues(op, Op::kSendFirst) && !Continues(op, Op::kWriteFirst); }

// With all that the opcode calls for, so that only its place can be wrong.
void SendWellFormed(Script& script, Op op, int psn, size_t offset) {
  using enum Op;
  if (op == kCompareSwap || op == kFetchAdd) {
    script.Send(op, psn, {}, script.AtomicEthFor(offset, 1));
    return;
  }
  Bytes headers;
  if (op >= kWriteFirst && Begins(op))
    headers = script.RethFor(offset, op == kWriteFirst ? 2 * kMtu : kMtu);
  if (op == kSendLastImmediate || op == kSendOnlyImmediate || op == kWriteLastImmediate ||
      op == kWriteOnlyImmediate)
    headers.resize(headers.size() + 4);
  script.Send(op, psn, Bytes(op == kRead ? 0 : kMtu), headers);
}

// Without `first`, no message is under way.
void CheckOpcodesOutOfPlace(Scenario& test, std::optional<Op> first) {
  Script script(test);
  const Bytes aside = script.tested.Memory(kAside, size_t{2} * kMtu);
  for (uint8_t number = 0; number <= static_cast<uint8_t>(Op::kFetchAdd); ++number) {
    const Op op{number};
    const bool is_request = op <= Op::kRead || op >= Op::kCompareSwap;
    if (!is_request || (first ? Continues(op, *first) : Begins(op))) continue;
    script.PostReceive(4 * kMtu);
    // The message before it has ended.
    SendWellFormed(script, Op::kWriteOnly, 0, 0);
    if (first) SendWellFormed(script, *first, 1, 0);
    SendWellFormed(script, op, first ? 2 : 1, kAside);
    script.ExpectHeard("it gets its NAK", {first ? "InvalidNak 2" : "InvalidNak 1"});
    Expect("and is not executed", script.tested.Memory(kAside, aside.size()) == aside);
    script.StartAgain();
  }
}

DERIVED_TESTS(transport_opcodes_out_of_place) {
  const auto derive = [](const char* name, std::optional<Op> first) {
    DeriveTest("transport_sequence", name, Verifies(req::kRequestFault), OnTheWire(),
               [=](Scenario& test) { CheckOpcodesOutOfPlace(test, first); });
  };
  derive("wrong_opcodes_between_messages", std::nullopt);
  derive("wrong_opcodes_within_a_send", Op::kSendFirst);
  derive("wrong_opcodes_within_a_write", Op::kWriteFirst);
}

// --- Long writes ---

struct BadWrite {
  const char* name;
  uint32_t announced;
  std::vector<std::pair<Op, size_t>> packets;  // The last is the one that is wrong.
  req::Rule rule = req::kRequestFault;
};

void CheckBadWrite(Scenario& test, const BadWrite& write) {
  Script script(test);
  const Bytes beyond = script.tested.Memory(write.announced, kMtu);
  int psn = 0;
  for (const auto& [op, size] : write.packets) {
    script.Send(op, psn++, Bytes(size),
                op == Op::kWriteFirst ? script.RethFor(0, write.announced) : Bytes());
  }
  script.AwaitError();
  ExpectThat("it gets a NAK", script.Hear(1),
             ElementsAre(AnyOf(fmt::format("InvalidNak {}", psn - 1),
                               fmt::format("AccessNak {}", psn - 1))));
  Expect("nothing is stored beyond what its RETH has named",
         script.tested.Memory(write.announced, kMtu) == beyond);
}

DERIVED_TESTS(transport_bad_writes) {
  using enum Op;
  for (const BadWrite& write : std::initializer_list<BadWrite>{
           {"write_with_a_short_first", 2 * kMtu, {{kWriteFirst, kMtu - 4}}},
           {"write_with_a_short_middle", 3 * kMtu, {{kWriteFirst, kMtu}, {kWriteMiddle, 4}}},
           {"write_that_goes_on_too_long", kMtu + 4, {{kWriteFirst, kMtu}, {kWriteMiddle, kMtu}}},
           {"write_with_a_long_last", kMtu + 4, {{kWriteFirst, kMtu}, {kWriteLast, 8}}},
           {"write_with_a_short_last",
            kMtu + 8,
            {{kWriteFirst, kMtu}, {kWriteLast, 4}},
            req::kShortWrite},
           {"write_that_ends_a_packet_early",
            3 * kMtu,
            {{kWriteFirst, kMtu}, {kWriteLast, kMtu}},
            req::kShortWrite}}) {
    DeriveTest("transport_sequence", write.name, Verifies(write.rule), OnTheWire(),
               [=](Scenario& test) { CheckBadWrite(test, write); });
  }
}

// --- Duplicates ---

CONFORMANCE_TEST(transport_sequence, duplicates_within_a_message,
                 Verifies(req::kRcDelivery, req::kAckRequest), OnTheWire()) {
  Script script(test);
  const Bytes data = Pattern(3 * kMtu, 1);
  const auto send = [&](int packet) {
    TransportFields fields =
        script.Compose(Op(packet), 2 + packet, ByteView(data).subspan(packet * size_t{kMtu}, kMtu));
    fields.ack_request = true;
    script.wire.Send(fields);
  };
  const auto send_earlier_messages = [&] {
    SendWellFormed(script, Op::kWriteOnlyImmediate, 0, kAside);
    SendWellFormed(script, Op::kRead, 1, kAside);
  };
  for (int i = 0; i < 3; ++i) script.PostReceive(3 * kMtu);
  send_earlier_messages();
  send(0);
  script.ExpectHeard({req::kAckRequest, "a first packet that asks for it is acknowledged"},
                     {"ReadOnly 1 +256", "Ack 2"});
  send_earlier_messages();
  for (const int packet : {0, 1, 0, 1, 2, 2}) send(packet);
  script.ExpectCompleted({req::kRcDelivery, "the write and the send each take one receive"},
                         {WcStatus::kSuccess, WcStatus::kSuccess});
  Expect({req::kRcDelivery, "the send is whole"}, script.tested.Memory(0, data.size()) == data);
  ExpectThat({req::kRcDelivery, "nothing is refused"}, script.Hear(),
             Each(Not(testing::HasSubstr("Nak"))));
}

// Several rounds use each of the responder's resources again.
CONFORMANCE_TEST(transport_sequence, each_outstanding_read_can_be_repeated,
                 Verifies(req::kRcDuplicateFetches), OnTheWire()) {
  Script script(test);
  const int depth =
      std::min<int>(script.tested.setup.fetches,
                    static_cast<int>(script.tested.device.Query().responder_resources));
  const auto read = [&](int number) {
    script.Send(Op::kRead, 2 * number, {}, script.RethFor(size_t{1000} * number, kMtu + 1));
    script.ExpectHeard("each is answered", {fmt::format("ReadFirst {} +256", 2 * number),
                                            fmt::format("ReadLast {} +1", 2 * number + 1)});
    Expect("from its own place",
           DataOf(script.heard[0].packet) == script.tested.Memory(size_t{1000} * number, kMtu));
  };
  int next = 0;
  for (const int fresh : {depth, 1, depth}) {
    for (int i = 0; i < fresh; ++i) read(next++);
    for (int number = next - depth; number < next; ++number) read(number);
  }
}

// --- Counts and values ---

CONFORMANCE_TEST(transport_sequence, msn_counts_each_kind_once, Verifies(req::kRcMsn),
                 OnTheWire()) {
  Script script(test);
  const auto expect_msn = [&](const char* check, const std::string& answer, uint64_t msn) {
    script.ExpectHeard("each is answered", {answer});
    ExpectEqual(check, MsnOf(script.heard[0]), msn);
  };
  script.Send(Op::kSendOnly, 0);
  script.ExpectHeard("each is answered", {"RnrNak 0"});
  script.PostReceive(3 * kMtu);
  for (const int psn : {0, 1, 2}) SendWellFormed(script, Op(psn), psn, 0);
  expect_msn("a long send counts once, and a refused one not", "Ack 2", 1);
  SendWellFormed(script, Op::kSendLast, 2, 0);
  SendWellFormed(script, Op::kWriteFirst, 3, 0);
  SendWellFormed(script, Op::kWriteLast, 4, 0);
  expect_msn("a long write counts once, and a duplicate not", "Ack 4", 2);
  if (!script.tested.device.Query().atomics) return;
  for (int copy = 0; copy < 2; ++copy) {
    SendWellFormed(script, Op::kFetchAdd, 5, 0);
    script.Hear(1);
  }
  SendWellFormed(script, Op::kWriteOnly, 6, 0);
  expect_msn("an atomic counts once", "Ack 6", 4);
}

// Whatever order the bytes have in memory, on the wire they are one number.
CONFORMANCE_TEST(transport_sequence, atomics_have_64_bits, Verifies(req::kCompletionTells),
                 OnTheWire()) {
  constexpr uint64_t kTopBit = uint64_t{1} << 63;
  Script script(test);
  script.RequireAtomics();
  script.tested.Write(4088, Bytes(8));
  int psn = 0;
  const auto perform = [&](Op op, uint64_t swap_or_add, uint64_t compare = 0) {
    script.Send(op, psn, {}, script.AtomicEthFor(4088, swap_or_add, compare));
    script.ExpectHeard("an atomic is answered", {fmt::format("AtomicAck {} +8", psn++)});
    return Read(DataOf(script.heard[0].packet), {"OrigRemDt", 0, 64});
  };
  perform(Op::kCompareSwap, 0xFFFF'FFFF);
  ExpectEqual("a swap stores its value", perform(Op::kFetchAdd, 1), 0xFFFF'FFFF);
  ExpectEqual("a sum carries into the upper half", perform(Op::kFetchAdd, kTopBit), 1ULL << 32);
  perform(Op::kCompareSwap, 7, 1ULL << 32);
  ExpectEqual("a comparison heeds the top bit", perform(Op::kFetchAdd, kTopBit),
              kTopBit + (1ULL << 32));
  ExpectEqual("a sum wraps round", perform(Op::kFetchAdd, 0), 1ULL << 32);
}

// --- Keys ---

CONFORMANCE_TEST(transport_key, each_part_counts, Verifies(req::kRegionProtects), OnTheWire()) {
  Script script(test);
  const verbs::Mr& region = script.tested.region;
  for (const unsigned bit : {0, 7, 8, 16, 23, 24, 31}) {
    script.Send(Op::kRead, 0, {}, Reth(region.address, region.rkey ^ (1U << bit), 8));
    script.ExpectHeard("a key with one wrong bit opens nothing", {"AccessNak 0"});
    script.StartAgain();
  }
  script.Send(Op::kRead, 0, {}, Reth(region.address + (1ULL << 32), region.rkey, 8));
  script.ExpectHeard("nor does an address with a wrong upper half", {"AccessNak 0"});
}

// A device may keep a region that is in use.
void WithdrawRegion(Script& script) {
  script.Hear();
  if (!script.tested.device.Deregister(script.tested.region))
    NotApplicable("the device keeps a region that a peer is using");
}

CONFORMANCE_TEST(transport_key, is_withdrawn_within_a_write, Verifies(req::kRegionProtects),
                 OnTheWire()) {
  Script script(test);
  const Bytes rest = script.tested.Memory(kMtu, kMtu);
  SendWellFormed(script, Op::kWriteFirst, 0, 0);
  WithdrawRegion(script);
  SendWellFormed(script, Op::kWriteLast, 1, 0);
  ExpectThat("the rest is not acknowledged", script.Hear(1), Not(Contains("Ack 1")));
  Expect("and not stored", script.tested.Memory(kMtu, kMtu) == rest);
}

CONFORMANCE_TEST(transport_key, is_withdrawn_before_a_read_is_repeated,
                 Verifies(req::kRegionProtects), OnTheWire()) {
  Script script(test);
  script.Send(Op::kRead, 0, {}, script.RethFor(0, 8));
  script.ExpectHeard("the read is answered", {"ReadOnly 0 +8"});
  WithdrawRegion(script);
  script.tested.Write(0, Pattern(8, 1));
  script.Send(Op::kRead, 0, {}, script.RethFor(0, 8));
  script.Hear();
  Expect("what the memory has since got is not told",
         std::ranges::none_of(script.heard, [](const Frame& frame) {
           return DataOf(frame.packet) == Pattern(8, 1);
         }));
}

// Tables of pages come in chunks, whose size is a power of two.
CONFORMANCE_TEST(transport_key, reaches_across_the_chunks_of_a_large_region,
                 Verifies(req::kRegionProtects), OnTheWire()) {
  constexpr size_t kPage = 4096;
  constexpr size_t kStart = 100;
  Script script(test);
  verbs::Device& device = script.tested.device;
  const verbs::Buffer memory = device.Allocate(520 * kPage);
  const auto region =
      device.Register(script.tested.pd, memory.Part(kStart, 519 * kPage), verbs::access::kAll);
  if (!region) NotApplicable("the device registers no region so large");
  int psn = 0;
  for (size_t page = 8; page <= 512; page *= 2) {
    const Bytes data = Pattern(16, page);
    const size_t offset = page * kPage - 8;
    script.Send(Op::kWriteOnly, psn, data,
                Reth(region->address + offset - kStart, region->rkey, 16));
    script.ExpectHeard("a write is acknowledged", {fmt::format("Ack {}", psn++)});
    Expect("each byte lands in its place", device.Read(memory.Part(offset, 16)) == data);
  }
}

// --- Shared receives ---

CONFORMANCE_TEST(transport_srq, two_messages_at_once, Verifies(req::kSrqIsShared), OnTheWire()) {
  Script script(test, {.shares_receives = true});
  const Qpn first = script.tested.qp;
  script.Send(Op::kSendOnly, 0);
  script.ExpectHeard("an empty SRQ has no receive", {"RnrNak 0"});
  script.tested.ReplaceQp();
  script.Connect();
  const std::array qps{first, script.tested.qp};
  for (const size_t offset : {size_t{0}, kAside}) script.PostReceive(2 * kMtu, offset);
  for (const int psn : {0, 1}) {
    for (const Qpn qp : qps) {
      const Bytes data = Pattern(2 * size_t{kMtu}, qp);
      script.tested.qp = qp;
      script.Send(psn == 0 ? Op::kSendFirst : Op::kSendLast, psn,
                  ByteView(data).subspan(psn * size_t{kMtu}, kMtu));
    }
  }
  if (!script.ExpectCompleted("both are received", Statuses(2, WcStatus::kSuccess))) return;
  for (const verbs::Completion& done : script.completions) {
    Expect("each has a buffer of its own",
           script.tested.Memory(done.id * kAside, 2 * size_t{kMtu}) ==
               Pattern(2 * size_t{kMtu}, done.qp));
  }
}

CONFORMANCE_TEST(transport_srq, receive_in_use_is_given_back, Verifies(req::kTakenReceiveIsFlushed),
                 OnTheWire()) {
  Script script(test, {.shares_receives = true});
  for (int i = 0; i < 2; ++i) script.PostReceive(2 * kMtu);
  TransportFields first = script.Compose(Op::kSendFirst, 0);
  const Bytes data(kMtu);
  first.payload = data;
  first.ack_request = true;
  script.wire.Send(first);
  Given("the message has begun", script.Hear(1) == Lines{"Ack 0"});
  script.tested.device.ModifyQp(script.tested.qp, {.state = QpState::kError});
  script.ExpectCompleted("in Error, just the one that the QP has taken is flushed",
                         {WcStatus::kFlushed});
}

}  // namespace
}  // namespace ibconform::suites::transport
