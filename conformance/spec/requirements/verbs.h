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
    .sources = {Quotes(kWinOfed, "core/al/al_mad.c", 321, "states C10-15"),
                Does(kQib, "drivers/infiniband/hw/qib/qib_ud.c", 383, "sends the QP's Q_Key then")},
});

inline Rule kAhInSamePd = Define({
    .id = "verbs.ah-in-same-pd",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A UD send whose address handle is in another PD completes with a local QP operation "
            "error.",
    .iba_ids = "C10-10",
    .sources = {Quotes(
        kRdmaUnitTest, "unit/pd_test.cc", 593,
        "gives that status as the one of C10-10, and notes that some adapters report success")},
});

inline Rule kOversizedDatagram = Define({
    .id = "verbs.oversized-datagram",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A UD send that is longer than the port's MTU delivers nothing.",
    .iba_ids = "C10-93.1.1",
    .sources = {Quotes(kRxe, "drivers/infiniband/sw/rxe/rxe_req.c", 748, "quotes C10-93.1.1")},
});

inline Rule kRegionProtects = Define({
    .id = "verbs.region-protects",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A region opens its own bytes, with its own rights, to the QPs of its own PD, while it "
            "is registered. A peer's access to anything else ends with a remote access error.",
    .iba_ids = "C10-56 C10-57",
    .sources = {Demands(kRdmaUnitTest, "unit/buffer_test.cc", 196, "tests a read past the end"),
                Demands(kRdmaUnitTest, "unit/pd_test.cc", 375, "tests a region of another PD"),
                Demands(kRdmaUnitTest, "unit/access_test.cc", 297, "tests a right that is missing"),
                Does(kRxePatches.At("18df77763ca3"), "m", 315,
                     "checks the PD and the rights, beside C10-56 and C10-57"),
                Does(kQib, "drivers/infiniband/sw/rdmavt/mr.c", 826, "makes the same checks")},
});

inline Rule kRegionRights = Define({
    .id = "verbs.region-rights",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A region with remote write or atomic rights needs local write too.",
    .sources = {Demands(kRdmaCore, "libibverbs/man/ibv_reg_mr.3", 87,
                        "says that local write must be set too"),
                Demands(kRdmaUnitTest, "unit/mr_test.cc", 89, "tests that the region is refused")},
});

inline Rule kInUse = Define({
    .id = "verbs.in-use",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A PD, CQ or SRQ cannot be destroyed while a QP or a region uses it.",
    .iba_ids = "C11-17",
    .sources = {Demands(kRxe, "drivers/infiniband/sw/rxe/rxe_verbs.c", 782,
                        "quotes C11-17 for a CQ"),
                Demands(kRdmaCore, "libibverbs/man/ibv_create_srq.3", 61, "promises it of an SRQ"),
                Demands(kRdmaUnitTest, "unit/pd_test.cc", 105, "tests it of a PD with a region"),
                Demands(kRdmaUnitTest, "unit/pd_test.cc", 128, "tests it of a PD with a QP")},
});

inline Rule kCqArming = Define({
    .id = "verbs.cq-arming",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "An armed CQ notifies once, of the next completion or of the next that is solicited. "
            "Arming for solicited ones does not weaken an arming for any.",
    .iba_ids = "C11-31 C11-32",
    .sources = {Demands(kRdmaCore, "libibverbs/man/ibv_req_notify_cq.3.md", 44,
                        "promises one event for each arming"),
                Demands(kRdmaUnitTest, "unit/comp_channel_test.cc", 434,
                        "tests that an arming is not weakened"),
                Does(kQib, "drivers/infiniband/sw/rdmavt/cq.c", 310,
                     "does not weaken it, and cites C11-31 and C11-32")},
});

inline Rule kAhHoldsPd = Define({
    .id = "verbs.ah-holds-pd",
    .role = Role::kVerbs,
    .level = Level::kShould,
    .text = "A PD cannot be destroyed while it has an address handle.",
    .sources = {Demands(kRdmaUnitTest, "unit/pd_test.cc", 91, "tests that the PD is busy"),
                Does(kLinux, "drivers/infiniband/core/verbs.c", 544,
                     "counts the address handles of a PD")},
    .evidence = "ibv_alloc_pd(3) says only that it may fail.",
});

inline Rule kProtectionStatus = Define({
    .id = "verbs.protection-status",
    .role = Role::kVerbs,
    .level = Level::kShould,
    .text = "A request with a local key that does not allow it ends with a local protection error.",
    .sources = {Demands(kRdmaUnitTest, "unit/rc_test.cc", 958,
                        "tests for that status after a wrong key"),
                Does(kLinux, "drivers/infiniband/hw/mthca/mthca_cq.c", 403,
                     "passes that status on")},
    .evidence = "No source says that another status is wrong, and Soft-RoCE has one for a key of "
                "another PD.",
});

