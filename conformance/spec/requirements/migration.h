// Automatic path migration, which only a device that advertises it is held to.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kMigrationIsArmed = Define({
    .id = "transport.migration-armed",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A QP in Rearm or Armed sends without MigReq. It goes from Rearm to Armed when its "
            "peer does so too, and until then does not use its alternate path.",
    .sources = {Does(kQib, "drivers/infiniband/hw/qib/qib_ruc.c", 238,
                     "sets MigReq just while it is in Migrated"),
                Demands(kQib, "drivers/infiniband/hw/qib/qib_ruc.c", 162,
                        "is armed by a packet without MigReq")},
});

inline Rule kMigrationIsFollowed = Define({
    .id = "transport.migration-followed",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "An armed QP migrates when a packet with MigReq comes along its alternate path, and "
            "tells its user. Such a packet on any other path is dropped.",
    .sources = {Demands(kQib, "drivers/infiniband/hw/qib/qib_ruc.c", 88,
                        "checks such a packet against the alternate path, and then migrates")},
});

inline Rule kMigrationIsStarted = Define({
    .id = "transport.migration-started",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "An armed QP migrates when its retries are spent, or when its user says so. It then "
            "sends along the alternate path with MigReq, and has all its retries again.",
    .sources = {Does(kQib, "drivers/infiniband/hw/qib/qib_rc.c", 827,
                     "migrates when no retry is left, and counts anew"),
                Does(kQib, "drivers/infiniband/sw/rdmavt/qp.c", 1518,
                     "migrates when an armed QP is set to Migrated")},
});

inline Rule kMigrationWorks = Define({
    .id = "verbs.path-migration",
    .role = Role::kVerbs,
    .level = Level::kShould,
    .text = "On a device that advertises path migration, two QPs that are given alternate paths "
            "and set to Rearm become Armed as they talk. When one migrates, so does the other; "
            "its user gets an event, and no message is lost.",
    .sources = {Demands(kRdmaCore, "libibverbs/man/ibv_get_async_event.3", 57,
                        "promises the event"),
                Demands(kLinux, "drivers/infiniband/core/cm.c", 4229,
                        "relies on Rearm to put an alternate path to use"),
                Demands(kOpenSolaris, "usr/src/uts/common/sys/ib/ibtl/ibti_common.h", 1380,
                        "promises that the alternate path can be made the primary one")},
});

}  // namespace ibconform::req
