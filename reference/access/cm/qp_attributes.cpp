#include "reference/access/cm/qp_attributes.h"

#include <algorithm>

namespace ib::cm {

// Only the REQ has a path, so "local" in it is the active side.
access::Address PathOf(Side side, const wire::CmPath& path, uint8_t lmc) {
  const bool active = side == Side::kActive;
  const Lid own_lid = active ? path.local_lid : path.remote_lid;
  access::Address address{.lid = active ? path.remote_lid : path.local_lid,
                          .sl = path.sl,
                          .path_bits = static_cast<uint8_t>(Raw(own_lid) % (1U << lmc))};
  // A packet that may pass a router needs a GRH.
  if (path.hop_limit > 1) {
    address.global = {.gid = active ? path.remote_gid : path.local_gid,
                      .traffic_class = path.traffic_class,
                      .flow_label = path.flow_label,
                      .hop_limit = path.hop_limit};
  }
  return address;
}

QpAttributes QpAttributesOf(Side side, const wire::Req& req, const wire::Rep& rep, uint8_t lmc) {
  const auto between = [&](const auto& ours, const auto& theirs) {
    return QpAttributes{
        .qp = ours.qpn,
        .pkey = req.pkey,
        .path = PathOf(side, req.primary, lmc),
        .static_rate = req.primary.rate,
        .path_mtu = req.mtu,
        .destination_qp = theirs.qpn,
        // Each side names the PSN that it expects first, so it can choose one that no packet of its
        // QP's last connection has.
        .receive_psn = ours.starting_psn,
        // One side's requests use up the other's resources, so each direction gets the lesser
        // offer.
        .responder_resources = std::min(ours.responder_resources, theirs.initiator_depth),
        .send_psn = theirs.starting_psn,
        .local_ack_timeout = req.primary.local_ack_timeout,
        .retry_count = req.retry_count,
        // Only a receiver knows how long it may be without buffers, so it says how often to try.
        .rnr_retry_count = theirs.rnr_retry_count,
        .initiator_depth = std::min(ours.initiator_depth, theirs.responder_resources)};
  };
  return side == Side::kActive ? between(req, rep) : between(rep, req);
}

}  // namespace ib::cm
