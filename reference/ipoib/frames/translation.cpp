#include "reference/ipoib/frames/translation.h"

namespace ib::ipoib {
namespace {

bool IsDhcpPort(uint16_t port) { return port == 67 || port == 68; }

}  // namespace

Content ContentOf(const Frame& frame) {
  constexpr uint8_t kRouterSolicitation = 133;
  constexpr uint8_t kRedirect = 137;
  const EtherType type = frame.At<EthernetHeader>(0).type;
  if (type == EtherType::kArp || type == EtherType::kRarp) return Content::kArp;

  const std::optional<IpPacket> ip = ParseIp(frame);
  if (!ip || ip->is_fragment) return Content::kOther;
  if (!ip->is_v4() && ip->protocol == Protocol::kIcmpv6) {
    const uint8_t message = frame.At<IcmpHeader>(ip->transport_start).type;
    if (message >= kRouterSolicitation && message <= kRedirect) return Content::kDiscovery;
  }
  if (ip->is_v4() && ip->protocol == Protocol::kUdp) {
    const auto udp = frame.At<UdpHeader>(ip->transport_start);
    if (IsDhcpPort(udp.source_port) && IsDhcpPort(udp.destination_port)) return Content::kDhcp;
  }
  return Content::kOther;
}

}  // namespace ib::ipoib
