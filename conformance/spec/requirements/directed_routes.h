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
    .sources =
        {Quotes(
             kLinux, "drivers/infiniband/core/smi.c", 170,
             "goes through the five cases of C14-9, each with its number, for an SMP that arrives"),
         Quotes(kLinux, "drivers/infiniband/core/smi.c", 58, "does so for an SMP that is sent")},
});

inline Rule kReturningRoute = Define({
    .id = "smi.returning",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "Returning, the responder moves HopPointer back to the hop count. A host takes an "
            "SMP whose pointer is 1 or 0, with a permissive DrSLID at 1, and never forwards.",
    .section = "14.2.2.2",
    .iba_ids = "C14-13",
    .sources = {Quotes(kLinux, "drivers/infiniband/core/smi.c", 202,
                       "goes through the five cases of C14-13, each with its number, for an SMP "
                       "that arrives"),
                Quotes(kLinux, "drivers/infiniband/core/smi.c", 90,
                       "does so for an SMP that is sent")},
});

inline Rule kHopCountLimit = Define({
    .id = "smi.hop-count-limit",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "A directed route has 0 to 63 hops.",
    .section = "14.2.2.2",
    .iba_ids = "C14-6",
    .sources = {Quotes(kLinux, "drivers/infiniband/core/smi.c", 53, "gives C14-6, which says so")},
});

inline Rule kDirectedResponse = Define({
    .id = "smi.response",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "A directed response has the D bit set and the request's route fields, with DrSLID "
            "and DrDLID not swapped. It goes to the request's SLID.",
    .section = "14.2.2",
    .iba_ids = "C14-10 C14-10.1.1 C14-11",
    .sources = {Quotes(
                    kIbAccess, "IbAccess/Common/Ibt/Sma/smacallb.c", 357,
                    "gives C14-10 and C14-11: the D bit, the copied route, and the request's SLID"),
                Quotes(kOpenSm.At("e000a2e06d65"), "opensm/osm_resp.c", 86,
                       "the message of this commit gives C14-10.1.1: DrSLID and DrDLID are copied "
                       "as they are")},
});

}  // namespace ibconform::req
