// The verbs that change a QP and post to it (IBA volume 1, chapters 10 and 11).
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kQpStartsInReset = Define({
    .id = "verbs.qp-starts-in-reset",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A new QP is in Reset.",
    .iba_ids = "C10-20",
    .sources = {Quotes(kRdmaList.At("91cbd8b9da6a"), "m", 134, "quotes C10-20")},
});

inline Rule kQpSteps = Define({
    .id = "verbs.qp-steps",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "Modify QP takes each step between Reset, Init, RTR, RTS and Error when it is given "
            "the attributes that the step requires, and refuses it if one is missing.",
    .sources = {Demands(kRdmaCore, "libibverbs/man/ibv_modify_qp.3", 127,
                        "lists what each step requires"),
                Demands(kRdmaUnitTest, "unit/qp_test.cc", 340,
                        "tests that a step without one of them is refused"),
                Does(kLinux, "drivers/infiniband/core/verbs.c", 1386, "has the table of steps")},
});

inline Rule kQpStepLimits = Define({
    .id = "verbs.qp-step-limits",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "Modify QP takes the optional attributes of a step. It refuses any other attribute, "
            "any other step, and a value out of range, and then changes nothing.",
    .sources = {Does(kLinux, "drivers/infiniband/core/verbs.c", 1703,
                     "refuses a step or an attribute that its table lacks"),
                Does(kLinux, "drivers/infiniband/hw/mthca/mthca_qp.c", 892,
                     "refuses a P_Key index out of range")},
    .evidence = "Only Linux has the table of optional attributes.",
});

inline Rule kQpNumbersFit = Define({
    .id = "verbs.qp-numbers-fit",
    .role = Role::kVerbs,
    .level = Level::kShould,
    .text = "Modify QP takes the highest timer, retry count and QPN that their fields can "
            "hold, and refuses a higher one and an MTU that is not defined.",
    .sources = {Does(kQib, "drivers/infiniband/sw/rdmavt/qp.c", 1471,
                     "refuses an RNR timer that is too high"),
                Does(kQib, "drivers/infiniband/sw/rdmavt/qp.c", 1482, "refuses such a QPN"),
                Does(kRxe, "drivers/infiniband/sw/rxe/rxe_qp.c", 465, "refuses such a timeout"),
                Does(kLinux, "drivers/infiniband/hw/mthca/mthca_qp.c", 606,
                     "refuses an MTU that it lacks")},
});

inline Rule kQpQuery = Define({
    .id = "verbs.qp-query",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "Query QP gives the attributes that were set.",
    .sources = {Demands(kRdmaCore, "libibverbs/man/ibv_query_qp.3", 77,
                        "promises the values that were set"),
                Does(kQib, "drivers/infiniband/sw/rdmavt/qp.c", 1718, "gives them")},
});

inline Rule kQpQueryIsCurrent = Define({
    .id = "verbs.qp-query-is-current",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "Query QP gives the state that the QP is in now, also if an error has put it there.",
    .sources = {Demands(kRdmaCore, "libibverbs/man/ibv_query_qp.3", 83,
                        "says that the state may differ from one query to the next"),
                Does(kLinux, "drivers/infiniband/hw/mthca/mthca_qp.c", 464,
                     "asks the adapter for the state"),
                Does(kQib, "drivers/infiniband/sw/rdmavt/qp.c", 1724,
                     "gives the state that its transport keeps")},
});

inline Rule kQpRights = Define({
    .id = "verbs.qp-rights",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A QP refuses the RDMA operations that its access flags do not allow.",
    .sources = {Demands(kRdmaCore, "libibverbs/man/ibv_query_qp.3", 40,
                        "defines the flags as the remote operations that are enabled"),
                Does(kRxe, "drivers/infiniband/sw/rxe/rxe_resp.c", 264, "refuses the others"),
                Does(kQib, "drivers/infiniband/hw/qib/qib_rc.c", 1897, "does so too")},
});

inline Rule kQpNeedsResources = Define({
    .id = "verbs.reads-need-resources",
    .role = Role::kVerbs,
    .level = Level::kShould,
    .text = "A QP without responder resources refuses reads and atomics, and still takes writes.",
    .sources = {Does(kRxe, "drivers/infiniband/sw/rxe/rxe_resp.c", 402,
                     "refuses reads and atomics then"),
                Does(kLinux, "drivers/infiniband/hw/mthca/mthca_qp.c", 345,
                     "leaves only the right to write then")},
    .evidence = "Linux's qib serves them all the same.",
});

inline Rule kPostSendStates = Define({
    .id = "verbs.post-send-states",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A send is refused at once in Reset, Init and RTR. In SQE and Error it is taken, and "
            "completes in error.",
    .iba_ids = "C10-22 C10-25 C10-29 C10-96",
    .sources = {Quotes(kRdmaCore.At("988f90bc1672"), "(commit message)", 6,
                       "quotes C10-22, and then C10-25 and C10-29"),
                Quotes(kQib, "drivers/infiniband/sw/rdmavt/qp.c", 64,
                       "states C10-96 for SQE and Error"),
                Does(kIllumos, "usr/src/uts/common/io/ib/adapters/tavor/tavor_wr.c", 132,
                     "refuses a send in the three states")},
    .evidence =
        "rdma-unit-test states the rule too, and notes that most drivers skip the check for speed.",
});

