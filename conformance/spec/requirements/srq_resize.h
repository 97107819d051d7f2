// An SRQ that grows or shrinks while it is in use.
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

}  // namespace ibconform::req
