// Rules that the harness checks in every test.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kStaysAlive = Define({
    .id = "sm.stays-alive",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "No management traffic makes the subnet manager exit, crash or stop answering.",
    .sources = {Demands(kOpenSm.At("de8c1e89ed68"), "opensm/osm_sa_slvl_record.c", 152,
                        "this commit mends a crash that one SA query caused"),
                Demands(kOpenSm.At("24b30d2aee2a"), "opensm/osm_node_info_rcv.c", 627,
                        "this commit makes it survive a node with an impossible port number"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_utility.c", 158,
                     "drops a request of an unknown version, and goes on")},
});

inline Rule kStackStaysSound = Define({
    .id = "mad.stack-stays-sound",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text =
        "No traffic and no call makes a host's stack crash, hang, or report a fault of its own.",
    .sources = {Demands(kOpenSm, "doc/opensm_release_notes_openib-2.0.5.txt", 246,
                        "lists a crash of its MAD layer at a peer's TID among the mended bugs"),
                Does(kLinux, "drivers/infiniband/core/mad.c", 1622,
                     "drops a MAD of an unknown base version, and goes on"),
                Does(kWinOfed, "core/al/kernel/al_smi.c", 1156,
                     "drops an SMP with too many hops, and goes on")},
    .untested = "No test of its own: every test of the reference or a Linux guest judges it.",
});

inline Rule kBringsSubnetUp = Define({
    .id = "sm.brings-subnet-up",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "The master SM takes every port that it can reach to Active, and its SA then answers.",
    .sources = {Demands(kOpenSm, "man/opensm.8.in", 83,
                        "promises to discover and initialize the fabric"),
                Demands(kLinux, "drivers/infiniband/ulp/ipoib/ipoib_multicast.c", 566,
                        "joins no group until its port is Active"),
                Does(kOpaFm, "Esm/ib/src/smi/sm/sm_activate.c", 525,
                     "sets each armed port to Active")},
});

}  // namespace ibconform::req
