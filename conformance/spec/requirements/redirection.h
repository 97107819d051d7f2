// A requester that is told to ask elsewhere.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kCmRedirection = Define({
    .id = "cm.redirection",
    .role = Role::kCm,
    .level = Level::kShould,
    .text = "After a REJ that redirects, the REQ goes where the REJ says, or else the user is told "
            "the reason, so that it can call there itself. A circle of redirections ends.",
    .section = "12.6.7.2",
    .sources = {Demands(kLinux, "drivers/infiniband/ulp/srp/ib_srp.c", 2471,
                        "takes the LID, GID, P_Key and QP of its next REQ from such a REJ"),
                Does(kOpenSolaris, "usr/src/uts/common/io/ib/mgt/ibcm/ibcm_sm.c", 7112,
                     "gives its user the REJ's ClassPortInfo"),
                Does(kOpenSolaris, "usr/src/uts/common/io/ib/mgt/ibcm/ibcm_ti.c", 951,
                     "sends a redirected REQ to that QP and LID, with that Q_Key")},
});

inline Rule kSaRedirection = Define({
    .id = "ipoib.follows-redirected-sa",
    .role = Role::kIpoib,
    .level = Level::kShould,
    .text = "If the SA answers with the status \"redirect\", the request is made again to the LID "
            "and QP in that answer's ClassPortInfo.",
    .sources = {Does(kRdmaCore, "libibmad/rpc.c", 246, "asks again at the address in the answer"),
                Does(kIbAccess, "IbAccess/Common/SubnetDriver/ibt.c", 396,
                     "sends its queries where the SA's ClassPortInfo says")},
});

}  // namespace ibconform::req
