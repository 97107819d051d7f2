// What an SM makes of input that it must not trust, and what its engines promise of a tree.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kRefusalsAreNotBelieved = Define({
    .id = "sm.refusals-not-believed",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "What comes with the refusal of a Set is not taken for the state of the node.",
    .sources = {Does(kOpenSm, "opensm/osm_port_info_rcv.c", 605,
                     "stores the PortInfo of a response only if its status is good")},
});

inline Rule kRejectedLidsAreNotRouted = Define({
    .id = "sm.rejected-lids-not-routed",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "While a port keeps a LID that the SM has tried to replace, that LID does not lead to "
            "it, and does not lengthen the forwarding tables.",
    .sources = {Does(kOpenSm, "opensm/osm_state_mgr.c", 1208,
                     "forgets the LID of such a port before it routes")},
});

inline Rule kFlawedFilesAreBorne = Define({
    .id = "sm.flawed-files",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "A line of a routing file that is malformed, or names what the subnet lacks, does not "
            "keep the SM from routing the subnet, if need be with its next engine.",
    .sources = {Demands(kOpenSm, "man/opensm.8.in", 1091,
                        "promises to discard an invalid line of a file of GUIDs"),
                Does(kOpenSm, "opensm/osm_ucast_file.c", 219,
                     "gives up a file of routes with a port that the switch lacks")},
});

inline Rule kShiftsAreFree = Define({
    .id = "sm.shifts-free",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "With fat-tree routing, no two flows of a shift pattern share a link, also where "
            "leaves lack hosts.",
    .sources = {Demands(kOpenSm, "man/opensm.8.in", 914, "promises shifts without congestion"),
                Demands(kOpenSm, "man/opensm.8.in", 1117, "allows for leaves that are not full")},
});

}  // namespace ibconform::req
