// The verbs (IBA volume 1, chapters 10 and 11), but for those of verbs_qp.h.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kControlledQKey = Define({
    .id = "verbs.controlled-q-key",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "If the Q_Key of a send has its top bit set, the QP's own Q_Key is sent.",
    .iba_ids = "C10-15",
    .basis = Basis::kQuoted,
    .evidence = "WinOFED core/al/al_mad.c.",
});

inline Rule kAhInSamePd = Define({
    .id = "verbs.ah-in-same-pd",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A UD send whose address handle is in another PD completes with a local QP operation "
            "error.",
    .iba_ids = "C10-10",
    .basis = Basis::kQuoted,
    .evidence = "rdma-unit-test unit/pd_test.cc, SendAhOnOtherPd, which notes that some adapters "
                "report success.",
});

inline Rule kOversizedDatagram = Define({
    .id = "verbs.oversized-datagram",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A UD send that is longer than the port's MTU delivers nothing.",
    .iba_ids = "C10-93.1.1",
    .basis = Basis::kQuoted,
    .evidence = "Linux sw/rxe/rxe_req.c.",
});

inline Rule kRegionProtects = Define({
    .id = "verbs.region-protects",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "Access to a region fails if it is in another PD than the QP, lacks the right, does "
            "not hold the bytes, or is no longer registered.",
    .iba_ids = "C10-56 C10-57",
    .basis = Basis::kTwoSources,
    .evidence = "Linux sw/rxe/rxe_mr.c, lookup_mr and mr_check_range; sw/rdmavt/mr.c, rvt_rkey_ok. "
                "The ids: the linux-rdma list, archive commit 18df77763ca3.",
});

inline Rule kRegionRights = Define({
    .id = "verbs.region-rights",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A region with remote write or atomic rights needs local write too.",
    .basis = Basis::kTwoSources,
    .evidence = "rdma-core ibv_reg_mr(3); Linux include/rdma/ib_verbs.h.",
});

inline Rule kInUse = Define({
    .id = "verbs.in-use",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A PD, CQ or SRQ cannot be destroyed while a QP or a region uses it.",
    .iba_ids = "C11-17",
    .basis = Basis::kQuoted,
    .evidence = "Linux sw/rxe/rxe_verbs.c; rdma-core ibv_alloc_pd(3) and ibv_create_srq(3).",
});

inline Rule kCqArming = Define({
    .id = "verbs.cq-arming",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "An armed CQ notifies once, of the next completion or of the next that is solicited. "
            "Arming for solicited ones does not weaken an arming for any.",
    .iba_ids = "C11-31 C11-32",
    .basis = Basis::kQuoted,
    .evidence = "Linux sw/rdmavt/cq.c; rdma-core ibv_req_notify_cq(3).",
});

inline Rule kAhHoldsPd = Define({
    .id = "verbs.ah-holds-pd",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A PD cannot be destroyed while it has an address handle.",
    .basis = Basis::kInferred,
    .evidence = "Linux core/verbs.c counts them. rdma-core ibv_alloc_pd(3) says that it may fail.",
});

inline Rule kProtectionStatus = Define({
    .id = "verbs.protection-status",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A request with a local key that does not allow it ends with a local protection error.",
    .basis = Basis::kInferred,
    .evidence = "Linux hw/mthca/mthca_cq.c has the status. sw/rxe/rxe_req.c uses it for bounds.",
});

inline Rule kCqOverrun = Define({
    .id = "verbs.cq-overrun",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A CQ that overruns raises a CQ error, and a QP that then uses it gets an asynchronous "
            "error.",
    .iba_ids = "C11-37 C11-39",
    .basis = Basis::kQuoted,
    .evidence = "The linux-rdma list, archive commits 5c5d8718cce7 and a757929a47cc.",
});

inline Rule kCqResize = Define({
    .id = "verbs.cq-resize",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "Resizing a CQ keeps its completions, in order, and is refused if they would not fit.",
    .basis = Basis::kTwoSources,
    .evidence = "rdma-core ibv_resize_cq(3); Linux sw/rdmavt/cq.c, rvt_resize_cq.",
});

inline Rule kSrqLastWqe = Define({
    .id = "verbs.srq-last-wqe",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A QP in Error that uses an SRQ raises Last WQE Reached.",
    .iba_ids = "o11-5.2.5",
    .basis = Basis::kQuoted,
    .evidence = "The linux-rdma list, archive commit d1e0ad8e30a4.",
});

