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
    .basis = Basis::kQuoted,
    .evidence = "The linux-rdma list, archive commit 91cbd8b9da6a.",
});

inline Rule kQpSteps = Define({
    .id = "verbs.qp-steps",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "Modify QP takes each step of the state diagram when it is given the attributes that "
            "the step requires, and refuses it if one is missing.",
    .basis = Basis::kTwoSources,
    .evidence = "Linux core/verbs.c, qp_state_table; rdma-core ibv_modify_qp(3).",
});

inline Rule kQpStepLimits = Define({
    .id = "verbs.qp-step-limits",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "Modify QP takes the optional attributes of a step. It refuses any other attribute, "
            "any other step, and a value out of range, and then changes nothing.",
    .basis = Basis::kInferred,
    .evidence = "Linux core/verbs.c, qp_state_table, and hw/mthca/mthca_qp.c.",
});

inline Rule kQpNumbersFit = Define({
    .id = "verbs.qp-numbers-fit",
    .role = Role::kVerbs,
    .level = Level::kShould,
    .text = "Modify QP takes the highest timer, retry count and QPN that their fields can "
            "hold, and refuses a higher one and an MTU that is not defined.",
    .basis = Basis::kInferred,
    .evidence = "Linux sw/rdmavt/qp.c, rvt_modify_qp; for the timeout, sw/rxe/rxe_qp.c; for the "
                "MTU, hw/mthca/mthca_qp.c.",
});

inline Rule kQpQuery = Define({
    .id = "verbs.qp-query",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "Query QP gives the attributes that were set.",
    .basis = Basis::kTwoSources,
    .evidence = "rdma-core ibv_query_qp(3); Linux sw/rdmavt/qp.c, rvt_query_qp.",
});

inline Rule kQpRights = Define({
    .id = "verbs.qp-rights",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A QP refuses the RDMA operations that its access flags do not allow.",
    .basis = Basis::kTwoSources,
    .evidence = "Linux sw/rxe/rxe_resp.c, check_op_valid; hw/qib/qib_rc.c, qib_rc_rcv.",
});

inline Rule kQpNeedsResources = Define({
    .id = "verbs.reads-need-resources",
    .role = Role::kVerbs,
    .level = Level::kShould,
    .text = "A QP without responder resources refuses reads and atomics, and still takes writes.",
    .basis = Basis::kInferred,
    .evidence = "Linux sw/rxe/rxe_resp.c, check_resource, and hw/mthca/mthca_qp.c, "
                "to_mthca_access_flags. hw/qib/qib_rc.c serves them all the same.",
});

inline Rule kPostSendStates = Define({
    .id = "verbs.post-send-states",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A send is refused at once in Reset, Init and RTR. In SQE and Error it is taken, and "
            "completes in error.",
    .iba_ids = "C10-22 C10-25 C10-29 C10-96",
    .basis = Basis::kQuoted,
    .evidence = "rdma-core commit 988f90bc1; Linux sw/rdmavt/qp.c.",
});

inline Rule kPostReceiveStates = Define({
    .id = "verbs.post-receive-states",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A receive is refused at once in Reset, and only there. In Error it is flushed.",
    .iba_ids = "C10-22 C10-97.2.1",
    .basis = Basis::kQuoted,
    .evidence = "rdma-core commit 988f90bc1 and providers/rxe/rxe.c. For the flush, Linux "
                "sw/rdmavt/qp.c, rvt_post_recv, and core/verbs.c, ib_drain_rq.",
});

inline Rule kPostLists = Define({
    .id = "verbs.post-lists",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A list of requests is taken up to the first that does not fit the queue, and each one "
            "that is taken completes once, in order. Inline data is copied at once.",
    .basis = Basis::kTwoSources,
    .evidence = "rdma-core ibv_post_send(3) and ibv_post_recv(3); Linux sw/rxe/rxe_verbs.c; "
                "illumos tavor_wr.c.",
});

inline Rule kResetDiscards = Define({
    .id = "verbs.reset-discards",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "When a QP is reset or destroyed its work is discarded, and its completions are not "
            "taken for those of later work. Other QPs' completions stay.",
    .basis = Basis::kInferred,
    .evidence = "Linux hw/mthca/mthca_cq.c, mthca_cq_clean.",
});

inline Rule kSendQueueDrains = Define({
    .id = "verbs.send-queue-drains",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A QP in SQD tells when it has drained, if asked, and holds new sends until it is back "
            "in RTS.",
    .basis = Basis::kInferred,
    .evidence = "rdma-core ibv_get_async_event(3); Linux hw/mthca/mthca_qp.c.",
});

}  // namespace ibconform::req
