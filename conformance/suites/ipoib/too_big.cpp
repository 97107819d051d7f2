// Packets that fit the interface, but not the way to their destination.
#include <fmt/format.h>

#include <algorithm>

#include "conformance/rigs/ipoib/cuts.h"
#include "conformance/rigs/ipoib/large_send.h"
#include "conformance/rigs/ipoib/link.h"
#include "conformance/spec/requirements/ipoib_connected.h"
#include "conformance/spec/requirements/ipoib_driver.h"

namespace ibconform::suites::ipoib {
namespace {

constexpr size_t kDatagramMtu = 2044;

// The MTU that a "fragmentation needed" or "packet too big" about this packet gives, if one is up.
std::optional<uint64_t> ToldMtu(Link& link, ByteView packet) {
  const ByteView start = packet.first(28);
  for (const Bytes& received : link.stack().received()) {
    const std::optional<IpView> ip = ParseIp(received);
    if (!ip || ip->payload.size() < 8 + start.size() || !ip->ChecksumIsRight()) continue;
    const uint64_t kind = uint64_t{ip->protocol} << 16 | BigAt(ip->payload, 0, 2);
    const bool too_big = kind == (kIcmp << 16 | 0x0304) || kind == (kIcmpv6 << 16 | 0x0200);
    if (too_big && ip->destination == ParseIp(packet)->source &&
        std::ranges::equal(ip->payload.subspan(8, start.size()), start)) {
      return BigAt(ip->payload, 4, 4);
    }
  }
  return std::nullopt;
}

std::vector<Bytes> FragmentsHeard(const Peer& peer, size_t first) {
  std::vector<Bytes> fragments;
  for (size_t i = first; i < peer.heard.size(); ++i) {
    const std::optional<IpView> ip = ParseIp(peer.heard[i].body());
    if (ip && ip->is_fragment) fragments.push_back(Copy(peer.heard[i].body()));
  }
  return fragments;
}

// A host with its own IP layer is told inside itself, where no test can see it.
void ExpectHandled(Link& link, const IpHeader& header, size_t size, size_t mtu) {
  if (size > link.interface().mtu()) NotApplicable("the interface's own MTU is smaller");
  Peer& peer = link.peer();
  const Bytes packet = link.NewPacket(header, size);
  const size_t first = peer.heard.size();
  link.stack().Send(packet);
  const bool sees_reply = link.interface().ethernet();
  link.subnet.Poll([&] { return ToldMtu(link, packet) || Reassemble(FragmentsHeard(peer, first)); },
                   sees_reply ? kTimeout : 500ms);

  size_t largest = 0;
  for (size_t i = first; i < peer.heard.size(); ++i)
    largest = std::max(largest, peer.heard[i].body().size());
  ExpectThat({req::kIpoibPeersMtu, "no message is too large for the peer"}, largest, Le(mtu));
  const std::vector<Bytes> fragments = FragmentsHeard(peer, first);
  if (const std::optional<uint64_t> told = ToldMtu(link, packet)) {
    ExpectThat({req::kIpoibTooBig, "the MTU that the sender is told fits"}, *told,
               AllOf(Ge(1280U), Le(mtu)));
  } else if (sees_reply || !fragments.empty()) {
    Expect({req::kIpoibTooBig, "a packet with DF is not fragmented"},
           !header.dont_fragment || fragments.empty());
    const std::optional<Bytes> whole = Reassemble(fragments);
    const std::string how = whole ? Mismatch(*whole, ParseIp(packet)->payload)
                                  : fmt::format("{} fragments came", fragments.size());
    Expect({req::kIpoibTooBig, "the fragments make up the packet, or the sender is told"},
           how.empty(), how);
  }
  Expect({req::kIpoibTooBig, "smaller packets still get there"},
         link.Reach(peer, header.destination));
  if (sees_reply) link.ExpectAllReleased({req::kIpoibReleases, "its frame is released once"});
}

Verifies TooBigRules() {
  return Verifies(req::kIpoibTooBig, req::kIpoibPeersMtu, req::kIpoibReleases);
}

LinkPlan WithDatagramPeer() {
  LinkPlan plan = Connected();
  plan.peers_connect = false;
  return plan;
}

LinkPlan WithEthernet(LinkPlan plan) {
  plan.needs_ethernet = true;
  return plan;
}

void FallsBack(Scenario& test, const LinkPlan& plan, Family family, size_t size,
               bool dont_fragment = false) {
  Link link(test, plan);
  link.Introduce(link.peer(), family);
  ExpectHandled(link,
                {.source = link.ip(family),
                 .destination = link.peer().ip(family),
                 .dont_fragment = dont_fragment},
                size, kDatagramMtu);
}

void HonoursReceiveMtu(Scenario& test, uint32_t receive_mtu) {
  Link link(test, Connected());
  link.peer().connector.receive_mtu = receive_mtu;
  link.Introduce(link.peer());
  const IpHeader header{link.ip(Family::kIpv4), link.peer().ip(Family::kIpv4)};
  const size_t mtu = receive_mtu - ipoib_header::kLayout.bytes;
  link.ExpectCarried({req::kIpoibPeersMtu, "a packet of the agreed MTU is carried"}, link.peer(),
                     link.NewPacket(header, std::min<size_t>(mtu, link.interface().mtu())));
  if (mtu < link.interface().mtu()) ExpectHandled(link, header, mtu + 1, mtu);
}

DERIVED_TESTS(ipoib_too_big) {
  for (const size_t size : {2045, 4068, 30000, 32769, 65520}) {
    DeriveTest("ipoib_fallback", fmt::format("ipv4_of_{}_bytes", size), TooBigRules(), IpoibNeeds(),
               [=](Scenario& test) { FallsBack(test, WithDatagramPeer(), Family::kIpv4, size); });
  }
  for (const size_t size : {2045, 65520}) {
    DeriveTest("ipoib_fallback", fmt::format("ipv6_of_{}_bytes", size), TooBigRules(), IpoibNeeds(),
               [=](Scenario& test) { FallsBack(test, WithDatagramPeer(), Family::kIpv6, size); });
  }
  for (const uint32_t mtu : {2048, 4096, 9001, 65523}) {
    DeriveTest("ipoib_connected", fmt::format("receive_mtu_of_{}", mtu), TooBigRules(),
               IpoibNeeds(), [=](Scenario& test) { HonoursReceiveMtu(test, mtu); });
  }
}

CONFORMANCE_TEST(ipoib_fallback, dont_fragment, TooBigRules(), IpoibNeeds()) {
  FallsBack(test, WithDatagramPeer(), Family::kIpv4, 9000, /*dont_fragment=*/true);
}

CONFORMANCE_TEST(ipoib_fallback, few_descriptors, TooBigRules(), IpoibNeeds()) {
  LinkPlan plan = WithEthernet(WithDatagramPeer());
  plan.interface.gather_limit = 2;
  plan.interface.send_queue = 4;
  FallsBack(test, plan, Family::kIpv4, 65520);
}

CONFORMANCE_TEST(ipoib_fallback, multicast, TooBigRules(), IpoibNeeds()) {
  Link link(test, Connected());
  const IpAddress group = Ip("239.1.2.3");
  link.peer().Join(group);
  Given({req::kIpoibSenderJoins, "packets reach the group"}, link.Reach(link.peer(), group));
  ExpectHandled(link, {link.ip(Family::kIpv4), group}, 40000, kDatagramMtu);
}

CONFORMANCE_TEST(ipoib_fallback, largest_datagram_is_whole, Verifies(req::kIpoibModeFlags),
                 IpoibNeeds()) {
  Link link(test, WithDatagramPeer());
  link.Introduce(link.peer());
  link.ExpectCarried("a packet of 2044 bytes is carried", link.peer(),
                     link.PacketTo(link.peer().ip(Family::kIpv4), kDatagramMtu));
}

// Sorted by offset, since they may be sent in any order. A driver may answer "too big" in place of
// fragmenting, which leaves nothing to judge here.
std::vector<Bytes> FragmentsOf(Link& link, const Bytes& packet) {
  link.Introduce(link.peer());
  const size_t first = link.peer().heard.size();
  link.stack().Send(packet);
  link.subnet.Watch(kQuietTime);
  std::vector<Bytes> fragments = FragmentsHeard(link.peer(), first);
  if (fragments.empty()) NotApplicable("the driver does not fragment");
  std::ranges::sort(fragments, {},
                    [](const Bytes& each) { return ParseIp(each).value().fragment_offset; });
  return fragments;
}

// The highest bit of an option's type says whether it is copied.
CONFORMANCE_TEST(ipoib_fallback, ip_options, Verifies(req::kIpoibFragmentsRightly), IpoibNeeds()) {
  const Bytes copied{0x88, 6, 1, 2, 3, 4};
  const Bytes not_copied{0x07, 7, 4, 9, 9, 9, 9};
  Link link(test, WithEthernet(WithDatagramPeer()));
  Bytes packet = link.NewPacket({.source = link.ip(Family::kIpv4),
                                 .destination = link.peer().ip(Family::kIpv4),
                                 .options = 4},
                                5000);
  EditIpv4Header(packet, 20, Joined({Bytes{1}, not_copied, copied, Bytes(2)}));
  const std::vector<Bytes> fragments = FragmentsOf(link, packet);
  Expect("the fragments make up the packet",
         Reassemble(fragments) == Copy(ParseIp(packet)->payload));
  for (const Bytes& fragment : fragments) {
    const auto has = [&](const Bytes& option) {
      return !std::ranges::search(ByteView(fragment).first(4 * (fragment[0] & 0xF)), option)
                  .empty();
    };
    Expect("each has the option that is copied", has(copied));
    ExpectEqual("just the first has the other", has(not_copied),
                ParseIp(fragment)->fragment_offset == 0);
  }
}

CONFORMANCE_TEST(ipoib_fallback, fragment_of_a_fragment, Verifies(req::kIpoibFragmentsRightly),
                 IpoibNeeds()) {
  constexpr size_t kOffset = 8000;
  Link link(test, WithEthernet(WithDatagramPeer()));
  Bytes packet = link.PacketTo(link.peer().ip(Family::kIpv4), 20 + 4000);
  EditIpv4Header(packet, 6, Big(0x2000 | kOffset / 8, 2));
  size_t next = kOffset;
  for (const Bytes& fragment : FragmentsOf(link, packet)) {
    const IpView view = ParseIp(fragment).value();
    ExpectEqual("offsets count from the start of the whole packet", view.fragment_offset, next);
    Expect("none claims to be the last", view.more_fragments);
    next += view.payload.size();
  }
  ExpectEqual("nothing is missing", next, kOffset + 4000);
}

CONFORMANCE_TEST(ipoib_fallback, ipv6_multicast,
                 Verifies(req::kIpoibTooBig, req::kIpoibPeersMtu, req::kIpoibEthernet),
                 IpoibNeeds()) {
  Link link(test, WithEthernet(Connected()));
  const IpAddress group = Ip("ff05::1:3");
  link.peer().Join(group);
  Given({req::kIpoibSenderJoins, "packets reach the group"}, link.Reach(link.peer(), group));
  ExpectHandled(link, {link.ip(Family::kIpv6), group}, 9000, kDatagramMtu);
  for (const Bytes& frame : link.ethernet().frames())
    Expect({req::kIpoibEthernet, "no frame comes from a group"}, (frame.at(6) & 1) == 0);
}

CONFORMANCE_TEST(ipoib_fallback, shortest_option_at_the_end, Verifies(req::kIpoibFragmentsRightly),
                 IpoibNeeds()) {
  const Bytes copied{0x9E, 2};
  Link link(test, WithEthernet(WithDatagramPeer()));
  Bytes packet = link.NewPacket({.source = link.ip(Family::kIpv4),
                                 .destination = link.peer().ip(Family::kIpv4),
                                 .options = 1},
                                5000);
  EditIpv4Header(packet, 20, Joined({Bytes{1, 1}, copied}));
  for (const Bytes& fragment : FragmentsOf(link, packet)) {
    const ByteView options = ByteView(fragment).first(4 * (fragment[0] & 0xF)).subspan(20);
    Expect("each has the option that is copied", !std::ranges::search(options, copied).empty());
  }
}

// Its MSS is for a connection, which this peer does not take.
CONFORMANCE_TEST(ipoib_fallback, segment_of_a_large_send, Verifies(req::kIpoibTooBig),
                 IpoibNeeds()) {
  Link link(test, WithEthernet(WithDatagramPeer()));
  if (!link.interface().ethernet()->large_sends().ipv4)
    NotApplicable("the driver offers no large sends in this mode and on this device");
  link.Introduce(link.peer());
  const LargeSend send{.ip = {link.ip(Family::kIpv4), link.peer().ip(Family::kIpv4), kTcp},
                       .payload = Noise(5000, 1),
                       .mss = 5000};
  const Bytes packet = send.Packet();
  const size_t first = link.peer().heard.size();
  link.ethernet().Offer(CutUp(link.ethernet().FrameOf(packet).value(), {}, 0, send.mss));
  link.subnet.Watch(kQuietTime);
  const std::vector<Bytes> fragments = FragmentsHeard(link.peer(), first);
  if (fragments.empty()) NotApplicable("the driver does not fragment");
  Expect("the fragments make up the segment",
         Reassemble(fragments) == Copy(ParseIp(packet)->payload));
}

}  // namespace
}  // namespace ibconform::suites::ipoib
