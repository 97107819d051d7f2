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
    .sources = {Does(kOpenSm, "opensm/osm_ucast_mgr.c", 1004,
                     "skips a block of routes that has not changed"),
                Does(kOpenSm, "opensm/osm_pkey_mgr.c", 579,
                     "skips a block of P_Keys that has not changed")},
});

inline Rule kSweepIntervalIsKept = Define({
    .id = "sm.sweep-interval",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "An SM sweeps an idle subnet at its configured interval, and not at all if that "
            "is 0.",
    .sources = {Demands(kOpenSm, "man/opensm.8.in", 277,
                        "promises sweeps at the interval, and none with 0")},
});

inline Rule kSweepsPause = Define({
    .id = "sm.sweeps-pause",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "A node that stays silent does not keep the SM sweeping without a pause.",
    .sources = {Does(kOpenSm, "opensm/osm_state_mgr.c", 837,
                     "looks for a silent neighbour again in its periodic sweeps")},
});

}  // namespace ibconform::req
