// A requester with several requests under way: what it sends again, and what it then completes.
#include <fmt/format.h>

#include <map>

#include "conformance/spec/requirements/qp_traffic.h"
#include "conformance/spec/requirements/transport.h"
#include "conformance/spec/requirements/verbs.h"
#include "conformance/spec/requirements/verbs_qp.h"
#include "conformance/spec/rnr_timer.h"
#include "conformance/suites/transport/script.h"

namespace ibconform::suites::transport {
namespace {

constexpr uint32_t kRepeatedLength = 2 * kMtu + 90;

// Pieces whose ends are not those of packets.
std::vector<verbs::Sge> ScatteredPieces(const Endpoint& end) {
  return {end.region.Part(2000, 101), end.region.Part(0, kMtu + 44),
          end.region.Part(1000, kRepeatedLength - kMtu - 145)};
}

// All of a packet that its second copy must have too.
Bytes ContentOf(const Packet& packet) {
  Bytes content{packet.opcode(), static_cast<uint8_t>(Read(packet.bth(), bth::kSolicited))};
  std::ranges::copy(packet.payload(), std::back_inserter(content));
  return content;
}

// The request is posted three times, with a read of two packets between the last two.
void CheckCopies(Script& script, verbs::SendRequest request, int packets, int lost, uint8_t nak) {
  const size_t all_packets = 3 * packets + 1;
  const int read_psn = 2 * packets;
  const int last_psn = 3 * packets + 1;
  for (int i = 0; i < 3; ++i) {
    if (i == 2) script.Post(Opcode::kRdmaRead, 2 * kMtu, 8192);
    request.remote_address += 0x1000;
    // Some devices take no more inline data than a packet holds, or than they chose to grant.
    if (!request.inline_data) {
      script.tested.PostSend(request);
    } else if (!script.tested.device.PostSend(script.tested.qp, request)) {
      NotApplicable("the device has less inline data");
    }
  }
  Given("the requests leave", script.Hear(all_packets).size() == all_packets);
  const auto psn_of = [&](const Frame& frame) {
    return spec::PsnDistance(script.tested.setup.send_psn, frame.packet.transport().psn());
  };
  std::map<int, Bytes> originals;
  for (const Frame& frame : script.heard) originals[psn_of(frame)] = ContentOf(frame.packet);

  // After a NAK a requester may go slowly, so the peer answers whatever has come.
  script.Acknowledge(lost, nak);
  for (int latest = -1; latest < last_psn && !script.Hear(1).empty();) {
    for (const Frame& frame : script.heard) {
      latest = psn_of(frame);
      if (!Expect("each copy is as its original was", ContentOf(frame.packet) == originals[latest],
                  fmt::format("packet {}, after a NAK for {}", latest, lost)))
        StopAfterFailure();
      if (latest != read_psn) continue;
      script.Respond(Op::kReadFirst, read_psn, Bytes(kMtu));
      script.Respond(Op::kReadLast, read_psn + 1, Bytes(kMtu));
    }
    if (latest != read_psn) script.Acknowledge(latest);
  }
  script.ExpectCompleted("each request completes once", Statuses(4, WcStatus::kSuccess));
}

void CheckRepeatedRequests(Scenario& test, Opcode opcode, bool is_inline) {
  constexpr uint32_t kInlineLength = kMtu + 90;  // Few devices take much more.
  Script script(test, {.sges = 3, .inline_bytes = is_inline ? kInlineLength : 0});
  const int packets = is_inline ? 2 : 3;
  verbs::SendRequest request{
      .opcode = opcode, .solicited = true, .immediate = 0x01020304, .rkey = 0x77};
  if (is_inline) {
    request.inline_data = Pattern(kInlineLength, 1);
  } else {
    request.gather = ScatteredPieces(script.tested);
  }
  for (const int lost : {packets - 1, packets + 1}) {
    CheckCopies(script, request, packets, lost, kSequenceNak);
    script.StartAgain();
  }
  // A send needs its receive with its first packet, and a write with its last.
  CheckCopies(script, request, packets,
              opcode == Opcode::kSendWithImmediate ? packets : 2 * packets - 1, kRnrNak | 1);
}

DERIVED_TESTS(transport_repeated_requests) {
  for (const Opcode opcode : {Opcode::kSendWithImmediate, Opcode::kRdmaWriteWithImmediate}) {
    for (const bool is_inline : {false, true}) {
      DeriveTest("transport_repeat",
                 fmt::format("{}_{}", is_inline ? "inline" : "gathered",
                             opcode == Opcode::kSendWithImmediate ? "sends" : "writes"),
                 Verifies(req::kRcDelivery), OnTheWire(),
                 [=](Scenario& test) { CheckRepeatedRequests(test, opcode, is_inline); });
    }
  }
}

CONFORMANCE_TEST(transport_repeat, scattered_read_goes_on_in_its_place, Verifies(req::kRcDelivery),
                 OnTheWire()) {
  Script script(test, {.timeout = 17, .sges = 3});
  const Bytes data = Pattern(kRepeatedLength, 1);
  const auto answer = [&](Op op, int psn) {
    const ByteView rest = ByteView(data).subspan(psn * size_t{kMtu});
    script.Respond(op, psn, rest.first(std::min<size_t>(kMtu, rest.size())));
  };
  const std::vector<verbs::Sge> pieces = ScatteredPieces(script.tested);
  if (!script.tested.device.PostSend(script.tested.qp,
                                     {.opcode = Opcode::kRdmaRead, .gather = pieces}))
    NotApplicable("the device has shorter lists for reads");
  script.Hear(1);
  answer(Op::kReadFirst, 0);
  answer(Op::kReadFirst, 0);  // A duplicate must not take the place of the next.
  const Lines again = script.Hear(1);
  if (!ExpectThat("it asks again", again, ElementsAre(AnyOf("Read 0", "Read 1")))) return;
  if (again[0] == "Read 0") answer(Op::kReadFirst, 0);
  answer(again[0] == "Read 0" ? Op::kReadMiddle : Op::kReadFirst, 1);
  answer(Op::kReadLast, 2);
  script.ExpectCompleted("the read completes", {WcStatus::kSuccess});
  Bytes stored;
  for (const verbs::Sge& piece : pieces) {
    std::ranges::copy(
        script.tested.Memory(piece.address - script.tested.region.address, piece.length),
        std::back_inserter(stored));
  }
  Expect("each piece has its data", stored == data);
}

// --- Timers and counts ---

CONFORMANCE_TEST(transport_retry, timer_runs_until_all_is_acknowledged, Verifies(req::kRcRetries),
                 OnTheWire(Ability::kVirtualTime)) {
  constexpr uint8_t kCode = 17;
  Script script(test, {.timeout = kCode, .retries = 1});
  for (int i = 0; i < 3; ++i) script.Post(Opcode::kSend, 1);
  script.Hear(3);
  script.Acknowledge(0);
  script.ExpectHeard("what is left is sent again", {"SendOnly 1 +1", "SendOnly 2 +1"});
  script.Acknowledge(1);
  script.ExpectHeard("progress gives the last a retry of its own", {"SendOnly 2 +1"});
  script.Acknowledge(2);
  script.ExpectCompleted("all complete", Statuses(3, WcStatus::kSuccess));
  script.subnet.Watch(8 * TimeoutOf(kCode));
  script.ExpectHeard("an idle QP sends nothing", {});
  script.Post(Opcode::kSend, 1);
  script.ExpectHeard("and has lost no retry", {"SendOnly 3 +1", "SendOnly 3 +1"});
}

CONFORMANCE_TEST(transport_retry, progress_renews_the_rnr_count, Verifies(req::kRcRnr),
                 OnTheWire()) {
  Script script(test, {.rnr_retries = 1});
  for (int psn = 0; psn < 3; ++psn) {
    script.Post(Opcode::kSend, 1);
    script.Hear(1);
    script.Acknowledge(psn, kRnrNak | 1);
    script.Hear(1);
    script.Acknowledge(psn);
    script.ExpectCompleted("each message has a retry of its own", {WcStatus::kSuccess});
  }
}

// Shorter ones are within the time that a packet takes through a tester.
CONFORMANCE_TEST(transport_retry, waits_for_each_long_rnr_timer, Verifies(req::kRcRnr),
                 OnTheWire()) {
  Script script(test);
  script.Post(Opcode::kSend, 1);
  script.Hear(1);
  for (uint8_t code = 20; code <= 30; ++code) {
    const Instant refused = script.subnet.now();
    script.Acknowledge(0, kRnrNak | code);
    script.ExpectHeard("it is sent again", {"SendOnly 0 +1"});
    ExpectThat("not before the time of the NAK", (script.heard[0].at - refused).count(),
               Ge(RnrWaitOf(code).count()));
  }
}

// --- Order ---

CONFORMANCE_TEST(transport_requester, old_naks_do_no_harm, Verifies(req::kOldResponses),
                 OnTheWire()) {
  Script script(test, {.retries = 0, .rnr_retries = 0});
  for (int i = 0; i < 3; ++i) script.Post(Opcode::kSend, 1);
  script.Hear(3);
  script.Acknowledge(1);
  for (const uint8_t nak : {kSequenceNak, kRnrNak}) script.Acknowledge(0, nak);
  script.ExpectCompleted("they fail no later request", Statuses(2, WcStatus::kSuccess));
  script.Acknowledge(2);
  script.ExpectCompleted("which completes", {WcStatus::kSuccess});
}

CONFORMANCE_TEST(transport_requester, atomics_count_for_depth_and_fence,
                 Verifies(req::kRcFetchOrder), OnTheWire()) {
  Script script(test, {.fetches = 1});
  script.RequireAtomics();
  script.Post(Opcode::kFetchAdd, 8);
  script.Post(Opcode::kCompareSwap, 8);
  script.tested.PostSend({.fence = true});
  script.tested.PostSend({.fence = true});
  script.ExpectHeard("one is outstanding", {"FetchAdd 0"});
  script.Acknowledge(0, kSequenceNak);
  script.ExpectHeard("its repetition needs no second place", {"FetchAdd 0"});
  script.Respond(Op::kAtomicAcknowledge, 0, Bytes(8));
  script.ExpectHeard("the second follows, and the fenced sends wait", {"CompareSwap 1"});
  script.Respond(Op::kAtomicAcknowledge, 1, Bytes(8));
  ExpectThat("they follow its answer", script.Hear(1), Contains("SendOnly 2"));
}

CONFORMANCE_TEST(transport_requester, empty_read_takes_one_psn, Verifies(req::kRcCompletion),
                 OnTheWire()) {
  Script script(test);
  script.Post(Opcode::kRdmaRead, 0);
  script.Post(Opcode::kSend, 1);
  script.ExpectHeard("the next request has the next PSN", {"Read 0", "SendOnly 1 +1"});
  script.Respond(Op::kReadOnly, 0);
  script.ExpectCompleted("an empty response completes it", {WcStatus::kSuccess});
}

// Nothing is signalled, so only what fails is told.
CONFORMANCE_TEST(transport_requester, fatal_nak_finds_its_request, Verifies(req::kRcFatalNaks),
                 OnTheWire()) {
  Script script(test);
  struct Refused {
    Opcode opcode;
    uint32_t length;
    int psn;
  };
  for (const auto& [opcode, length, psn] :
       {Refused{Opcode::kRdmaWrite, 3 * kMtu, 2}, Refused{Opcode::kRdmaRead, 3 * kMtu, 1},
        Refused{Opcode::kFetchAdd, 8, 1}}) {
    if (opcode == Opcode::kFetchAdd && !script.tested.device.Query().atomics) continue;
    const uint64_t refused = script.tested.posted + 1;
    script.tested.PostSend({.signaled = false});
    script.tested.PostSend(
        {.opcode = opcode, .gather = {script.tested.region.Part(0, length)}, .signaled = false});
    script.tested.PostSend({.signaled = false});
    script.Hear(3);
    script.Acknowledge(psn, kAccessNak);
    if (script.ExpectCompleted("it fails, and the next is flushed",
                               {WcStatus::kRemoteAccess, WcStatus::kFlushed}))
      ExpectEqual("under its own id", script.completions[0].id, refused);
    script.StartAgain();
  }
}

CONFORMANCE_TEST(transport_requester, result_needs_a_writable_buffer,
                 Verifies(req::kRegionProtects), OnTheWire()) {
  Script script(test);
  script.RequireAtomics();
  const Endpoint& end = script.tested;
  const std::optional<verbs::Mr> read_only = end.device.Register(end.pd, end.region.buffer, 0);
  Given({req::kModestRequests, "memory can be registered"}, read_only.has_value());
  const Bytes before = end.Memory(0, 8);
  if (!end.device.PostSend(end.qp,
                           {.opcode = Opcode::kFetchAdd, .gather = {read_only->Part(0, 8)}}))
    NotApplicable("the device checks a key as it is posted");
  // The device may look at the key before it sends, or when the answer has come.
  script.Hear();
  script.Respond(Op::kAtomicAcknowledge, 0, Pattern(8, 1));
  std::vector<verbs::Completion> done;
  script.subnet.Poll([&] { return !(done = end.TakeCompletions()).empty(); });
  Expect("the atomic fails", done.size() == 1 && done[0].status != WcStatus::kSuccess);
  Expect("the buffer stays as it was", end.Memory(0, 8) == before);
}

// The first may be completed or flushed, as the device chooses.
CONFORMANCE_TEST(transport_requester, bad_request_behind_a_good_one, Verifies(req::kPostLists),
                 OnTheWire()) {
  Script script(test, {.timeout = 16});
  script.Post(Opcode::kSend, 1);
  Given("the good one leaves", !script.Hear(1).empty());
  const verbs::Sge outside = script.tested.region.Part(script.tested.setup.memory, 8);
  if (script.tested.device.PostSends(script.tested.qp,
                                     {{.id = 1, .gather = {outside}}, {.id = 2}}) != 2)
    NotApplicable("the device checks a send as it is posted");
  script.subnet.Watch(kQuietTime);
  script.Acknowledge(0);
  std::vector<uint64_t> ids;
  const auto gather = [&] {
    for (const verbs::Completion& one : script.tested.TakeCompletions()) {
      Expect("only the good one succeeds", one.id == 0 || one.status != WcStatus::kSuccess);
      ids.push_back(one.id);
    }
    return ids.size() >= 3;
  };
  script.subnet.Poll(gather, LongestWaitFor(script.tested.setup.retries));
  ExpectThat("each completes once, in order", ids, ElementsAre(0, 1, 2));
  ExpectThat("no later one is sent", script.Hear(), Each("SendOnly 0 +1"));
}

}  // namespace
}  // namespace ibconform::suites::transport
