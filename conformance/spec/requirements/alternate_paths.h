// How two CMs agree on a new alternate path.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kLapIsSent = Define({
    .id = "cm.alternate-path-offered",
    .role = Role::kCm,
    .level = Level::kMust,
    .text = "A LAP has both ids, the peer's QPN and the path that its user gave. It is repeated "
            "until its APR comes, and the user is told of that, or that none has come. Either way "
            "the connection stays up.",
    .section = "12.8.1",
    .sources =
        {Demands(kOpenSolaris, "usr/src/uts/common/io/ib/mgt/ibcm/ibcm_sm.c", 7652,
                 "refuses a LAP that names another QP"),
         Does(kOpenSolaris, "usr/src/uts/common/io/ib/mgt/ibcm/ibcm_sm.c", 3539, "repeats a LAP"),
         Demands(kLinux, "drivers/infiniband/core/cm.c", 3321,
                 "finds a LAP's connection by both ids"),
         Does(kLinux, "drivers/infiniband/core/cm.c", 3223, "waits longer for an APR after an MRA"),
         Does(kPythonRdma, "codegen/iba_12.xml", 172, "lays out the LAP, under section 12.8.1")},
});

inline Rule kLapIsAnswered = Define({
    .id = "cm.alternate-path-answered",
    .role = Role::kCm,
    .level = Level::kShould,
    .text = "A LAP for a connection that is up gets an APR with its TID, if only to say that "
            "alternate paths are not supported. A repeat gets the same APR, and a LAP that names "
            "another QP is refused.",
    .section = "12.8.2",
    .sources = {Does(kOpenSolaris, "usr/src/uts/common/io/ib/mgt/ibcm/ibcm_sm.c", 7647,
                     "answers that it has no support, and refuses another QP's"),
                Does(kOpenSolaris, "usr/src/uts/common/io/ib/mgt/ibcm/ibcm_sm.c", 7513,
                     "repeats its APR for a LAP with the same TID"),
                Demands(kOpenSolaris, "usr/src/uts/common/io/ib/mgt/ibcm/ibcm_sm.c", 7966,
                        "drops an APR with another TID than its LAP's"),
                Does(kWinOfed, "core/al/kernel/al_cm_cep.c", 1955,
                     "keeps the LAP's TID for the APR")},
});

inline Rule kLapIsOfActiveSide = Define({
    .id = "cm.alternate-path-from-active-side",
    .role = Role::kCm,
    .level = Level::kShould,
    .text = "Only the side that has sent the REQ sends a LAP, and only one at a time.",
    .sources = {Demands(kWinOfed, "core/al/kernel/al_cm_cep.c", 5752,
                        "refuses its user a LAP on the passive side, or while one is open"),
                Demands(kOpenSolaris, "usr/src/uts/common/io/ib/mgt/ibcm/ibcm_sm.c", 7510,
                        "drops a LAP on the active side, or while one is open")},
});

}  // namespace ibconform::req
