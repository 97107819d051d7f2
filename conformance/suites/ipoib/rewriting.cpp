// A packet that a driver has rewritten is still whole, and still from its sender.
#include "conformance/rigs/ipoib/discovery.h"
#include "conformance/rigs/ipoib/link.h"
#include "conformance/spec/requirements/ipoib_driver.h"

namespace ibconform::suites::ipoib {
namespace {

bool OptionsHaveAnEnd(ByteView options) {
  constexpr uint8_t kPad = 0;
  constexpr uint8_t kEnd = 0xFF;
  size_t at = 0;
  while (at + 1 < options.size() && options[at] != kEnd)
    at += options[at] == kPad ? 1 : 2 + options[at + 1];
  return at < options.size() && options[at] == kEnd;
}

CONFORMANCE_TEST(ipoib_dhcp, options_keep_their_end, Verifies(req::kIpoibDhcpKeepsTheRest),
                 IpoibNeeds()) {
  constexpr size_t kUdpBytesBeforeOptions = 8 + 240;
  Link link(test, {.needs_ethernet = true});
  const Bytes discover = Joined({Bytes{1, 1, 6, 0}, Bytes(24), link.ethernet().mac(), Bytes(202),
                                 Big(0x6382'5363, 4), Bytes{53, 1, 1, 0xFF}});
  link.stack().Send(UdpPacket({Ip("0.0.0.0"), BroadcastAddress()}, discover, 68, 67));
  const Message* heard = link.Await(link.peer(), [](const Message& message) {
    const std::optional<IpView> ip =
        message.type() == ether_type::kIpv4 ? ParseIp(message.body()) : std::nullopt;
    return ip && ip->protocol == kUdp && ip->payload.size() >= kUdpBytesBeforeOptions;
  });
  Given({req::kIpoibDhcpKeepsTheRest, "the request is broadcast"}, heard);
  Expect("its options still have their end",
         OptionsHaveAnEnd(ParseIp(heard->body())->payload.subspan(kUdpBytesBeforeOptions)));
}

// Without a GRH, only the option tells who the sender is.
CONFORMANCE_TEST(ipoib_ethernet, solicitation_of_a_stranger, Verifies(req::kIpoibEthernet),
                 IpoibNeeds()) {
  Link link(test, {.needs_ethernet = true, .peers = 2});
  Peer& stranger = link.peer(1);
  const IpAddress& its_ip = stranger.ip(Family::kIpv6);
  const Qpn tested = link.Qp();
  const size_t earlier = link.ethernet().frames().size();
  stranger.Send(stranger.To(tested),
                Encapsulated(NdMessage::Solicitation(its_ip, link.ip(Family::kIpv6),
                                                     stranger.address().bytes())
                                 .Packet()));
  Given({req::kIpoibEthernet, "the host learns of the stranger"},
        link.subnet.WaitFor([&] { return link.ethernet().MacOf(its_ip).has_value(); }));
  const std::string how = Mismatch(ByteView(link.ethernet().frames().at(earlier)).subspan(6, 6),
                                   *link.ethernet().MacOf(its_ip));
  Expect("the frame is from the address in its option", how.empty(), how);
}

}  // namespace
}  // namespace ibconform::suites::ipoib
