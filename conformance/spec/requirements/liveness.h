// Rules that the harness checks in every test.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kStaysAlive = Define({
    .id = "sm.stays-alive",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "No management traffic makes the subnet manager exit, crash or stop answering.",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM and opa-fm both refuse or drop a bad request and go on.",
});

inline Rule kStackStaysSound = Define({
    .id = "mad.stack-stays-sound",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text =
        "No traffic and no call makes a host's stack crash, hang, or report a fault of its own.",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/core/mad.c and WinOFED core/al/al_mad.c both drop a bad "
                "MAD and go on.",
    .untested = "No test of its own: every test of the reference or a Linux guest judges it.",
});

inline Rule kBringsSubnetUp = Define({
    .id = "sm.brings-subnet-up",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "The master SM takes every port that it can reach to Active, and its SA then answers.",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM opensm/osm_state_mgr.c; opa-fm Esm/ib/src/smi/sm/sm_topology.c.",
});

}  // namespace ibconform::req
