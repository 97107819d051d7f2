// Changes to a region or an SRQ that is in use.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kSrqResize = Define({
    .id = "verbs.srq-resize",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "An SRQ that has been resized keeps its receives, and holds as many as was asked for.",
    .sources = {Demands(kRdmaUnitTest, "unit/srq_test.cc", 283,
                        "tests that a full SRQ takes more once it has grown"),
                Does(kRxe, "drivers/infiniband/sw/rxe/rxe_queue.c", 111,
                     "moves the entries to the new queue, and refuses one that is too small")},
});

inline Rule kReregistration = Define({
    .id = "verbs.reregistration",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A region that is registered again with other rights, or in another PD, is as if it "
            "had been deregistered and registered so.",
    .sources = {Demands(kRdmaCore, "libibverbs/man/ibv_rereg_mr.3.md", 31, "promises that"),
                Demands(kRdmaCore, "tests/test_mr.py", 164,
                        "tests that a right which is taken away no longer works"),
                Does(kLinux, "drivers/infiniband/core/uverbs_cmd.c", 869,
                     "moves the region's hold from the old PD to the new one")},
});

}  // namespace ibconform::req
