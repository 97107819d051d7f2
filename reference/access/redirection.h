// An agent may have its work done at another QP or port than the one that is asked first. It then
// answers with a ClassPortInfo that says where.
#pragma once

#include <optional>

#include "reference/access/message.h"
#include "reference/wire/sa.h"

namespace ib::access {

// Two agents could send a requester to each other for ever.
inline constexpr unsigned kMostRedirections = 4;

// Where to ask in place of `asked`, which is an address in `partition`. Nothing if the way there is
// not known: only the SA could say which LID a GID has, or which path another partition takes.
inline std::optional<Address> Redirected(Address asked, PKey partition,
                                         const wire::ClassPortInfo& where) {
  if (!IsUnicast(where.redirect_lid)) return std::nullopt;
  if (where.redirect_qp == kSmiQp) return std::nullopt;  // That takes only SMPs.
  if (IsValid(where.redirect_pkey) && !SamePartition(where.redirect_pkey, partition))
    return std::nullopt;
  asked.lid = where.redirect_lid;
  asked.sl = where.redirect_sl;
  asked.qpn = where.redirect_qp;
  asked.qkey = where.redirect_qkey;
  if (asked.global && where.redirect_gid != Gid{}) {
    asked.global->gid = where.redirect_gid;
    asked.global->traffic_class = where.redirect_traffic_class;
    asked.global->flow_label = where.redirect_flow_label;
  }
  return asked;
}

}  // namespace ib::access
