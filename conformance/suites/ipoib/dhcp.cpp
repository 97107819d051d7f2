// DHCP through a driver that shows an Ethernet interface. A link address does not fit its messages.
#include <algorithm>

#include "conformance/rigs/ipoib/link.h"
#include "conformance/spec/requirements/ipoib_driver.h"

namespace ibconform::suites::ipoib {
namespace {

constexpr uint16_t kServerPort = 67;
constexpr uint16_t kClientPort = 68;
constexpr uint8_t kDhcpMessageType = 53;
constexpr uint8_t kClientIdentifier = 61;
constexpr size_t kDhcpOptionsOffset = 240;
constexpr Field kDhcpOperation{"op", 0, 8};
constexpr Field kDhcpHardware{"htype", 8, 8};
constexpr Field kDhcpHardwareLength{"hlen", 16, 8};
constexpr Field kDhcpTransaction{"hops, xid, secs", 24, 56};
constexpr Field kDhcpBroadcast{"B", 80, 1};
constexpr Field kDhcpAddresses{"ciaddr to giaddr", 96, 128};
constexpr Field kDhcpClientAddress{"chaddr", 224, 128};
constexpr Field kDhcpNames{"sname, file", 352, 1536};

Bytes OptionIn(ByteView dhcp, uint8_t code) {
  for (size_t at = kDhcpOptionsOffset; at + 2 <= dhcp.size() && dhcp[at] != 0xFF;) {
    const size_t size = dhcp[at] == 0 ? 1 : 2 + dhcp[at + 1];
    if (dhcp[at] == code && at + size <= dhcp.size()) return Copy(dhcp.subspan(at, size));
    at += size;
  }
  return {};
}

// The DHCP message in a UDP packet for this port whose lengths and checksums are right.
std::optional<Bytes> DhcpIn(ByteView packet, uint16_t port) {
  const std::optional<IpView> ip = ParseIp(packet);
  if (!ip || ip->protocol != kUdp || ip->payload.size() < 8 + kDhcpOptionsOffset)
    return std::nullopt;
  const bool right = BigAt(ip->payload, 2, 2) == port &&
                     BigAt(ip->payload, 4, 2) == ip->payload.size() && ip->ChecksumIsRight();
  return right ? std::optional(Copy(ip->payload.subspan(8))) : std::nullopt;
}

// A DHCPDISCOVER, with no room to spare after these options.
Bytes DhcpRequest(ByteView mac, ByteView options = {}) {
  return Joined({Bytes{1, 1, 6, 0}, Big(0xD15C'0BE2, 4), Bytes(20), mac, Bytes(202),
                 Big(0x6382'5363, 4), Bytes{kDhcpMessageType, 1, 1}, options, Bytes{0xFF}});
}

Bytes EthernetIdentifier(Link& link) {
  return Joined({Bytes{kClientIdentifier, 7, 1}, link.ethernet().mac()});
}

Bytes PacketOfClient(ByteView dhcp) {
  return UdpPacket({Ip("0.0.0.0"), BroadcastAddress()}, dhcp, kClientPort, kServerPort);
}

// Has the host send the packet, and returns the message that the peer hears.
Bytes HeardOnTheLink(Link& link, ByteView packet, uint16_t port = kServerPort) {
  const size_t first = link.peer().heard.size();
  link.stack().Send(packet);
  const Message* heard = link.Await(
      link.peer(), [&](const Message& message) { return DhcpIn(message.body(), port).has_value(); },
      first);
  const Check check = port == kServerPort
                          ? Check(req::kIpoibDhcp, "a valid request is broadcast")
                          : Check(req::kIpoibDhcpTranslated, "a valid reply is broadcast");
  if (!Expect(check, heard)) StopAfterFailure();
  return *DhcpIn(heard->body(), port);
}

// Has the peer broadcast the packet, and returns the message that comes up.
std::optional<Bytes> HeardByTheHost(Link& link, ByteView packet, uint16_t port,
                                    Duration timeout = kTimeout) {
  const size_t first = link.stack().received().size();
  link.peer().Send(link.peer().ToGroup(BroadcastAddress()), Encapsulated(packet));
  std::optional<Bytes> message;
  link.subnet.WaitFor(
      [&] {
        const std::vector<Bytes>& all = link.stack().received();
        return all.size() > first && (message = DhcpIn(all.back(), port));
      },
      timeout);
  return message;
}

// A server's answer that echoes all of the request.
Bytes PacketOfServer(const IpAddress& server, Bytes request) {
  Write(request, kDhcpOperation, 2);
  request.at(kDhcpOptionsOffset + 2) = 2;  // A DHCPOFFER.
  return UdpPacket({server, BroadcastAddress()}, request, kServerPort, kClientPort);
}

Bytes OfferFor(Link& link, const Bytes& request) {
  const std::optional<Bytes> reply =
      HeardByTheHost(link, PacketOfServer(link.peer().ip(Family::kIpv4), request), kClientPort);
  if (!Expect({req::kIpoibDhcpTranslated, "a valid reply comes up"}, reply.has_value()))
    StopAfterFailure();
  return *reply;
}

Bytes PartOf(ByteView dhcp, const Field& field) { return Copy(Slice(dhcp, field)); }

CONFORMANCE_TEST(ipoib_dhcp, request_has_no_hardware_address, Verifies(req::kIpoibDhcp),
                 IpoibNeeds()) {
  Link link(test, {.needs_ethernet = true});
  const Bytes request = HeardOnTheLink(link, PacketOfClient(DhcpRequest(link.ethernet().mac())));
  ExpectEqual("htype is 32", Read(request, kDhcpHardware), ipoib_arp::kInfiniBand);
  ExpectEqual("hlen is 0", Read(request, kDhcpHardwareLength), 0);
  ExpectThat("chaddr is zero", PartOf(request, kDhcpClientAddress), Each(0));
}

void GetsAnOffer(Scenario& test, bool with_identifier) {
  Link link(test, {.needs_ethernet = true});
  const Bytes identifier = with_identifier ? EthernetIdentifier(link) : Bytes();
  const Bytes request =
      HeardOnTheLink(link, PacketOfClient(DhcpRequest(link.ethernet().mac(), identifier)));
  Expect("the request asks for a broadcast", Read(request, kDhcpBroadcast));
  Expect("it has a client identifier", !OptionIn(request, kClientIdentifier).empty());
  ExpectThat("it keeps its type", OptionIn(request, kDhcpMessageType), ElementsAre(53, 1, 1));

  const Bytes reply = OfferFor(link, request);
  ExpectEqual("its htype is Ethernet's", Read(reply, kDhcpHardware), 1);
  ExpectEqual("its hlen is 6", Read(reply, kDhcpHardwareLength), 6);
  ExpectThat("its chaddr is the host's", Copy(ByteView(PartOf(reply, kDhcpClientAddress)).first(6)),
             Eq(link.ethernet().mac()));
  const Bytes echoed = OptionIn(reply, kClientIdentifier);
  if (with_identifier)
    Expect("it names no other client than the host did", echoed.empty() || echoed == identifier);
}

CONFORMANCE_TEST(ipoib_dhcp, client_without_an_identifier, Verifies(req::kIpoibDhcpTranslated),
                 IpoibNeeds()) {
  GetsAnOffer(test, /*with_identifier=*/false);
}

CONFORMANCE_TEST(ipoib_dhcp, client_with_an_identifier, Verifies(req::kIpoibDhcpTranslated),
                 IpoibNeeds()) {
  GetsAnOffer(test, /*with_identifier=*/true);
}

CONFORMANCE_TEST(ipoib_dhcp, identifier_names_the_port, Verifies(req::kIpoibDhcpIdentifier),
                 IpoibNeeds()) {
  Link link(test, {.needs_ethernet = true});
  for (const Bytes& given : {Bytes(), EthernetIdentifier(link)}) {
    const Bytes request =
        HeardOnTheLink(link, PacketOfClient(DhcpRequest(link.ethernet().mac(), given)));
    const Bytes identifier = OptionIn(request, kClientIdentifier);
    Expect(
        "the identifier ends with the port's GUID",
        identifier.size() > 8 && BigAt(identifier, identifier.size() - 8, 8) == link.port.guid());
  }
}

// Options are empty, long and padded, and the identifier is one that an administrator has chosen.
CONFORMANCE_TEST(ipoib_dhcp, the_rest_is_kept,
                 Verifies(req::kIpoibDhcpKeepsTheRest, req::kIpoibDhcp), IpoibNeeds()) {
  Link link(test, {.needs_ethernet = true});
  const std::vector<Bytes> options{{80, 0},
                                   {kClientIdentifier, 4, 0, 'l', 'a', 'b'},
                                   Joined({Bytes{12, 60}, Noise(60, 1)}),
                                   {55, 2, 1, 3}};
  Bytes given =
      DhcpRequest(link.ethernet().mac(),
                  Joined({options[0], Bytes(1), options[1], options[2], Bytes(2), options[3]}));
  given.resize(given.size() + 40);
  for (const Field& field : {kDhcpTransaction, kDhcpAddresses, kDhcpNames})
    std::ranges::copy(Noise(field.width / 8, field.bit), Slice(std::span(given), field).begin());

  const Bytes request = HeardOnTheLink(link, PacketOfClient(given));
  ExpectEqual({req::kIpoibDhcp, "htype is 32"}, Read(request, kDhcpHardware),
              ipoib_arp::kInfiniBand);
  for (const Bytes& message : {request, OfferFor(link, request)}) {
    for (const Field& field : {kDhcpTransaction, kDhcpAddresses, kDhcpNames})
      Expect({req::kIpoibDhcpKeepsTheRest, "the other fields are as they were"},
             PartOf(message, field) == PartOf(given, field), std::string(field.name));
    for (const Bytes& option : options)
      ExpectThat({req::kIpoibDhcpKeepsTheRest, "each option is as it was"},
                 OptionIn(message, option[0]), Eq(option));
    ExpectThat({req::kIpoibDhcpKeepsTheRest, "the message is no shorter"}, message.size(),
               Ge(given.size()));
  }
}

CONFORMANCE_TEST(ipoib_dhcp, host_is_the_server, Verifies(req::kIpoibDhcpTranslated),
                 IpoibNeeds()) {
  Link link(test, {.needs_ethernet = true});
  link.Address();
  const Bytes identifier =
      Joined({Bytes{kClientIdentifier, 20, 0xFF, 0, 0, 0, 0, 0, 2, 0, 0, 2, 0xC9, 0},
              Big(link.peer().host.guid(), 8)});
  Bytes given = DhcpRequest(Bytes(6), identifier);
  Write(given, kDhcpHardware, ipoib_arp::kInfiniBand);
  Write(given, kDhcpHardwareLength, 0);
  Write(given, kDhcpBroadcast, 1);

  const std::optional<Bytes> request = HeardByTheHost(link, PacketOfClient(given), kServerPort);
  if (!Expect("a valid request comes up", request.has_value())) return;
  ExpectEqual("its htype is Ethernet's", Read(*request, kDhcpHardware), 1);
  ExpectEqual("its hlen is 6", Read(*request, kDhcpHardwareLength), 6);
  const Bytes reply =
      HeardOnTheLink(link, PacketOfServer(link.ip(Family::kIpv4), *request), kClientPort);
  ExpectEqual("the reply is of the same transaction", Read(reply, kDhcpTransaction),
              Read(given, kDhcpTransaction));
}

// UDP over IPv4 need not have a checksum. One that is there must not be made right by rewriting.
CONFORMANCE_TEST(ipoib_dhcp, checksums, Verifies(req::kIpoibKeepsDamage), IpoibNeeds()) {
  constexpr Field kUdpChecksum{"checksum", 26 * 8, 16};
  Link link(test, {.needs_ethernet = true});
  const Bytes request = HeardOnTheLink(link, PacketOfClient(DhcpRequest(link.ethernet().mac())));
  Bytes packet = PacketOfServer(link.peer().ip(Family::kIpv4), request);
  packet.at(100) ^= 1;
  Expect("a damaged reply does not come up as a sound one",
         !HeardByTheHost(link, packet, kClientPort, kQuietTime));
  Write(packet, kUdpChecksum, 0);
  Expect("a reply without a checksum comes up",
         HeardByTheHost(link, packet, kClientPort).has_value());
}

}  // namespace
}  // namespace ibconform::suites::ipoib
