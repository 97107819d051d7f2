// What must differ between the headers of one large send's segments.
#include <set>

#include "conformance/rigs/ipoib/cuts.h"
#include "conformance/rigs/ipoib/link.h"
#include "conformance/spec/requirements/ipoib_driver.h"

namespace ibconform::suites::ipoib {
namespace {

constexpr uint8_t kAckFlag = 0x10;
constexpr uint8_t kCwrFlag = 0x80;

// The IPv4 packets that come of a send of three segments, which routers may fragment.
std::vector<Bytes> SegmentsWithFlags(Link& link, uint8_t flags) {
  constexpr uint16_t kMss = 1000;
  if (!link.interface().ethernet()->large_sends().ipv4)
    NotApplicable("the driver offers no large sends in this mode and on this device");
  link.Introduce(link.peer());
  const Bytes tcp = Joined({Big(40000, 2), Big(9, 2), Big(1, 4), Big(1, 4), Bytes{5 << 4, flags},
                            Big(0x2000, 2), Big(0, 4), Noise(size_t{3} * kMss, 1)});
  const Bytes packet = IpPacket({link.ip(Family::kIpv4), link.peer().ip(Family::kIpv4), kTcp}, tcp);
  link.ethernet().Offer(CutUp(link.ethernet().FrameOf(packet).value(), {}, 0, kMss));
  if (!Expect("the last segment is sent", link.AwaitAt(link.peer(), packet))) StopAfterFailure();
  std::vector<Bytes> segments;
  for (const Message& message : link.peer().heard) {
    const std::optional<IpView> ip =
        message.type() == ether_type::kIpv4 ? ParseIp(message.body()) : std::nullopt;
    if (ip && ip->protocol == kTcp) segments.push_back(Copy(message.body()));
  }
  return segments;
}

// Else the fragments of two segments could be put together wrongly.
CONFORMANCE_TEST(ipoib_segmentation, ip_ids_differ, Verifies(req::kIpoibSegments), IpoibNeeds()) {
  Link link(test, {.needs_ethernet = true});
  const std::vector<Bytes> segments = SegmentsWithFlags(link, kAckFlag);
  std::set<uint64_t> ids;
  for (const Bytes& segment : segments) ids.insert(BigAt(segment, 4, 2));
  ExpectEqual("each segment has an IP id of its own", ids.size(), segments.size());
}

// Devices differ in whether they repeat it.
CONFORMANCE_TEST(ipoib_segmentation, first_keeps_cwr, Verifies(req::kIpoibSegments), IpoibNeeds()) {
  constexpr size_t kFlagsOffset = 20 + 13;
  Link link(test, {.needs_ethernet = true});
  const std::vector<Bytes> segments = SegmentsWithFlags(link, kAckFlag | kCwrFlag);
  Expect("the first segment tells that the window was reduced",
         !segments.empty() && (BigAt(segments[0], kFlagsOffset, 1) & kCwrFlag));
}

}  // namespace
}  // namespace ibconform::suites::ipoib
