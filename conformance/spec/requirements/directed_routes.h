// How an end port starts and ends directed routes.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kOutboundRoute = Define({
    .id = "smi.outbound",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "Outbound, the sender moves HopPointer from 0 to 1 and uses the first port of "
            "InitialPath. A host takes an SMP whose pointer is at the hop count or one past it, "
            "records its port in ReturnPath, and never forwards.",
    .section = "14.2.2.2",
    .iba_ids = "C14-9",
    .basis = Basis::kQuoted,
    .evidence = "Linux drivers/infiniband/core/smi.c.",
});

inline Rule kReturningRoute = Define({
    .id = "smi.returning",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "Returning, the responder moves HopPointer back to the hop count. A host takes an "
            "SMP whose pointer is 1 or 0, with a permissive DrSLID at 1, and never forwards.",
    .section = "14.2.2.2",
    .iba_ids = "C14-13",
    .basis = Basis::kQuoted,
    .evidence = "Linux drivers/infiniband/core/smi.c.",
});

inline Rule kHopCountLimit = Define({
    .id = "smi.hop-count-limit",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "A directed route has 0 to 63 hops.",
    .section = "14.2.2.2",
    .iba_ids = "C14-6",
    .basis = Basis::kQuoted,
    .evidence = "Linux drivers/infiniband/core/smi.c.",
});

inline Rule kDirectedResponse = Define({
    .id = "smi.response",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "A directed response has the D bit set and the request's route fields, with DrSLID "
            "and DrDLID not swapped. It goes to the request's SLID.",
    .section = "14.2.2",
    .iba_ids = "C14-10 C14-10.1.1 C14-11",
    .basis = Basis::kQuoted,
    .evidence = "opa-fm IbAccess/Common/Ibt/Sma/smacallb.c; OpenSM commit e000a2e0.",
});

}  // namespace ibconform::req
