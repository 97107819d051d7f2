// Packets that have nothing but their headers.
#include "conformance/rigs/ipoib/discovery.h"
#include "conformance/rigs/ipoib/link.h"
#include "conformance/spec/requirements/ipoib.h"

namespace ibconform::suites::ipoib {
namespace {

using PacketMaker = std::function<Bytes(const IpAddress& from, const IpAddress& to)>;

void PassesBothWays(Scenario& test, Family family, const PacketMaker& make) {
  Link link(test);
  Peer& peer = link.peer();
  link.Introduce(peer, family);
  const Bytes outbound = make(link.ip(family), peer.ip(family));
  link.stack().Send(outbound);
  Expect("the host's packet goes out as it is", link.Await(peer, [&](const Message& message) {
    return message.bytes == Encapsulated(outbound);
  }));
  const Bytes inbound = make(peer.ip(family), link.ip(family));
  peer.Send(peer.To(link.Qp()), Encapsulated(inbound));
  Expect("the peer's comes up as it is", link.AwaitUp(inbound));
}

Bytes WithoutPayload(const IpAddress& from, const IpAddress& to) {
  constexpr uint8_t kNoNextHeader = 59;
  constexpr size_t kCutOff = 8;
  Bytes packet = IpPacket({from, to, kNoNextHeader}, Bytes(kCutOff));
  packet.resize(packet.size() - kCutOff);
  if (FamilyOf(from) == Family::kIpv4) {
    EditIpv4Header(packet, 2, Big(packet.size(), 2));
  } else {
    Write(packet, Field{"PayloadLength", 32, 16}, 0);
  }
  return packet;
}

DERIVED_TESTS(ipoib_bare_packets) {
  for (const Family family : kFamilies) {
    DeriveTest("ipoib_datagram", NameOf(family) + "_without_a_payload",
               Verifies(req::kIpoibDatagrams), IpoibNeeds(),
               [=](Scenario& test) { PassesBothWays(test, family, WithoutPayload); });
  }
}

// It has no address to translate.
CONFORMANCE_TEST(ipoib_nd, without_options, Verifies(req::kIpoibDatagrams), IpoibNeeds()) {
  PassesBothWays(test, Family::kIpv6, [](const IpAddress& from, const IpAddress& to) {
    return NdMessage{from, to, NdType::kRouterSolicitation, Bytes(4)}.Packet();
  });
}

}  // namespace
}  // namespace ibconform::suites::ipoib
