// What an operator can tune in an SM, where it has the setting.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kPortSettingsApply = Define({
    .id = "sm.port-tuning",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "Configured lifetimes, thresholds, enforcement and LMCs reach just the ports that they "
            "are for, whatever those had before.",
    .sources = {Demands(kOpenSm, "opensm/osm_subnet.c", 2406,
                        "documents the options for LMCs, lifetimes and stalls, from here on"),
                Demands(kOpenSm, "opensm/osm_subnet.c", 2555,
                        "documents the four ways of enforcing partitions")},
});

inline Rule kLaneSettingsApply = Define({
    .id = "sm.lane-tuning",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "Each port gets the SL-to-VL map, the arbitration tables and the VLHighLimit that are "
            "configured for its kind, as far as it can hold them, and the SA shows them.",
    .sources = {Demands(kOpenSm, "doc/QoS_management_in_OpenSM.txt", 422,
                        "documents the tables, and a set of them for each kind of port")},
});

inline Rule kConductSettingsApply = Define({
    .id = "sm.conduct-tuning",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "An SM that is told to leave something out, to do more, or to wait for a certain time "
            "does so, and keeps its subnet in order all the same.",
    .sources = {Demands(kOpenSm, "opensm/osm_subnet.c", 2580,
                        "documents the options of sweeps, elections and timing, from here on")},
});

inline Rule kSettingsShowInAnswers = Define({
    .id = "sa.settings-in-answers",
    .role = Role::kSa,
    .level = Level::kPractice,
    .text = "The subnet's prefix, timeout, lanes and limits show in each record that they bear on, "
            "and the SA's own options do what they promise.",
    .sources = {Does(kOpenSm, "opensm/osm_sa_path_record.c", 480,
                     "gives a path the subnet's timeout as its lifetime"),
                Does(kOpenSm, "opensm/osm_prtn.c", 272, "and a configured group too"),
                Demands(kOpenSm, "man/opensm.8.in", 459,
                        "promises one MLID for the solicited-node groups of a scope and P_Key")},
});

inline Rule kRoutesAsTold = Define({
    .id = "sm.routes-as-told",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "Routes that are given in a file are taken, and a link that is given a higher cost is "
            "avoided.",
    .sources = {Demands(kOpenSm, "man/opensm.8.in", 215,
                        "promises to load forwarding tables from a file"),
                Demands(kOpenSm, "man/opensm.8.in", 323, "promises a cost for each port")},
});

inline Rule kAddressesAreRemembered = Define({
    .id = "sm.addresses-remembered",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "An SM that keeps ports' LIDs and M_Keys on disk gives each port its LID again where "
            "that still fits, and gets into ports that have the key of its last run.",
    .sources = {Demands(kOpenSm, "man/opensm.8.in", 545,
                        "documents its caches of LIDs and of M_Keys")},
});

inline Rule kPartitionsFollowTheirFile = Define({
    .id = "sm.partitions-reread",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "When an SM reads its partitions again, ports, switches, paths and groups follow, and "
            "a key that a port keeps stays at its index.",
    .sources = {Does(kOpenSm, "opensm/osm_pkey_mgr.c", 829,
                     "makes the partitions anew from the file in each full sweep")},
});

}  // namespace ibconform::req
