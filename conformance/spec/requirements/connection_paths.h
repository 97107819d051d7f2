// What a connection manager makes of a path, and what it has a QP set to.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kCmNamesThePath = Define({
    .id = "cm.request-names-the-path",
    .role = Role::kCm,
    .level = Level::kMust,
    .text =
        "A REQ has the addresses, P_Key, SL, MTU and rate of its user's path, the fields of the "
        "GRH if the path leaves the subnet, and an ACK timeout of twice the packets' life time "
        "and the adapter's delay.",
    .sources = {Demands(kIllumos, "usr/src/uts/common/io/ib/mgt/ibcm/ibcm_sm.c", 5370,
                        "sets its QP's address from these fields"),
                Does(kIllumos, "usr/src/uts/common/io/ib/mgt/ibcm/ibcm_ti.c", 734,
                     "computes that timeout"),
                Does(kLinux, "drivers/infiniband/core/cm.c", 1403, "fills them in from the path")},
    .evidence = "Linux gives the permissive LID for both ends of a path that leaves the subnet.",
});

inline Rule kCmKeepsToThePath = Define({
    .id = "cm.messages-keep-to-the-path",
    .role = Role::kCm,
    .level = Level::kShould,
    .text = "The messages of a connection travel with the LIDs, SL and P_Key of its REQ, and with "
            "a GRH if that has one. So does the refusal of a message.",
    .sources = {Does(kIllumos, "usr/src/uts/common/io/ib/mgt/ibcm/ibcm_sm.c", 5057,
                     "answers by the address and the P_Key of the MAD"),
                Does(kLinux, "drivers/infiniband/core/cm.c", 539,
                     "makes the address of its messages from the path")},
});

inline Rule kCmSetsUpTheQp = Define({
    .id = "cm.qp-attributes",
    .role = Role::kCm,
    .level = Level::kMust,
    .text = "The attributes that a CM gives for a connection's QP are those that the REQ and the "
            "REP have agreed on: the path, the peer's QPN, the PSNs, the depths and the retries.",
    .sources = {Demands(kRdmaCore, "librdmacm/cma.c", 1293,
                        "modifies its QPs with these attributes as they come"),
                Does(kLinux, "drivers/infiniband/core/cm.c", 4155, "takes them from the messages"),
                Does(kIllumos, "usr/src/uts/common/io/ib/mgt/ibcm/ibcm_sm.c", 5608, "does so too")},
    .evidence = "The reference CM passes the messages on, and leaves the QP to its user.",
});

inline Rule kCmFillsInLids = Define({
    .id = "cm.permissive-lids",
    .role = Role::kCm,
    .level = Level::kPractice,
    .text =
        "If a REQ from another subnet names the permissive LID, the QP gets the LIDs and the SL "
        "of the REQ's packet.",
    .sources = {Demands(kLinux, "drivers/infiniband/core/cm.c", 1400,
                        "names that LID, since it cannot know the other subnet's"),
                Does(kLinux, "drivers/infiniband/core/cm.c", 2051, "takes them from the packet")},
});

inline Rule kCmTellsAskersApart = Define({
    .id = "cm.sidr-askers-apart",
    .role = Role::kCm,
    .level = Level::kShould,
    .text = "SIDR_REQs from two LIDs are two questions, even with one RequestID.",
    .sources = {Does(kLinux, "drivers/infiniband/core/cm.c", 794,
                     "looks for a repeat by the id and the LID"),
                Does(kIllumos, "usr/src/uts/common/io/ib/mgt/ibcm/ibcm_utils.c", 584,
                     "compares the LID too")},
});

}  // namespace ibconform::req
