// Memory windows, and the invalidation of keys.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kBindIsChecked = Define({
    .id = "verbs.bind-is-checked",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A bind fails unless the window, the QP and the region share a PD, the region allows "
            "windows, the window lies inside it, and it has local write if a peer is to change it.",
    .iba_ids = "C10-72 C10-73 C10-74 C10-75",
    .basis = Basis::kQuoted,
    .evidence = "Linux sw/rxe/rxe_mw.c, rxe_check_bind_mw.",
});

inline Rule kWindowProtects = Define({
    .id = "verbs.window-protects",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A type 1 window opens its own bytes, with its own rights, to the QPs of its own PD.",
    .iba_ids = "C10-76.2.1 C10-77",
    .basis = Basis::kQuoted,
    .evidence = "linux-rdma list, archive commit 18df77763ca3.",
});

inline Rule kBindRevokes = Define({
    .id = "verbs.bind-revokes",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "Once a bind has completed, no access through the binding before it succeeds.",
    .iba_ids = "C10-68",
    .basis = Basis::kQuoted,
    .evidence = "linux-rdma list, archive commit 74feb41d5f1b; rdma-unit-test unit/mw_test.cc.",
});

inline Rule kWindowHoldsItsPlace = Define({
    .id = "verbs.window-holds-its-place",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A PD with a window cannot be freed. A region with a bound window either cannot be "
            "deregistered, or is then closed to that window too.",
    .basis = Basis::kTwoSources,
    .evidence = "rdma-unit-test unit/mw_test.cc; Linux hw/mthca/mthca_cmd.h, the status REG_BOUND.",
});

inline Rule kMemoryExtensions = Define({
    .id = "verbs.memory-extensions",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text =
        "Type 2 windows are bound by posted requests, while free, and serve one QP. Ordinary "
        "regions and type 1 windows cannot be invalidated, and those windows are not zero-based.",
    .iba_ids = "o10-2.2.5 o10-36.2.2 o10-37.2.13 o10-37.2.17 o10-37.2.26 o10-37.2.30 o10-37.2.34 "
               "o10-37.2.35 o10-37.2.40 o10-37.2.43",
    .basis = Basis::kQuoted,
    .evidence = "Linux sw/rxe/rxe_mw.c; linux-rdma list, archive commits f38ec65ae7f7, "
                "1ee6ce1cc3ac and 18df77763ca3; rdma-unit-test unit/mw_test.cc.",
    .untested = "The InfiniHost has no type 2 windows, zero-based addresses or invalidation.",
});

}  // namespace ibconform::req
