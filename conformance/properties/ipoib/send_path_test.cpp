// For any frame, however it lies in memory, the gather path and the copy path send the same bytes.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cstdlib>

#include "conformance/properties/ipoib/judge.h"

namespace ibconform::suites::ipoib {
namespace {

void ForAll(void (*property)()) {
  setenv("RC_PARAMS", "seed=1 max_success=400", /*overwrite=*/0);
  EXPECT_TRUE(rc::check(property));
}

size_t Between(size_t low, size_t high) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(low, high + 1));
}

// Mostly small, since that is where the edges are.
size_t SizeUpTo(size_t largest) { return Between(0, Between(0, 9) == 9 ? largest : 200); }

IpHeader AnyIpHeader(Family family) {
  const size_t size = family == Family::kIpv4 ? 4 : 16;
  return {.source = Noise(size, Between(0, 99)),
          .destination = Noise(size, Between(0, 99)),
          .id = static_cast<uint16_t>(0xFFFF - Between(0, 0xFFFF)),
          .options = static_cast<unsigned>(Between(0, 10))};
}

LargeSend AnyLargeSend() {
  LargeSend send{.ip = AnyIpHeader(kFamilies[Between(0, 1)]),
                 .tcp_options = static_cast<unsigned>(Between(0, 10)),
                 .sequence = static_cast<uint32_t>(0 - Between(0, 100'000)),
                 .ends_stream = Between(0, 1) == 1,
                 .payload = Noise(1 + SizeUpTo(65'000), 1)};
  send.mss = static_cast<uint16_t>(1 + send.payload.size() / 100 + SizeUpTo(1800));
  return send;
}

harness::OutgoingFrame AnyCutsOf(ByteView frame) {
  std::vector<size_t> cuts(Between(0, 40));
  for (size_t& cut : cuts) cut = SizeUpTo(frame.size());
  std::ranges::sort(cuts);
  return CutUp(frame, cuts, Between(0, 64));
}

// With the least limit, with any, and with none.
void RequireOnEachPath(ByteView frame, const std::function<std::string(const SendPath&)>& judge) {
  const harness::OutgoingFrame cut = AnyCutsOf(frame);
  for (const size_t limit : {size_t{1}, Between(2, 30), kNoGatherLimit}) {
    const std::string fault = judge(SendPath(cut, limit));
    if (!fault.empty()) RC_FAIL(fmt::format("{} (gather limit {})", fault, limit));
  }
}

TEST(AnyFrame, Plain) {
  ForAll([] {
    const Bytes packet =
        UdpPacket(AnyIpHeader(kFamilies[Between(0, 1)]), Noise(SizeUpTo(65'000), 1));
    RequireOnEachPath(Framed(packet), [&](const SendPath& path) { return path.Sends(packet); });
  });
}

TEST(AnyFrame, Offloaded) {
  ForAll([] {
    const LargeSend send = AnyLargeSend();
    RequireOnEachPath(Framed(send.Packet()),
                      [&](const SendPath& path) { return path.Offloads(send); });
  });
}

TEST(AnyFrame, SegmentedInSoftware) {
  ForAll([] {
    const LargeSend send = AnyLargeSend();
    RequireOnEachPath(Framed(send.Packet()),
                      [&](const SendPath& path) { return path.Segments(send); });
  });
}

TEST(AnyFrame, Fragmented) {
  ForAll([] {
    const size_t mtu = 68 + SizeUpTo(4024);
    const Bytes packet = UdpPacket(AnyIpHeader(Family::kIpv4), Noise(mtu + SizeUpTo(61'000), 1));
    RequireOnEachPath(Framed(packet),
                      [&](const SendPath& path) { return path.Fragments(packet, mtu); });
  });
}

TEST(AnyFrame, ShortFramesAreRefused) {
  ForAll([] {
    const LargeSend send = AnyLargeSend();
    const bool offload = Between(0, 1) == 1;
    const size_t size = Between(0, kEthernetHeaderSize - 1 + (offload ? send.HeaderSize() : 0));
    RequireOnEachPath(ByteView(Framed(send.Packet())).first(size), [&](const SendPath& path) {
      return path.Refuses(offload ? send.mss : 0) ? "" : "the frame is taken";
    });
  });
}

}  // namespace
}  // namespace ibconform::suites::ipoib
