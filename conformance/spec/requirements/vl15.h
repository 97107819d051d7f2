// How an SM paces its SMPs. VL15 has no flow control, so a port drops what it has no room for.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kWindowIsKept = Define({
    .id = "sm.vl15-window-kept",
    .role = Role::kSm,
    .level = Level::kShould,
    .text =
        "An SM has no more SMPs awaiting an answer than it was configured to, also just after it "
        "has sent one that expects none.",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM's max_wire_smps (opensm/osm_vl15intf.c); opa-fm's MaxParallelReqs "
                "(Esm/ib/src/smi/sm/sm_dispatch.c).",
});

inline Rule kAnswersBypassWindow = Define({
    .id = "sm.answers-bypass-window",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text =
        "An SMP that expects no answer, such as a TrapRepress or a GetResp(SMInfo), leaves at once "
        "whatever is outstanding.",
    .basis = Basis::kInferred,
    .evidence =
        "OpenSM keeps a queue with priority for them (opensm/osm_vl15intf.c). A trap's sender "
        "repeats itself until it is repressed, and a standby that gets no answer takes over.",
});

inline Rule kWindowSlotsReturn = Define({
    .id = "sm.vl15-slots-return",
    .role = Role::kSm,
    .level = Level::kMust,
    .text =
        "An SM goes on managing its subnet however many of its SMPs were lost, refused, answered "
        "twice, or expected no answer.",
    .basis = Basis::kTwoSources,
    .evidence =
        "OpenSM commit d706cbf2ead6 mends a leak of window slots; opa-fm retries and then goes "
        "on (Esm/ib/src/smi/sm/sm_dispatch.c).",
});

}  // namespace ibconform::req
