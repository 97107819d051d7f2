// The way of the MADs that a host sends of its own accord.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kRmppRetraces = Define({
    .id = "rmpp.acks-retrace",
    .role = Role::kMadLayer,
    .level = Level::kShould,
    .text = "An ACK goes back with the LIDs, SL, P_Key and GRH of the segment that it answers.",
    .sources = {Does(kLinux, "drivers/infiniband/core/mad_rmpp.c", 289,
                     "makes the address of its ACKs from the first segment's")},
});

inline Rule kIpoibAsksOnTheSmsSl = Define({
    .id = "ipoib.sa-on-the-sms-sl",
    .role = Role::kIpoib,
    .level = Level::kShould,
    .text = "An interface asks the SA on the MasterSMSL that its port has now.",
    .sources = {Does(kLinux, "drivers/infiniband/core/sa_query.c", 2133,
                     "reads it anew after each event of the port"),
                Does(kIllumos, "usr/src/uts/common/io/ib/mgt/ibmf/ibmf_saa_impl.c", 3758,
                     "takes it for the SA's address")},
});

}  // namespace ibconform::req