inline Rule kCqOverrun = Define({
    .id = "verbs.cq-overrun",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A CQ that overruns raises a CQ error, and a QP that then uses it gets an asynchronous "
            "error.",
    .iba_ids = "C11-37 C11-39",
    .sources = {Quotes(kRdmaList.At("5c5d8718cce7"), "m", 64, "quotes C11-37"),
                Does(kRdmaList.At("a757929a47cc"), "m", 176, "names C11-39 for the QP's event")},
});

inline Rule kCqResize = Define({
    .id = "verbs.cq-resize",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "Resizing a CQ keeps its completions, in order, and is refused if they would not fit.",
    .sources = {Demands(kRdmaCore, "libibverbs/man/ibv_resize_cq.3.md", 26,
                        "says that the size must hold the entries that are there"),
                Demands(kRdmaCore, "tests/test_cq.py", 95, "tests that a smaller one is refused"),
                Does(kQib, "drivers/infiniband/sw/rdmavt/cq.c", 401,
                     "refuses it, and otherwise copies the entries"),
                Does(kIllumos, "usr/src/uts/common/io/ib/adapters/tavor/tavor_cq.c", 752,
                     "refuses it too")},
});

inline Rule kSrqLastWqe = Define({
    .id = "verbs.srq-last-wqe",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A QP in Error that uses an SRQ raises Last WQE Reached, and leaves the SRQ's receives "
            "where they are.",
    .iba_ids = "o11-5.2.5",
    .sources = {Quotes(kRdmaList.At("d1e0ad8e30a4"), "m", 74, "quotes o11-5.2.5"),
                Demands(kRdmaUnitTest, "unit/srq_test.cc", 388,
                        "tests that the SRQ's receives are not flushed")},
});

inline Rule kSrqIsShared = Define({
    .id = "verbs.srq-is-shared",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A message for a QP with an SRQ takes one of the SRQ's receives, which completes on "
            "that QP.",
    .sources = {Demands(kRdmaUnitTest, "unit/srq_test.cc", 319, "tests a message through an SRQ"),
                Demands(kRdmaCore, "libibverbs/examples/srq_pingpong.c", 435,
                        "serves many QPs from one SRQ")},
});

inline Rule kSrqKeepsOrder = Define({
    .id = "verbs.srq-keeps-order",
    .role = Role::kVerbs,
    .level = Level::kPractice,
    .text = "The receive that a message takes from an SRQ is the oldest.",
    .sources = {Does(kRxe, "drivers/infiniband/sw/rxe/rxe_resp.c", 296,
                     "takes the head of the queue")},
});

inline Rule kSrqQpTakesNoReceives = Define({
    .id = "verbs.srq-qp-takes-no-receives",
    .role = Role::kVerbs,
    .level = Level::kPractice,
    .text =
        "A receive that is posted to a QP with an SRQ is refused, since it would never be used.",
    .sources = {Demands(kRdmaUnitTest, "unit/srq_test.cc", 186, "tests that it is refused"),
                Does(kRxe, "drivers/infiniband/sw/rxe/rxe_verbs.c", 724, "refuses it")},
    .evidence = "ibv_post_recv(3) only forbids it.",
});

inline Rule kSrqLimit = Define({
    .id = "verbs.srq-limit",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "An armed SRQ raises one event when fewer receives than its limit are left.",
    .sources = {Demands(kRdmaCore, "libibverbs/man/ibv_modify_srq.3", 54, "promises the event"),
                Demands(kRdmaUnitTest, "unit/srq_test.cc", 422,
                        "tests that it comes just below the limit"),
                Does(kQib, "drivers/infiniband/sw/rdmavt/qp.c", 2433, "raises it")},
});

inline Rule kAttachedQpStays = Define({
    .id = "verbs.attached-qp-stays",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A QP that is attached to a multicast group cannot be destroyed.",
    .iba_ids = "o10-2.2.3",
    .sources = {Quotes(kRxe, "drivers/infiniband/sw/rxe/rxe_qp.c", 773, "states o10-2.2.3")},
});

inline Rule kMulticastAttach = Define({
    .id = "verbs.multicast-attach",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A UD QP, and no other, can be attached to groups. It gets one copy of each packet of "
            "those, and none of any other.",
    .sources = {Demands(kRdmaCore, "libibverbs/man/ibv_attach_mcast.3.md", 41,
                        "allows only UD, and promises one copy however often a QP is attached"),
                Does(kQib, "drivers/infiniband/sw/rdmavt/mcast.c", 184, "attaches a QP only once"),
                Does(kIllumos, "usr/src/uts/common/io/ib/adapters/tavor/tavor_misc.c", 1224,
                     "does so too")},
});

inline Rule kFirstGidIsFixed = Define({
    .id = "verbs.first-gid-is-fixed",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "Entry 0 of a port's GID table has the port's GUID, and cannot be changed.",
    .iba_ids = "C10-2",
    .sources = {Quotes(kRdmaList.At("9caf2d07937f"), "m", 210, "quotes C10-2")},
});

