// How soon a subnet manager acts. No source sets a limit, so lateness only warns.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kReactsPromptly = Define({
    .id = "sm.reacts-promptly",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "What a trap or a request calls for is done within seconds, and not left to a later "
            "sweep.",
    .sources = {Does(kOpenSm, "opensm/osm_subnet.c", 1648, "sweeps on a trap by default")},
    .untested = "No test of its own: every test that waits for the SM judges it.",
});

inline Rule kMendsLostSets = Define({
    .id = "sm.mends-lost-sets",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "A table whose Set was lost is written again without waiting for the next change.",
    .sources = {Does(kOpenSm, "opensm/osm_sm_mad_ctrl.c", 751,
                     "asks for a heavy sweep when a Set of a table has timed out")},
});

}  // namespace ibconform::req
