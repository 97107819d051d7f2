#include "reference/ipoib/handshake.h"

namespace ib::ipoib {
namespace {

constexpr uint8_t kCmTimeout = 18;  // About a second.
constexpr uint8_t kCmRetries = 4;
// 67 ms, so that a loss is repaired before TCP takes it for congestion (RFC 4755, 7.1).
constexpr uint8_t kAckTimeout = 14;
constexpr uint8_t kRetries = 7;
// Seven would mean for ever, and a peer that takes nothing would keep our send slots.
constexpr uint8_t kRnrRetries = 6;

}  // namespace

// The CM knows nothing of IP, so this says which interface calls, and how much it takes
// [ipoib.private-data] [ipoib.private-data-reserved-ignored].
void PrivateData::Transfer(wire::Codec& codec) {
  codec.Reserved(8);
  codec.Field("UD QPN", datagram_qp, 24);
  codec.Field("Receive MTU", receive_mtu);
}

wire::Req ReqFor(const wire::PathRecord& path, wire::ServiceId service,
                 wire::TransportServiceType transport, Qpn qp, Psn psn) {
  const wire::PathTraits& traits = path.traits;
  return {.service = service,
          .qpn = qp,
          .remote_cm_response_timeout = kCmTimeout,
          .transport = transport,
          .starting_psn = psn,
          .local_cm_response_timeout = kCmTimeout,
          .retry_count = kRetries,
          .pkey = traits.pkey,
          .mtu = traits.mtu,
          .rnr_retry_count = kRnrRetries,
          .max_cm_retries = kCmRetries,
          .srq = true,
          .primary = {.local_lid = path.slid,
                      .remote_lid = path.dlid,
                      .local_gid = path.sgid,
                      .remote_gid = path.dgid,
                      .flow_label = traits.flow_label,
                      .rate = traits.rate,
                      .traffic_class = traits.traffic_class,
                      .hop_limit = traits.hop_limit,
                      .sl = traits.sl,
                      .subnet_local = !LeavesSubnet(traits),
                      .local_ack_timeout = kAckTimeout}};
}

wire::Rep RepFor(const wire::Req& request, Qpn qp) {
  constexpr uint8_t kFailoverUnsupported = 1;
  return {.qpn = qp,
          .starting_psn = request.starting_psn,
          .failover_accepted =
              request.alternate.local_lid == kNoLid ? uint8_t{0} : kFailoverUnsupported,
          .rnr_retry_count = kRnrRetries,
          .srq = true};
}

}  // namespace ib::ipoib
