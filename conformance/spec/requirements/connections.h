// The connection manager.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kCmMessages = Define({
    .id = "cm.messages",
    .role = Role::kCm,
    .level = Level::kMust,
    .text = "Each CM message is a Send of class version 2 with both sides' ids, and carries what"
            " its user gave. The peer's user is told the same.",
    .section = "12.6",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/core/cm.c and include/rdma/ibta_vol1_c12.h; "
                "python-rdma codegen/iba_12.xml.",
});

inline Rule kCmTids = Define({
    .id = "cm.tids",
    .role = Role::kCm,
    .level = Level::kMust,
    .text = "The messages of one exchange have the TID of its REQ or DREQ.",
    .section = "12.6",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/core/cm.c; WinOFED core/al/kernel/al_cm_cep.c.",
});

inline Rule kCmStates = Define({
    .id = "cm.states",
    .role = Role::kCm,
    .level = Level::kMust,
    .text = "In each state a CM gives the answer that the peer's message calls for, and a "
            "message that does not belong there changes nothing.",
    .section = "12.9",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/core/cm.c; WinOFED core/al/kernel/al_cm_cep.c; opa-fm "
                "IbAccess/Common/Ibt/Cm/cm_gsa.c.",
});

inline Rule kCmRetries = Define({
    .id = "cm.retries",
    .role = Role::kCm,
    .level = Level::kMust,
    .text = "A REQ, REP or DREQ without an answer is sent again, MaxCMRetries times and no "
            "sooner than the response timeout. An MRA extends the wait. Then the CM gives up and"
            " tells its user.",
    .section = "12.9",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/core/cm.c; opa-fm IbAccess/Common/Ibt/Cm/cm_gsa.c.",
});

inline Rule kCmTimeoutReject = Define({
    .id = "cm.timeout-reject",
    .role = Role::kCm,
    .level = Level::kShould,
    .text = "A CM that gives up on a REQ or a REP sends a REJ, which for a timeout names its "
            "CA's GUID.",
    .section = "12.6.7",
    .basis = Basis::kTwoSources,
    .evidence = "WinOFED core/al/kernel/al_cm_cep.c; opa-fm IbAccess/Common/Ibt/Cm/cm_gsa.c, which "
                "leaves out the GUID. Linux sends none.",
});

inline Rule kCmRefuses = Define({
    .id = "cm.unknown-service",
    .role = Role::kCm,
    .level = Level::kMust,
    .text = "A REQ for a service that nobody offers gets a REJ with reason 8.",
    .section = "12.6.7",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/core/cm.c; opa-fm IbAccess/Common/Ibt/Cm/cm_gsa.c.",
});

inline Rule kCmChecksRequests = Define({
    .id = "cm.invalid-request",
    .role = Role::kCm,
    .level = Level::kShould,
    .text = "A REQ with an undefined MTU or transport type is rejected.",
    .section = "12.6.7",
    .basis = Basis::kInferred,
    .evidence = "The reasons 26 and 9 of Linux include/rdma/ib_cm.h are for this.",
});

inline Rule kCmStale = Define({
    .id = "cm.stale-connection",
    .role = Role::kCm,
    .level = Level::kMust,
    .text = "A REQ or REP for a remote QP that is still connected gets a REJ with reason 10.",
    .section = "12.9",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/core/cm.c; WinOFED core/al/kernel/al_cm_cep.c.",
});

inline Rule kCmTimeWait = Define({
    .id = "cm.time-wait",
    .role = Role::kCm,
    .level = Level::kMust,
    .text = "A REQ for a connection or a remote QP that is in time-wait gets a REJ with reason 10.",
    .section = "12.9",
    .basis = Basis::kInferred,
    .evidence = "WinOFED core/al/kernel/al_cm_cep.c. Linux forgets the peer as time-wait begins.",
});

inline Rule kCmStaleIsEnded = Define({
    .id = "cm.stale-connection-ended",
    .role = Role::kCm,
    .level = Level::kShould,
    .text = "The old connection of that QP is ended with a DREQ, so that the peer's next try "
            "succeeds.",
    .section = "12.9",
    .basis = Basis::kInferred,
    .evidence = "Linux drivers/infiniband/core/cm.c.",
});

inline Rule kCmCrossing = Define({
    .id = "cm.crossing-requests",
    .role = Role::kCm,
    .level = Level::kMust,
    .text = "When the REQs of two peers cross, the one with the higher CA GUID stays active, and"
            " the other answers with a REP.",
    .basis = Basis::kInferred,
    .evidence = "opa-fm IbAccess/Common/Ibt/Cm/cm_gsa.c.",
});

inline Rule kSidrWorks = Define({
    .id = "cm.sidr",
    .role = Role::kCm,
    .level = Level::kMust,
    .text = "A SIDR_REQ is answered under its RequestID with the service's QPN and Q_Key, or "
            "with status 1 if nobody offers it. One without an answer is repeated.",
    .section = "12.11",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/core/cm.c; opa-fm IbAccess/Common/Ibt/Cm/sidr_api.c.",
});

inline Rule kCmForgets = Define({
    .id = "cm.ended-connection-forgotten",
    .role = Role::kCm,
    .level = Level::kShould,
    .text = "Once a connection has been rejected or its time-wait is over, the peer may use "
            "its id and its QPN again.",
    .basis = Basis::kInferred,
    .evidence = "Linux drivers/infiniband/core/cm.c, cm_remove_remote.",
});

}  // namespace ibconform::req