inline Rule kPortEvents = Define({
    .id = "verbs.port-events",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "The consumer is told when a port goes down or becomes active, gets a new LID or new "
            "P_Keys, or is asked to register again.",
    .sources = {Demands(kRdmaCore, "libibverbs/man/ibv_get_async_event.3", 79,
                        "promises these events"),
                Demands(kLinux, "drivers/infiniband/ulp/ipoib/ipoib_verbs.c", 282,
                        "relies on each of them"),
                Does(kQib, "drivers/infiniband/hw/qib/qib_mad.c", 704, "tells of a new LID")},
});

inline Rule kPortEventsOnce = Define({
    .id = "verbs.port-events-once",
    .role = Role::kVerbs,
    .level = Level::kPractice,
    .text = "Each change of a port is told once, and a LID that stays the same is not told.",
    .sources = {Does(kLinux, "drivers/infiniband/hw/mthca/mthca_mad.c", 135,
                     "tells of a LID only if it is new")},
});

inline Rule kModestRequests = Define({
    .id = "verbs.modest-requests",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A device grants a PD, a small CQ, a small region, an address handle, small RC and UD "
            "QPs and, if it has them, a small SRQ. It takes requests within its limits, and a "
            "message passes whole between two QPs.",
    .sources = {Demands(kRdmaCore, "libibverbs/examples/srq_pingpong.c", 408,
                        "asks for these on any device"),
                Demands(kRdmaUnitTest, "unit/rc_test.cc", 117, "tests a message on RC"),
                Demands(kRdmaUnitTest, "unit/ud_test.cc", 155, "tests one on UD")},
});

inline Rule kOptionalVerbs = Define({
    .id = "verbs.usual-features",
    .role = Role::kVerbs,
    .level = Level::kShould,
    .text = "A device has UC QPs, can resize a CQ, and takes a few bytes of inline data.",
    .sources = {Does(kRdmaCore, "tests/test_cq.py", 107,
                     "tests resizing, but skips a device that lacks it"),
                Does(kRdmaCore, "libibverbs/examples/uc_pingpong.c", 368, "uses UC")},
});

inline Rule kLimitsAreTrue = Define({
    .id = "verbs.limits-are-true",
    .role = Role::kVerbs,
    .level = Level::kShould,
    .text = "A queue, a list or a depth as large as the device's stated limit is granted, and"
            " a larger one is refused.",
    .sources = {Demands(kRdmaUnitTest, "unit/qp_test.cc", 220,
                        "tests the limit of a queue's depth"),
                Does(kRxe, "drivers/infiniband/sw/rxe/rxe_qp.c", 21,
                     "refuses a queue above its limit"),
                Does(kQib, "drivers/infiniband/sw/rdmavt/qp.c", 1049, "does so too")},
    .evidence = "ibv_query_device(3) warns that a limit may be out of reach.",
});

inline Rule kAttachIsChecked = Define({
    .id = "verbs.attach-is-checked",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A QP can be attached only to a multicast GID, with a multicast LID, and detached only "
            "from a group that it is in.",
    .sources = {Does(kLinux, "drivers/infiniband/core/verbs.c", 2378, "refuses another GID or LID"),
                Does(kQib, "drivers/infiniband/sw/rdmavt/mcast.c", 342,
                     "detaches only a QP that it finds in the group")},
});

inline Rule kDatagramSource = Define({
    .id = "verbs.datagram-source",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "The completion of a datagram tells its source QP and LID, its SL, and whether "
            "the first 40 bytes of its buffer hold its GRH.",
    .sources = {Demands(kRdmaCore, "libibverbs/man/ibv_poll_cq.3", 41,
                        "promises the source QP, the LID, the SL and the flag"),
                Demands(kRdmaCore, "libibverbs/man/ibv_post_recv.3", 64,
                        "promises the GRH in the first 40 bytes"),
                Demands(kLinux, "drivers/infiniband/core/verbs.c", 849,
                        "makes the address of an answer from them")},
});

inline Rule kPortQuery = Define({
    .id = "verbs.port-query",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "Query Port gives the port's present state and addresses, and the sizes of its tables. "
            "Query Device gives the node's GUID.",
    .sources = {Demands(kRdmaCore, "libibverbs/man/ibv_query_port.3", 29,
                        "promises these of a port"),
                Demands(kRdmaCore, "libibverbs/man/ibv_query_device.3", 26,
                        "promises the node's GUID"),
                Does(kLinux, "drivers/infiniband/hw/mthca/mthca_provider.c", 121,
                     "reads them from PortInfo")},
});

inline Rule kAddressIsChecked = Define({
    .id = "verbs.address-is-checked",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "An address with a port or a GID index that the device lacks is refused.",
    .sources = {Does(kLinux, "drivers/infiniband/core/verbs.c", 417,
                     "refuses a port that the device lacks"),
                Does(kLinux, "drivers/infiniband/core/verbs.c", 463,
                     "fails on a GID index that it lacks")},
});

}  // namespace ibconform::req
