// What a REQ and its REP have settled for the QP at each end (IBA vol. 1, 12.7).
#pragma once

#include "reference/access/message.h"
#include "reference/wire/cm.h"

namespace ib::cm {

// The active side sends the REQ, and the passive side the REP.
enum class Side : uint8_t { kActive, kPassive };

struct QpAttributes {
  Qpn qp{};

  // For Init.
  PKey pkey{};

  // For RTR: all that the responder needs.
  access::Address path{};
  wire::Rate static_rate{};  // Of the slowest link on the way, which faster sending would flood.
  wire::Mtu path_mtu{};
  Qpn destination_qp{};
  Psn receive_psn{};
  uint8_t responder_resources = 0;  // RDMA reads and atomics that it answers at once.

  // For RTS: all that the requester needs.
  Psn send_psn{};
  uint8_t local_ack_timeout = 0;
  uint8_t retry_count = 0;
  uint8_t rnr_retry_count = 0;
  uint8_t initiator_depth = 0;  // RDMA reads and atomics that it may have outstanding.
};

// The way to the other side's port, with no QPN or P_Key index. `lmc` is that of this side's port.
access::Address PathOf(Side side, const wire::CmPath& path, uint8_t lmc);

// For the primary path. PathOf serves an alternate one too, whether a REQ or a LAP has brought it.
QpAttributes QpAttributesOf(Side side, const wire::Req& req, const wire::Rep& rep, uint8_t lmc);

}  // namespace ib::cm
