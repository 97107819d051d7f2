// How an SM keeps its subnet, its SA and the election true, whatever happens and whenever.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kNoticesUnannounced = Define({
    .id = "sm.unannounced-changes",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "A sweep reads the nodes that the SM knows again. It puts back what others have set "
            "there, and the SA shows what the hardware has changed.",
    .sources = {Does(kOpenSm, "opensm/osm_lid_mgr.c", 885,
                     "compares each setting with what the port has, and sends any that differs"),
                Does(kOpenSm, "opensm/osm_node_info_rcv.c", 906,
                     "stores the NodeInfo of a known node again")},
});

inline Rule kTrustsNothingAfterStandby = Define({
    .id = "sm.fresh-after-standby",
    .role = Role::kSm,
    .level = Level::kShould,
    .text = "After another master has been on its subnet, an SM relies on nothing that it knew "
            "before. That master may have set anything, and have had all the traps.",
    .sources = {Demands(kOpenSm, "opensm/osm_state_mgr.c", 1305,
                        "writes all tables again when it comes out of Standby")},
});

inline Rule kKnowsRefittedNodes = Define({
    .id = "sm.refitted-nodes",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "A node that comes back with its GUID and other properties is managed, and shown by "
            "the SA, as it is now.",
    .sources = {Does(kOpenSm, "opensm/osm_node_info_rcv.c", 906,
                     "stores the NodeInfo of a known node again")},
});

inline Rule kFollowsOtherSms = Define({
    .id = "sm.follows-other-sms",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "When another SM changes its state or priority, moves or goes, the election and the "
            "SA follow, also with no trap.",
    .sources = {Does(kOpenSm, "opensm/osm_state_mgr.c", 855,
                     "asks each known SM for its SMInfo in a periodic sweep"),
                Does(kOpenSm, "opensm/osm_sm_state_mgr.c", 424,
                     "sweeps afresh when the master that it waits for stops answering")},
});

inline Rule kNothingIsLostMidSweep = Define({
    .id = "sm.mid-sweep",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "A trap, a join or an alias that comes during a sweep is acted on when that sweep is "
            "over, at the latest.",
    .sources = {Does(kOpenSm, "opensm/osm_state_mgr.c", 1696,
                     "sweeps again if it was asked to meanwhile")},
});

inline Rule kCommandsInAnyPhase = Define({
    .id = "sm.commands-in-any-phase",
    .role = Role::kSm,
    .level = Level::kShould,
    .text = "An SM answers SMInfo at any point of its work, and does what it has agreed to without "
            "waiting for a timer.",
    .sources = {Demands(kOpenSm, "opensm/osm_sm_state_mgr.c", 328,
                        "takes a HANDOVER while it is discovering, and signals a new sweep")},
});

inline Rule kAnnouncementsAreTrue = Define({
    .id = "sm.announcements-true",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "A port is made Active only when it has its keys and routes. A Report is sent only "
            "when the subnet and the SA bear it out.",
    .sources = {Does(kOpenSm, "opensm/osm_state_mgr.c", 1641,
                     "activates ports after keys, LIDs and routes, each of which it waits for"),
                Does(kOpenSm, "opensm/osm_state_mgr.c", 1659,
                     "reports new ports after it has activated them")},
});

inline Rule kFaultSparesBystanders = Define({
    .id = "sm.fault-spares-bystanders",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "While one node is faulty, the others keep their links, LIDs, routes and "
            "registrations. When it is sound again, it is taken in.",
    .sources = {Does(kOpenSm, "opensm/osm_drop_mgr.c", 528,
                     "drops just the nodes that a sweep has not reached")},
});

inline Rule kLostRequestIsMadeUp = Define({
    .id = "sm.lost-request-made-up",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "What an SM could not read in one sweep, it reads in a later one. A node that it has "
            "lost in this way is looked for again at once.",
    .sources = {Does(kOpenSm, "opensm/osm_state_mgr.c", 821,
                     "asks again for each description that it lacks"),
                Does(kOpenSm, "opensm/osm_drop_mgr.c", 111,
                     "sweeps again when it drops a port whose peer is Active")},
});

inline Rule kTrap144IsHeededWhole = Define({
    .id = "sm.trap-144-whole",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "One trap 144 may tell of several changes, and the SM follows each.",
    .sources = {Does(kOpenSm, "opensm/osm_trap_rcv.c", 562,
                     "spares itself the sweep only if nothing but the description has changed")},
});

inline Rule kFailedHandoverIsUndone = Define({
    .id = "sm.failed-handover",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "A HANDOVER that is lost or refused does not leave the subnet without a master.",
    .sources = {Does(kOpaFm, "Esm/ib/src/smi/sm/sm_topology.c", 1580,
                     "sees to it that a HANDOVER that has failed leads to another sweep")},
});

inline Rule kNoLinkToTheUnknown = Define({
    .id = "sm.no-link-to-the-unknown",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "A link is neither brought up nor reset again and again while the node at its other "
            "end cannot be configured.",
    .sources = {Does(kOpenSm, "opensm/osm_link_mgr.c", 554,
                     "keeps a port in Init if it has not reached its peer")},
});

inline Rule kSettingsOutlastChanges = Define({
    .id = "sm.settings-outlast-changes",
    .role = Role::kSm,
    .level = Level::kShould,
    .text = "After any change of cables or nodes, each port has its keys, lanes, limits and "
            "multicast routes again, and the SA's tables are true.",
    .sources = {Does(kOpenSm, "opensm/osm_state_mgr.c", 1543,
                     "from here on, applies all of its configuration in each full sweep")},
});

inline Rule kWorksFromAnyNode = Define({
    .id = "sm.any-node",
    .role = Role::kSm,
    .level = Level::kShould,
    .text = "An SM does the same work from any port of a host, from a router and from a switch.",
    .sources = {Does(kOpenSm, "opensm/osm_state_mgr.c", 546,
                     "starts its discovery from each of the three kinds of node")},
});

inline Rule kOwnNoticesAreTrue = Define({
    .id = "sm.own-notices",
    .role = Role::kSm,
    .level = Level::kShould,
    .text = "The SM's trap 144 has the type, LID and capabilities of its own node and port. Its "
            "traps 64 to 67 are a class manager's, about subnet management, with its LID and GID.",
    .sources = {Does(kOpenSm, "opensm/osm_req.c", 415, "fills trap 144 from its own node and port"),
                Does(kOpenSm, "opensm/osm_state_mgr.c", 1051, "fills trap 64 so")},
});

}  // namespace ibconform::req
