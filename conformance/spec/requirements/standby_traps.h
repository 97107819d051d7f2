// Where a standby's traps go.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kStandbyLearnsLids = Define({
    .id = "sm.standby-learns-lids",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "A standby's trap goes to the LID that the master has now, and names the LID that its "
            "own port has now, though the master has changed them since the standby's discovery.",
    .sources = {Demands(kOpenSm, "opensm/osm_sminfo_rcv.c", 332,
                        "relies on that trap to make a lesser master hand over"),
                Does(kLinux, "drivers/infiniband/hw/mthca/mthca_mad.c", 123,
                     "sends a port's traps to the master's latest LID")},
});

}  // namespace ibconform::req
