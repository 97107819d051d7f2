// The multicast forwarding tables that an SM programs.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kTreeSpansMembers = Define({
    .id = "sm.multicast-tree",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "The multicast tables take a member's packet to each other member once, and to no "
            "port outside the groups of its MLID, also after the subnet has changed.",
    .section = "14.2.5.12",
    .sources = {Demands(kOpenSm.At("e3aa9e8461a1"), "opensm/osm_ucast_dfsssp.c", 1610,
                        "this commit mends a tree that left members out"),
                Demands(kOpenSm.At("4629e80e48d6"), "opensm/osm_mcast_mgr.c", 653,
                        "this commit mends trees that failed after a switch was removed"),
                Does(kOpaFm, "Esm/ib/src/smi/sm/sm_multicast.c", 255,
                     "builds a spanning tree of the switches for the groups")},
});

inline Rule kTreeNeverLoops = Define({
    .id = "sm.multicast-never-loops",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "The multicast tables have no loop at any moment while they are reprogrammed.",
    .section = "14.2.5.12",
    .sources = {Does(
        kOpenSm, "opensm/osm_mcast_mgr.c", 411,
        "builds each tree anew, since old entries could close a loop and cause a storm")},
    .evidence = "A packet that enters such a loop multiplies until the loop is opened.",
});

inline Rule kSmallSwitchSparesGroups = Define({
    .id = "sm.multicast-without-table",
    .role = Role::kSm,
    .level = Level::kShould,
    .text = "A switch with no multicast table does not keep the rest of the subnet from having "
            "groups.",
    .section = "14.2.5.4",
    .sources = {Demands(kOpenSm.At("28e5fa7c3312"), "opensm/osm_sw_info_rcv.c", 225,
                        "this commit keeps such a switch from lowering the highest MLID")},
});

}  // namespace ibconform::req
