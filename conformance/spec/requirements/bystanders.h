// What a change in one multicast group leaves alone.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kOtherTreesStand = Define({
    .id = "sm.other-trees-stand",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "While ports join and leave one multicast group, the others keep their routes.",
    .sources = {Does(kOpenSm, "opensm/osm_mcast_mgr.c", 1208,
                     "routes anew only the MLIDs for which a change was asked")},
});

}  // namespace ibconform::req
