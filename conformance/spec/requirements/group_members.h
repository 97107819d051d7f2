// Who receives the packets of a multicast group.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kOnlyUdAttaches = Define({
    .id = "verbs.only-ud-attaches",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A connected QP cannot be attached to a multicast group.",
    .sources = {Demands(kRdmaCore, "libibverbs/man/ibv_attach_mcast.3.md", 41,
                        "allows UD QPs alone to be attached"),
                Does(kLinux, "drivers/infiniband/core/verbs.c", 2378, "refuses any other type")},
});

inline Rule kIpoibSendsOnly = Define({
    .id = "ipoib.sender-joins-to-send",
    .role = Role::kIpoib,
    .level = Level::kPractice,
    .text = "An interface that only sends to a group joins it so that it gets none of its packets.",
    .section = "RFC 4391 10",
    .sources = {Rfc(4391, "10", "has a typical sender join as a SendOnlyNonMember")},
});

}  // namespace ibconform::req
