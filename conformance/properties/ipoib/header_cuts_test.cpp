// Every way of cutting a frame's headers once or twice, and every way of ending inside them.
#include <gtest/gtest.h>

#include "conformance/properties/ipoib/judge.h"

namespace ibconform::suites::ipoib {
namespace {

using Judge = std::function<std::string(const SendPath&, const LargeSend&)>;

std::vector<LargeSend> KindsOfHeaders() {
  std::vector<LargeSend> kinds;
  for (const IpHeader& ip : {IpHeader{Ip("192.0.2.1"), Ip("192.0.2.2")},
                             IpHeader{Ip("2001:db8::1"), Ip("2001:db8::2")}}) {
    kinds.push_back({.ip = ip, .payload = Noise(25, 1), .mss = 16});
    kinds.push_back({.ip = ip, .tcp_options = 3, .payload = Noise(25, 2), .mss = 16});
    kinds.back().ip.options = 1;
  }
  return kinds;
}

// The cut in the payload sends each frame to the copy path when only one segment is allowed.
void ExpectAtEachCut(const Judge& judge) {
  for (const LargeSend& send : KindsOfHeaders()) {
    const Bytes frame = Framed(send.Packet());
    const size_t last = kEthernetHeaderSize + send.HeaderSize() + 1;
    for (size_t first = 0; first <= last; ++first) {
      for (size_t second = first; second <= last; ++second) {
        const auto cut = CutUp(frame, {first, second, last + 9}, second % 3 * 7);
        for (const size_t limit : {size_t{1}, kNoGatherLimit}) {
          ASSERT_EQ(judge(SendPath(cut, limit), send), "")
              << "cut at " << first << " and " << second << ", gather limit " << limit;
        }
      }
    }
  }
}

TEST(HeaderCuts, Plain) {
  ExpectAtEachCut([](const SendPath& path, const auto& send) { return path.Sends(send.Packet()); });
}

TEST(HeaderCuts, Offloaded) { ExpectAtEachCut(&SendPath::Offloads); }

TEST(HeaderCuts, SegmentedInSoftware) { ExpectAtEachCut(&SendPath::Segments); }

TEST(HeaderCuts, AFrameThatEndsInItsHeadersIsRefused) {
  for (const LargeSend& send : KindsOfHeaders()) {
    const Bytes frame = Framed(send.Packet());
    for (size_t size = 0; size < kEthernetHeaderSize + send.HeaderSize(); ++size) {
      for (size_t at = 0; at <= size; ++at) {
        const auto cut = CutUp(ByteView(frame).first(size), {at}, at % 3 * 7);
        for (const size_t limit : {size_t{1}, kNoGatherLimit}) {
          ASSERT_TRUE(SendPath(cut, limit).Refuses(size < kEthernetHeaderSize ? 0 : send.mss))
              << size << " bytes, cut at " << at << ", gather limit " << limit;
        }
      }
    }
  }
}

}  // namespace
}  // namespace ibconform::suites::ipoib
