// What an operator can ask of routes, paths and links, where an SM has the setting.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kTorusKeepsSls = Define({
    .id = "sm.torus-keeps-sls",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "With torus-2QoS, a failed link does not change the SL of any path.",
    .sources = {Demands(kOpenSm, "man/opensm.8.in", 936, "promises that SLs outlast a failure")},
});

inline Rule kQosPolicyApplies = Define({
    .id = "sa.qos-policy",
    .role = Role::kSa,
    .level = Level::kPractice,
    .text = "A path has the SL of the first rule of the QoS policy that matches its query, or of "
            "the default level, and stays within that level's limits.",
    .sources = {Demands(kOpenSm, "doc/QoS_management_in_OpenSM.txt", 73,
                        "gives each level an SL and optional limits"),
                Demands(kOpenSm, "doc/QoS_management_in_OpenSM.txt", 88,
                        "lets the first rule that matches decide")},
});

inline Rule kRatesAreCapped = Define({
    .id = "sa.old-rates-only",
    .role = Role::kSa,
    .level = Level::kPractice,
    .text = "An SA that is told to use only the older rate codes gives none above 18.",
    .sources = {Demands(kOpenSm, "opensm/osm_subnet.c", 2817,
                        "documents the option, for drivers that know no later code")},
});

inline Rule kLinksAreForced = Define({
    .id = "sm.links-forced",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "Links train to no more than the widths and speeds that the SM is told to enable, and "
            "use no more VLs than it is told.",
    .sources = {Demands(kOpenSm, "opensm/osm_subnet.c", 2433,
                        "documents the options for VLs, speeds and widths, from here on")},
});

}  // namespace ibconform::req
