// The multicast forwarding tables that an SM programs.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kTreeSpansMembers = Define({
    .id = "sm.multicast-tree",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "The multicast tables take a member's packet to each other member once, and to "
            "nobody else, also after the subnet has changed.",
    .section = "14.2.5.12",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM opensm/osm_mcast_mgr.c; opa-fm sm_multicast.c.",
});

inline Rule kTreeNeverLoops = Define({
    .id = "sm.multicast-never-loops",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "The multicast tables have no loop at any moment while they are reprogrammed.",
    .section = "14.2.5.12",
    .basis = Basis::kInferred,
    .evidence = "A packet that enters such a loop multiplies until the loop is opened, which "
                "users of OpenSM have reported.",
});

inline Rule kSmallSwitchSparesGroups = Define({
    .id = "sm.multicast-without-table",
    .role = Role::kSm,
    .level = Level::kShould,
    .text = "A switch with no multicast table does not keep the rest of the subnet from having "
            "groups.",
    .section = "14.2.5.4",
    .basis = Basis::kInferred,
    .evidence = "OpenSM commit 28e5fa7c3312.",
});

}  // namespace ibconform::req
