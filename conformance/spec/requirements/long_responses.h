// How long a requester waits for a response of many segments.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kRmppResponseMayLast = Define({
    .id = "rmpp.response-may-last",
    .role = Role::kMadLayer,
    .level = Level::kPractice,
    .text = "A request does not time out while the segments of its response keep coming.",
    .sources = {Does(kOpenSolaris, "usr/src/uts/common/io/ib/mgt/ibmf/ibmf_recv.c", 532,
                     "stops the response timer at each packet of the response")},
});

}  // namespace ibconform::req