inline Rule kSrqQpTakesNoReceives = Define({
    .id = "verbs.srq-qp-takes-no-receives",
    .role = Role::kVerbs,
    .level = Level::kPractice,
    .text =
        "A receive that is posted to a QP with an SRQ is refused, since it would never be used.",
    .basis = Basis::kInferred,
    .evidence = "Linux sw/rxe/rxe_verbs.c refuses it. rdma-core ibv_post_recv(3) only forbids it.",
});

inline Rule kSrqLimit = Define({
    .id = "verbs.srq-limit",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "An armed SRQ raises one event when fewer receives than its limit are left.",
    .basis = Basis::kTwoSources,
    .evidence = "rdma-core ibv_modify_srq(3); Linux sw/rdmavt/qp.c.",
});

inline Rule kAttachedQpStays = Define({
    .id = "verbs.attached-qp-stays",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A QP that is attached to a multicast group cannot be destroyed.",
    .iba_ids = "o10-2.2.3",
    .basis = Basis::kQuoted,
    .evidence = "Linux sw/rxe/rxe_qp.c.",
});

inline Rule kMulticastAttach = Define({
    .id = "verbs.multicast-attach",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A UD QP gets one copy of each packet of the groups that it is attached to, and none "
            "of any other.",
    .basis = Basis::kTwoSources,
    .evidence = "rdma-core ibv_attach_mcast(3); Linux sw/rdmavt/mcast.c, rvt_mcast_add.",
});

inline Rule kFirstGidIsFixed = Define({
    .id = "verbs.first-gid-is-fixed",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "Entry 0 of a port's GID table has the port's GUID, and cannot be changed.",
    .iba_ids = "C10-2",
    .basis = Basis::kQuoted,
    .evidence = "The linux-rdma list, archive commit 9caf2d07937f.",
});

inline Rule kPortEvents = Define({
    .id = "verbs.port-events",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "The consumer is told when a port goes down or becomes active, gets a new LID or new "
            "P_Keys, or is asked to register again.",
    .basis = Basis::kTwoSources,
    .evidence = "rdma-core ibv_get_async_event(3); Linux hw/mthca/mthca_mad.c and mthca_eq.c.",
});

inline Rule kModestRequests = Define({
    .id = "verbs.modest-requests",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A device grants a PD, a small CQ, a small region, small QPs and, if it has them, a "
            "small SRQ. A message passes between its QPs.",
    .basis = Basis::kTwoSources,
    .evidence = "rdma-core libibverbs/examples/rc_pingpong.c and ud_pingpong.c ask this of any "
                "device; Linux sw/rxe/rxe_verbs.c and sw/rdmavt grant it.",
});

inline Rule kLimitsAreTrue = Define({
    .id = "verbs.limits-are-true",
    .role = Role::kVerbs,
    .level = Level::kShould,
    .text = "A queue, a list or a depth as large as the device's stated limit is granted, and"
            " a larger one is refused.",
    .basis = Basis::kTwoSources,
    .evidence = "Linux sw/rxe/rxe_qp.c, rxe_cq.c and rxe_srq.c; sw/rdmavt/qp.c, cq.c and srq.c. "
                "rdma-core ibv_query_device(3) warns that a limit may be out of reach.",
});

inline Rule kAttachIsChecked = Define({
    .id = "verbs.attach-is-checked",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A QP can be attached only to a multicast GID, with a multicast LID.",
    .basis = Basis::kInferred,
    .evidence = "Linux core/verbs.c, ib_attach_mcast.",
});

inline Rule kDatagramSource = Define({
    .id = "verbs.datagram-source",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "The completion of a datagram tells its source QP and LID, its SL, and whether "
            "the first 40 bytes of its buffer hold its GRH.",
    .basis = Basis::kTwoSources,
    .evidence = "rdma-core ibv_poll_cq(3) and ibv_post_recv(3); Linux hw/mthca/mthca_cq.c, "
                "mthca_poll_one.",
});

inline Rule kPortQuery = Define({
    .id = "verbs.port-query",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "Query Port gives the port's present state and addresses, and the sizes of its "
            "tables.",
    .basis = Basis::kTwoSources,
    .evidence = "rdma-core ibv_query_port(3); Linux hw/mthca/mthca_provider.c, mthca_query_port.",
});

inline Rule kAddressIsChecked = Define({
    .id = "verbs.address-is-checked",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "An address with a port or a GID index that the device lacks is refused.",
    .basis = Basis::kInferred,
    .evidence = "Linux core/verbs.c, rdma_check_ah_attr and rdma_fill_sgid_attr.",
});

}  // namespace ibconform::req