inline Rule kPostReceiveStates = Define({
    .id = "verbs.post-receive-states",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A receive is refused at once in Reset, and only there. In Error it is flushed.",
    .iba_ids = "C10-22 C10-97.2.1",
    .sources = {Demands(kRdmaCore.At("988f90bc1672"), "(commit message)", 6,
                        "mends a receive that was taken in Reset, and quotes C10-22"),
                Does(kRdmaCore, "providers/rxe/rxe.c", 1705, "refuses it, and cites C10-97.2.1"),
                Demands(kRdmaUnitTest, "unit/qp_test.cc", 1006,
                        "tests that a receive in Error is flushed"),
                Demands(kLinux, "drivers/infiniband/core/verbs.c", 2805,
                        "relies on that to drain a queue")},
});

inline Rule kPostLists = Define({
    .id = "verbs.post-lists",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A list of requests is taken up to the first that does not fit the queue, and each one "
            "that is taken completes once, in order.",
    .sources = {Demands(kRdmaCore, "libibverbs/man/ibv_post_send.3", 20,
                        "promises to stop at the first failure"),
                Demands(kRdmaUnitTest, "unit/qp_test.cc", 1130,
                        "tests a list that is one too long"),
                Demands(kRdmaUnitTest, "unit/rc_test.cc", 2545,
                        "tests the completions of a full queue")},
});

inline Rule kSignalling = Define({
    .id = "verbs.signalling",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A send that succeeds has a completion if it asks for one or its QP signals all, and "
            "otherwise none. A completion frees the places of the sends before it.",
    .sources = {Demands(kRdmaCore, "libibverbs/man/ibv_create_qp.3", 33,
                        "promises a completion for each send of such a QP"),
                Demands(kRdmaUnitTest, "unit/rc_test.cc", 228, "tests a send without one"),
                Demands(kRdmaUnitTest, "unit/rc_test.cc", 1034, "tests a QP that signals all")},
});

inline Rule kScatterGather = Define({
    .id = "verbs.scatter-gather",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A message is gathered from the pieces of its send, and scattered to those of its "
            "receive or its read, in their order.",
    .sources = {Demands(kRdmaCore, "libibverbs/man/ibv_post_send.3", 34,
                        "gives a request a list of pieces"),
                Demands(kRdmaCore, "libibverbs/man/ibv_post_recv.3", 66,
                        "counts the bytes of a message through the pieces of its receive"),
                Demands(kLinux, "drivers/infiniband/ulp/ipoib/ipoib_cm.c", 328,
                        "relies on it, with a piece for each page")},
});

inline Rule kCompletionTells = Define({
    .id = "verbs.completion-tells",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "Each operation moves just its bytes. Its completions name the request, the QP and the "
            "operation, and those of a read and a receive give the length and any immediate data.",
    .sources = {Demands(kRdmaCore, "libibverbs/man/ibv_poll_cq.3", 31,
                        "defines the fields of a completion"),
                Demands(kRdmaUnitTest, "unit/rc_test.cc", 1379,
                        "tests the receive's completion for a write with immediate data"),
                Does(kQib, "drivers/infiniband/hw/qib/qib_rc.c", 1866, "fills in those fields")},
});

inline Rule kInlineData = Define({
    .id = "verbs.inline-data",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "Inline data is copied at once and arrives whole. More than the QP has room for is "
            "refused.",
    .sources = {Demands(kRdmaCore, "libibverbs/man/ibv_post_send.3", 167,
                        "promises that the buffer is free at once"),
                Demands(kRdmaUnitTest, "unit/rc_test.cc", 287, "tests that it arrives"),
                Demands(kRdmaUnitTest, "unit/rc_test.cc", 338, "tests that too much is refused")},
});

inline Rule kResetDiscards = Define({
    .id = "verbs.reset-discards",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "When a QP is reset or destroyed its work is discarded, and its completions are not "
            "taken for those of later work. Other QPs' completions stay.",
    .sources = {Does(kLinux, "drivers/infiniband/hw/mthca/mthca_qp.c", 835,
                     "clears the CQs of a QP that is reset"),
                Does(kLinux, "drivers/infiniband/hw/mthca/mthca_cq.c", 273,
                     "leaves the entries of other QPs")},
});

inline Rule kSendQueueDrains = Define({
    .id = "verbs.send-queue-drains",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A QP can be taken to SQD and back. There it tells when it has drained, if asked, and "
            "holds new sends until it is back in RTS.",
    .sources = {Does(kRdmaCore, "libibverbs/man/ibv_get_async_event.3", 55, "names the event"),
                Does(kLinux, "drivers/infiniband/hw/mthca/mthca_qp.c", 789,
                     "asks the adapter for it"),
                Does(kIllumos, "usr/src/uts/common/io/ib/adapters/tavor/tavor_event.c", 1750,
                     "passes it on")},
});

inline Rule kSendErrorState = Define({
    .id = "verbs.send-error-state",
    .role = Role::kVerbs,
    .level = Level::kShould,
    .text = "A failed send puts a UC or UD QP in SQE, from where it can go back to RTS.",
    .sources = {Demands(kLinux, "drivers/infiniband/ulp/ipoib/ipoib_ib.c", 365,
                        "relies on that to recover its UD QP"),
                Does(kQib, "drivers/infiniband/sw/rdmavt/qp.c", 77, "goes on receiving in SQE")},
    .evidence = "Soft-RoCE puts the QP in Error.",
});

}  // namespace ibconform::req
