// The send path of a driver that takes Ethernet frames as lists of fragments.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "conformance/rigs/ipoib/cuts.h"
#include "conformance/rigs/ipoib/large_send.h"
#include "conformance/rigs/ipoib/link.h"
#include "conformance/spec/requirements/ipoib_driver.h"

namespace ibconform::suites::ipoib {
namespace {

using Cuts = std::vector<size_t>;

// On the copy path, each frame has more fragments than the device can gather.
enum class SendMethod : uint8_t { kGather, kCopy };

LinkPlan DriverPlan(IpoibMode mode, SendMethod method, bool offload = false) {
  return {.interface = {.mode = mode,
                        .gather_limit = method == SendMethod::kGather ? 8U : 3U,
                        .offload = offload},
          .needs_ethernet = true};
}

// A cut at each byte of the headers, then empty fragments and several cuts at their borders.
std::vector<Cuts> CutsOf(size_t headers, size_t total, SendMethod method) {
  std::vector<Cuts> all{{}, {14, 14}, {0, 0, 14}, {5, 10, 13}, {14, 34, headers}, {10, 14, total}};
  for (size_t cut = 0; cut <= headers + 1; ++cut) all.push_back({cut});
  if (method == SendMethod::kGather) return all;
  for (Cuts& cuts : all) {
    for (size_t part = 1; part <= 5; ++part) cuts.push_back(headers + (total - headers) * part / 6);
    std::ranges::sort(cuts);
  }
  return all;
}

size_t OffsetFor(size_t number) { return std::array<size_t, 4>{0, 1, 14, 50}[number % 4]; }

// What the peer hears because of one frame.
std::vector<Message> HeardOf(Link& link, OutgoingFrame frame) {
  const size_t first = link.peer().heard.size();
  link.ethernet().Offer(std::move(frame));
  link.subnet.WaitFor([&] { return link.ethernet().waiting() + link.ethernet().held() == 0; });
  // A driver that has copied a frame may release it before it is sent.
  for (size_t count = SIZE_MAX; count != link.peer().heard.size();) {
    count = link.peer().heard.size();
    link.subnet.Watch(5ms);
  }
  std::vector<Message> heard;
  for (size_t i = first; i < link.peer().heard.size(); ++i) {
    if (!link.peer().heard[i].Resolves()) heard.push_back(link.peer().heard[i]);
  }
  return heard;
}

std::string Detail(const std::string& how, const Cuts& cuts, size_t offset) {
  return fmt::format("{} (cut at [{}], data offset {})", how, fmt::join(cuts, " "), offset);
}

void CarriesEachCut(Scenario& test, const LinkPlan& plan, SendMethod method) {
  Link link(test, plan);
  size_t number = 0;
  for (const Family family : kFamilies) {
    link.Introduce(link.peer(), family);
    // Stray bytes would make a datagram of the full MTU too large to send, and so hide themselves.
    const size_t size = family == Family::kIpv4 ? 1500 : std::min(link.interface().mtu(), 5000U);
    for (const Cuts& cuts : CutsOf(62, kEthernetHeaderSize + size, method)) {
      const Bytes packet = link.PacketTo(link.peer().ip(family), size);
      const size_t offset = OffsetFor(number++);
      const std::vector<Message> heard =
          HeardOf(link, CutUp(link.ethernet().FrameOf(packet).value(), cuts, offset));
      const std::string how = heard.size() == 1 ? Mismatch(heard[0].bytes, Encapsulated(packet))
                                                : fmt::format("{} messages came", heard.size());
      if (!Expect({req::kIpoibAnyFragments, "the IPoIB header and the IP packet are sent"},
                  how.empty(), Detail(how, cuts, offset))) {
        return;
      }
    }
  }
  link.ExpectAllReleased({req::kIpoibReleases, "each frame is released once"});
}

bool ExpectSegmented(Link& link, const LargeSend& send, const Cuts& cuts, size_t offset) {
  const Bytes packet = send.Packet();
  std::vector<Bytes> segments;
  for (const Message& message :
       HeardOf(link, CutUp(link.ethernet().FrameOf(packet).value(), cuts, offset, send.mss))) {
    Expect({req::kIpoibSegments, "each segment has the IPoIB header"},
           message.bytes == Encapsulated(message.body(), EtherTypeOf(packet)));
    segments.push_back(Copy(message.body()));
  }
  const std::string how = send.Mismatch(segments);
  return Expect({req::kIpoibSegments, "the segments make up the frame"}, how.empty(),
                Detail(how, cuts, offset));
}

LargeSend LargeSendTo(Link& link, Family family, unsigned options, size_t payload) {
  return {.ip = {.source = link.ip(family),
                 .destination = link.peer().ip(family),
                 .dont_fragment = true,
                 .options = options},
          .tcp_options = 3 * options,
          .ends_stream = options > 0,
          .payload = Noise(payload, payload)};
}

bool OffersLargeSends(Link& link, Family family) {
  const harness::LargeSends offer = link.interface().ethernet()->large_sends();
  return family == Family::kIpv4 ? offer.ipv4 : offer.ipv6;
}

void SegmentsEachCut(Scenario& test, const LinkPlan& plan, SendMethod method) {
  Link link(test, plan);
  if (!OffersLargeSends(link, Family::kIpv4) && !OffersLargeSends(link, Family::kIpv6))
    NotApplicable("the driver offers no large sends in this mode and on this device");
  size_t number = 0;
  for (const Family family : kFamilies) {
    if (!OffersLargeSends(link, family)) continue;
    link.Introduce(link.peer(), family);
    for (const unsigned options : {0, 1}) {
      const LargeSend send = LargeSendTo(link, family, options, 3001);
      const size_t headers = kEthernetHeaderSize + send.HeaderSize();
      for (const Cuts& cuts : CutsOf(headers, headers + send.payload.size(), method)) {
        if (!ExpectSegmented(link, send, cuts, OffsetFor(number++))) return;
      }
    }
    for (const size_t payload : {1, 1399, 1400, 1401, 2800, 65000}) {
      const LargeSend send = LargeSendTo(link, family, 3, payload);
      const size_t headers = kEthernetHeaderSize + send.HeaderSize();
      if (!ExpectSegmented(link, send, CutsOf(headers, headers + payload, method)[0], 0)) return;
    }
  }
  link.ExpectAllReleased({req::kIpoibReleases, "each frame is released once"});
}

void RefusesShortFrames(Scenario& test, const LinkPlan& plan, SendMethod method) {
  Link link(test, plan);
  link.Introduce(link.peer());
  const LargeSend send = LargeSendTo(link, Family::kIpv4, 2, 3000);
  const Bytes frame = link.ethernet().FrameOf(send.Packet()).value();
  for (const uint16_t mss : {0, 1400}) {
    if (mss != 0 && !OffersLargeSends(link, Family::kIpv4)) continue;
    const size_t needed = kEthernetHeaderSize + (mss == 0 ? 0 : send.HeaderSize());
    for (size_t size = 0; size < needed; ++size) {
      const Cuts cuts = method == SendMethod::kGather ? Cuts{} : Cuts{3, 6, 9, 12, 20, 30, 40, 50};
      const OutgoingFrame cut = CutUp(ByteView(frame).first(size), cuts, OffsetFor(size), mss);
      Expect({req::kIpoibShortFrames, "nothing is sent"}, HeardOf(link, cut).empty(),
             fmt::format("a frame of {} bytes with an MSS of {} went out", size, mss));
    }
  }
  Expect({req::kIpoibDatagrams, "whole frames still go out"}, link.Reach(link.peer()));
  link.ExpectAllReleased({req::kIpoibReleases, "each frame is released once"});
}

DERIVED_TESTS(ipoib_fragments) {
  for (const SendMethod method : {SendMethod::kGather, SendMethod::kCopy}) {
    const std::string path = method == SendMethod::kGather ? "gather" : "copy";
    const auto derive = [&](const char* group, const std::string& name, const Requirement& rule,
                            const LinkPlan& plan,
                            void (*body)(Scenario&, const LinkPlan&, SendMethod)) {
      DeriveTest(group, fmt::format("{}_{}", path, name), Verifies(rule, req::kIpoibReleases),
                 IpoibNeeds(), [=](Scenario& test) { body(test, plan, method); });
    };
    for (const IpoibMode mode : kModes) {
      const std::string name = "in_" + NameOf(mode) + "_mode";
      derive("ipoib_fragments", name, req::kIpoibAnyFragments, DriverPlan(mode, method),
             CarriesEachCut);
      derive("ipoib_offload", name, req::kIpoibSegments, DriverPlan(mode, method, true),
             SegmentsEachCut);
      derive("ipoib_segmentation", name, req::kIpoibSegments, DriverPlan(mode, method),
             SegmentsEachCut);
      derive("ipoib_runts", name, req::kIpoibShortFrames, DriverPlan(mode, method, true),
             RefusesShortFrames);
    }
  }
}

}  // namespace
}  // namespace ibconform::suites::ipoib
