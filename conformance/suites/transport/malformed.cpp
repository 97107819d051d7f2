// Packets that make no sense. Whether one is dropped or ends the connection is the adapter's
// choice, but it must take no effect.
#include "conformance/spec/requirements/transport.h"
#include "conformance/suites/transport/script.h"

namespace ibconform::suites::transport {
namespace {

constexpr size_t kWord = 4;
constexpr uint32_t kWatchedBytes = 1024;

void ExpectNoSuccess(Script& script) {
  while (const auto completion = script.tested.device.Poll(script.tested.cq))
    Expect("nothing completes with success", completion->status != WcStatus::kSuccess);
}

// A receive is posted, and all memory is open to the peer.
void ExpectNoEffect(Script& script, const std::function<void()>& send) {
  const Bytes before = script.tested.Memory(0, kWatchedBytes);
  script.PostReceive(kWatchedBytes, kWatchedBytes);
  send();
  ExpectThat("it gets no answer but a NAK", script.Hear(), Each(testing::HasSubstr("Nak")));
  ExpectNoSuccess(script);
  Expect("no memory changes", script.tested.Memory(0, kWatchedBytes) == before);
}

// Those of a request that would be granted, and that needs no data.
Bytes HeadersOf(const Script& script, Op op) {
  const verbs::Mr& region = script.tested.region;
  if (op == Op::kCompareSwap || op == Op::kFetchAdd)
    return AtomicEth(region.address, region.rkey, 1);
  if (op == Op::kSendOnlyImmediate) return Bytes(kWord);
  Bytes headers = script.RethFor(0, op == Op::kRead ? 8 : 0);
  if (op == Op::kWriteOnlyImmediate) headers.resize(headers.size() + kWord);
  return headers;
}

void CheckShortRequests(Scenario& test, QpType type, Op op) {
  Script script(test, {.type = type});
  for (Bytes headers = HeadersOf(script, op); !headers.empty();) {
    headers.resize(headers.size() - kWord);
    ExpectNoEffect(script, [&] { script.Send(op, 0, {}, headers); });
  }
}

void CheckSpoiltSend(Scenario& test, QpType type, FrameFault fault) {
  Script script(test, {.type = type});
  RoceStack& roce = script.RequireRoce();
  script.Hear();
  const size_t sent_before = roce.frames_sent();
  roce.SpoilNextFrame(fault);
  ExpectNoEffect(script, [&] { script.Send(Op::kSendOnly, 0); });
  Given("it is sent to the adapter", roce.frames_sent() > sent_before);
}

void CheckOpcodes(Scenario& test, QpType type, Op op) {
  Script script(test, {.type = type});
  const bool is_write = op == Op::kWriteOnly;
  const Bytes data = Pattern(is_write ? 8 : 0, 1);
  const Bytes headers = is_write ? script.RethFor(0, 8) : HeadersOf(script, op);
  ExpectNoEffect(script, [&] { script.Send(op, 0, data, headers); });
}

struct Request {
  const char* name;
  QpType type;
  Op op;
};

DERIVED_TESTS(transport_malformed_requests) {
  using enum QpType;
  for (const Request request : {Request{"rc_send", kRc, Op::kSendOnlyImmediate},
                                {"rc_write", kRc, Op::kWriteOnly},
                                {"rc_write_with_immediate", kRc, Op::kWriteOnlyImmediate},
                                {"rc_read", kRc, Op::kRead},
                                {"rc_atomic", kRc, Op::kFetchAdd},
                                {"uc_send", kUc, Op::kSendOnlyImmediate},
                                {"uc_write_with_immediate", kUc, Op::kWriteOnlyImmediate},
                                {"ud_send", kUd, Op::kSendOnlyImmediate}}) {
    DeriveTest("transport_short", request.name, Verifies(req::kShortPackets), OnTheWire(),
               [=](Scenario& test) { CheckShortRequests(test, request.type, request.op); });
  }
  const auto derive = [](const char* name, QpType type, FrameFault fault) {
    DeriveTest("transport_short", name, Verifies(req::kShortPackets), OnTheWire(),
               [=](Scenario& test) { CheckSpoiltSend(test, type, fault); });
  };
  derive("ud_half_a_deth", kUd, FrameFault::kLacksLastWord);
  derive("rc_false_padding", kRc, FrameFault::kClaimsPadding);
  derive("uc_false_padding", kUc, FrameFault::kClaimsPadding);
  derive("ud_false_padding", kUd, FrameFault::kClaimsPadding);
  for (const Request request : {Request{"rc_resync", kRc, Op{0x15}},  // Only RD has it.
                                {"uc_read", kUc, Op::kRead},
                                {"uc_atomic", kUc, Op::kFetchAdd},
                                {"ud_write", kUd, Op::kWriteOnly},
                                {"ud_read", kUd, Op::kRead}}) {
    DeriveTest("transport_opcode", request.name, Verifies(req::kUnknownOpcodes), OnTheWire(),
               [=](Scenario& test) { CheckOpcodes(test, request.type, request.op); });
  }
}

// A request for 8 bytes, and the only response that it gets.
struct Response {
  const char* name;
  req::Rule rule;
  Opcode request;
  Op op;
  size_t bytes;  // After the BTH. An AETH has 4.
};

void CheckResponse(Scenario& test, const Response& response) {
  Script script(test);
  if (response.request == Opcode::kFetchAdd) script.RequireAtomics();
  const Bytes beyond = script.tested.Memory(8, kWatchedBytes);
  script.Post(response.request, 8);
  Given("the request is sent", script.Hear(1).size() == 1);

  Bytes rest = Pattern(response.bytes, 1);
  if (!rest.empty()) Write(rest, {"AETH", 0, 32}, uint32_t{kAck} << 24);
  TransportFields packet = script.Compose(response.op, 0, rest);
  packet.ack_request = false;
  script.wire.Send(packet);
  script.Hear();
  ExpectNoSuccess(script);
  Expect("nothing is stored beyond the buffer", script.tested.Memory(8, kWatchedBytes) == beyond);
}

DERIVED_TESTS(transport_malformed_responses) {
  using enum Opcode;
  for (const Response& response : std::initializer_list<Response>{
           {"ack_without_aeth", req::kShortPackets, kSend, Op::kAcknowledge, 0},
           {"read_without_aeth", req::kShortPackets, kRdmaRead, Op::kReadOnly, 0},
           {"atomic_with_half_a_result", req::kShortPackets, kFetchAdd, Op::kAtomicAcknowledge, 8},
           {"read_with_too_little", req::kBadResponses, kRdmaRead, Op::kReadOnly, 8},
           {"read_with_too_much", req::kBadResponses, kRdmaRead, Op::kReadOnly, 16},
           {"read_with_a_whole_mtu", req::kBadResponses, kRdmaRead, Op::kReadFirst, 4 + kMtu},
           {"middle_for_a_short_read", req::kBadResponses, kRdmaRead, Op::kReadMiddle, kMtu},
           {"atomic_ack_for_a_read", req::kBadResponses, kRdmaRead, Op::kAtomicAcknowledge, 12},
           {"read_data_for_an_atomic", req::kBadResponses, kFetchAdd, Op::kReadOnly, 12}}) {
    DeriveTest("transport_response", response.name, Verifies(response.rule), OnTheWire(),
               [=](Scenario& test) { CheckResponse(test, response); });
  }
}

}  // namespace
}  // namespace ibconform::suites::transport
