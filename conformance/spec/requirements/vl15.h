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
    .sources = {Demands(kOpenSm, "man/opensm.8.in", 296,
                        "promises a limit on the SMPs that are outstanding"),
                Does(kOpaFm, "Esm/ib/src/smi/sm/sm_dispatch.c", 406,
                     "sends no more while so many are outstanding")},
});

inline Rule kAnswersBypassWindow = Define({
    .id = "sm.answers-bypass-window",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text =
        "An SMP that expects no answer, such as a TrapRepress or a GetResp(SMInfo), leaves at once "
        "whatever is outstanding.",
    .sources = {Does(
        kOpenSm, "opensm/osm_vl15intf.c", 151,
        "gives the SMPs that expect no answer priority, since somebody waits for them")},
    .evidence = "A trap's sender repeats itself until it is repressed, and a standby that gets no "
                "answer takes over.",
});

inline Rule kWindowSlotsReturn = Define({
    .id = "sm.vl15-slots-return",
    .role = Role::kSm,
    .level = Level::kMust,
    .text =
        "An SM goes on managing its subnet however many of its SMPs were lost, refused, answered "
        "twice, or expected no answer.",
    .sources = {Demands(kOpenSm.At("d706cbf2ead6"), "opensm/osm_sm_mad_ctrl.c", 537,
                        "this commit mends a leak of slots that stopped the SM"),
                Does(kOpaFm, "Esm/ib/src/smi/sm/sm_dispatch.c", 155,
                     "frees a request's slot however it has ended")},
});

}  // namespace ibconform::req
