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
    .sources = {Demands(kRdmaUnitTest, "unit/pd_test.cc", 171, "tests a window of another PD"),
                Demands(kRdmaUnitTest, "unit/pd_test.cc", 202, "tests a region of another PD"),
                Demands(kRdmaUnitTest, "unit/mw_test.cc", 759, "tests the region's rights"),
                Demands(kRdmaUnitTest, "unit/buffer_test.cc", 423,
                        "tests a window past the region's end"),
                Does(kRxe, "drivers/infiniband/sw/rxe/rxe_mw.c", 83,
                     "makes these checks, beside C10-72 to C10-75")},
});

inline Rule kWindowProtects = Define({
    .id = "verbs.window-protects",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A type 1 window opens its own bytes, with its own rights, to the QPs of its own PD.",
    .iba_ids = "C10-76.2.1 C10-77",
    .sources = {Demands(kRdmaUnitTest, "unit/buffer_test.cc", 436,
                        "tests the byte before a window"),
                Demands(kRdmaUnitTest, "unit/buffer_test.cc", 461, "tests the byte after it"),
                Demands(kRdmaUnitTest, "unit/pd_test.cc", 648, "tests a window of another PD"),
                Does(kRxePatches.At("18df77763ca3"), "m", 527,
                     "checks the PD and the rights, beside C10-76.2.1 and C10-77")},
});

inline Rule kBindRevokes = Define({
    .id = "verbs.bind-revokes",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "Once a bind has completed, no access through the binding before it succeeds.",
    .iba_ids = "C10-68",
    .sources = {Quotes(kRdmaList.At("74feb41d5f1b"), "m", 132, "states C10-68")},
});

inline Rule kBindKeepsOrder = Define({
    .id = "verbs.bind-keeps-order",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A bind completes in its place on the send queue, and the request after it can use its "
            "key.",
    .sources = {Demands(kRdmaCore, "libibverbs/man/ibv_bind_mw.3", 77,
                        "promises that a later request on the QP may carry the key"),
                Does(kRxe, "drivers/infiniband/sw/rxe/rxe_req.c", 601,
                     "binds when the request's turn has come")},
});

inline Rule kWindowHoldsItsPlace = Define({
    .id = "verbs.window-holds-its-place",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A PD with a window cannot be freed. A region with a bound window either cannot be "
            "deregistered, or is then closed to that window too. A window that is freed is closed.",
    .sources = {Demands(kRdmaUnitTest, "unit/mw_test.cc", 391, "tests that the PD stays"),
                Demands(kRdmaUnitTest, "unit/mw_test.cc", 286,
                        "tests a region with a bound window"),
                Demands(kRdmaCore, "libibverbs/man/ibv_alloc_mw.3", 29,
                        "promises that freeing a window unbinds it")},
});

inline Rule kMemoryExtensions = Define({
    .id = "verbs.memory-extensions",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "Type 2 windows are bound by posted requests, while free, and serve one QP. Only their "
            "whole key invalidates them. Ordinary regions and type 1 windows cannot be "
            "invalidated, and those windows are not zero-based.",
    .iba_ids = "o10-2.2.5 o10-36.2.2 o10-37.2.13 o10-37.2.17 o10-37.2.26 o10-37.2.30 o10-37.2.34 "
               "o10-37.2.35 o10-37.2.40 o10-37.2.43",
    .sources = {Demands(kRdmaUnitTest, "unit/mw_test.cc", 684,
                        "tests that a type 2 window serves one QP"),
                Demands(kRdmaUnitTest, "unit/mw_test.cc", 605, "states o10-2.2.5"),
                Demands(kRdmaUnitTest, "unit/mw_test.cc", 572,
                        "tests that a key with another last byte invalidates nothing"),
                Does(kRxe, "drivers/infiniband/sw/rxe/rxe_mw.c", 60,
                     "checks a bind, beside o10-36.2.2, o10-37.2.30 and o10-37.2.40"),
                Does(kRxe, "drivers/infiniband/sw/rxe/rxe_mw.c", 228,
                     "does not invalidate a type 1 window, beside o10-37.2.26"),
                Does(kRxePatches.At("f38ec65ae7f7"), "m", 94,
                     "does not invalidate an ordinary region, beside o10-37.2.13 and o10-37.2.17"),
                Does(kRxePatches.At("1ee6ce1cc3ac"), "m", 220,
                     "binds each type in its own way, beside o10-37.2.34 and o10-37.2.35"),
                Does(kRxePatches.At("18df77763ca3"), "m", 534,
                     "checks a type 2 window's QP, beside o10-37.2.43")},
});

}  // namespace ibconform::req
