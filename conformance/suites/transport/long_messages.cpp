// Messages of more packets than an adapter keeps under way, while the PSNs wrap.
#include <fmt/format.h>

#include "conformance/spec/requirements/transport.h"
#include "conformance/suites/transport/script.h"

namespace ibconform::suites::transport {
namespace {

constexpr int kManyPackets = 600;
constexpr uint32_t kLongMessage = kManyPackets * kMtu;

QpSetup WrappingAfter(int packets) {
  const Psn first((1U << 24) - packets);
  return {.send_psn = first, .receive_psn = first, .memory = kLongMessage};
}

void ExpectWholeMessage(const Script& script, const std::vector<Frame>& frames, Psn first) {
  Bytes data;
  size_t in_place = 0;
  for (size_t i = 0; i < frames.size(); ++i) {
    in_place += frames[i].packet.transport().psn() == ((first + i) & 0xFFFFFF);
    std::ranges::copy(DataOf(frames[i].packet), std::back_inserter(data));
  }
  ExpectEqual("each PSN comes once, and in order", in_place, kManyPackets);
  Expect("the data is the buffer's", data == script.tested.Memory(0, kLongMessage));
}

// The peer acknowledges only when the requester has stopped, so that its window is full each time.
void CheckLongSend(Scenario& test, int before_wrap) {
  Script script(test, WrappingAfter(before_wrap));
  script.Post(Opcode::kSend, kLongMessage);
  std::vector<Frame> frames;
  while (frames.size() < kManyPackets && !script.Hear(1).empty()) {
    frames.insert(frames.end(), script.heard.begin(), script.heard.end());
    script.Acknowledge(static_cast<int>(frames.size()) - 1);
  }
  ExpectWholeMessage(script, frames, script.tested.setup.send_psn);
  script.ExpectCompleted("it completes", {WcStatus::kSuccess});
}

// The requester has stopped with its window full, or has sent all.
CONFORMANCE_TEST(transport_wrap, nak_for_a_full_window, Verifies(req::kRcDelivery),
                 OnTheWire(Ability::kVirtualTime)) {
  constexpr int kLost = 50;
  Script script(test, WrappingAfter(100));
  script.Post(Opcode::kRdmaWrite, kLongMessage);
  Given("many packets leave", script.Hear(kLost + 1).size() > kLost);
  std::vector<Frame> frames(script.heard.begin(), script.heard.begin() + kLost);
  script.Acknowledge(kLost, kSequenceNak);
  while (frames.size() < kManyPackets && !script.Hear(1).empty()) {
    for (const Frame& frame : script.heard) {
      if (frame.packet.transport().psn() ==
          spec::PsnAfter(script.tested.setup.send_psn, frames.size()))
        frames.push_back(frame);
    }
    script.Acknowledge(static_cast<int>(frames.size()) - 1);
  }
  ExpectWholeMessage(script, frames, script.tested.setup.send_psn);
  script.ExpectCompleted("it completes", {WcStatus::kSuccess});
}

void CheckLongRead(Scenario& test, int before_wrap) {
  Script script(test, WrappingAfter(before_wrap));
  script.Send(Op::kRead, 0, {}, script.RethFor(0, kLongMessage));
  script.Hear(kManyPackets);
  ExpectWholeMessage(script, script.heard, script.tested.setup.receive_psn);
  script.Send(Op::kWriteOnly, kManyPackets, {}, script.RethFor(0, 0));
  script.ExpectHeard("the next PSN is the expected one", {fmt::format("Ack {}", kManyPackets)});
}

// A real wire may lose some of such a burst.
DERIVED_TESTS(transport_long_messages) {
  for (const int packets : {1, 100, 300}) {
    const auto derive = [=](const char* name, void (*check)(Scenario&, int)) {
      DeriveTest("transport_wrap", fmt::format("{}_after_{}", name, packets),
                 Verifies(req::kRcDelivery), OnTheWire(Ability::kVirtualTime),
                 [=](Scenario& test) { check(test, packets); });
    };
    derive("send", CheckLongSend);
    derive("read", CheckLongRead);
  }
}

}  // namespace
}  // namespace ibconform::suites::transport
