// The multicast groups that an SM makes from its configuration.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kConfiguredGroupsFit = Define({
    .id = "sm.configured-groups-fit",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "A configured group has the subnet's timeout as its packet lifetime, and a hop limit "
            "that lets its packets reach its whole scope.",
    .sources = {Does(kOpenSm, "opensm/osm_prtn.c", 261,
                     "gives a group beyond the link the highest hop limit"),
                Does(kOpenSm, "opensm/osm_prtn.c", 272, "takes the lifetime from subnet_timeout")},
});

}  // namespace ibconform::req
