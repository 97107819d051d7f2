// When a master SM sweeps, and how little a sweep does.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kOnlyDifferencesAreSet = Define({
    .id = "sm.only-differences-set",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "A sweep does not set again what a node already has, so that a small change costs"
            " a large subnet little.",
    .basis = Basis::kInferred,
    .evidence = "OpenSM opensm/osm_link_mgr.c, osm_pkey_mgr.c, osm_qos.c and osm_ucast_mgr.c "
                "compare before they send.",
});

inline Rule kSweepIntervalIsKept = Define({
    .id = "sm.sweep-interval",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "An SM sweeps an idle subnet at its configured interval, and not at all if that "
            "is 0.",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM's manual, on the option --sweep.",
});

inline Rule kSweepsPause = Define({
    .id = "sm.sweeps-pause",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "A node that stays silent does not keep the SM sweeping without a pause.",
    .basis = Basis::kInferred,
    .evidence = "OpenSM opensm/osm_state_mgr.c looks for such a node again in its periodic "
                "sweeps.",
});

}  // namespace ibconform::req
