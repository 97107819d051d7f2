// The reliable multi-packet protocol.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kRmppSegments = Define({
    .id = "rmpp.segments",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "Segments count from 1 and repeat the message's headers. The first has the First flag "
            "and the whole PayloadLength or zero, and the last has the Last flag and its own.",
    .section = "13.6.2.3",
    .sources = {Demands(kOpenSolaris, "usr/src/uts/common/io/ib/mgt/ibmf/ibmf_rmpp.c", 544,
                        "aborts unless the First flag goes with segment 1"),
                Demands(kOpenSolaris, "usr/src/uts/common/io/ib/mgt/ibmf/ibmf_rmpp.c", 776,
                        "aborts if the Last flag and the PayloadLength disagree"),
                Demands(kLinux, "drivers/infiniband/core/mad_rmpp.c", 447,
                        "takes the message's length from the last segment"),
                Does(kPythonRdma, "codegen/iba_13_6.xml", 34,
                     "lays out a segment, under section 13.6.2.3")},
    .evidence = "In the segments between, Linux has a PayloadLength of zero and OpenSolaris that "
                "of the segment.",
});

inline Rule kRmppWindow = Define({
    .id = "rmpp.window",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "A sender starts with a window of one segment, and never sends past the receiver's "
            "NewWindowLast.",
    .section = "13.6.2.3",
    .sources = {Demands(kLinux, "drivers/infiniband/core/mad_rmpp.c", 489,
                        "drops a segment past its window"),
                Does(kLinux, "drivers/infiniband/core/mad_rmpp.c", 930,
                     "stops at the end of the window"),
                Does(kOpenSolaris, "usr/src/uts/common/io/ib/mgt/ibmf/ibmf_rmpp.c", 1704,
                     "sends one window at a time"),
                Does(kPythonRdma, "codegen/iba_13_6.xml", 44,
                     "lays out an ACK, under section 13.6.2.3")},
});

inline Rule kRmppRecovers = Define({
    .id = "rmpp.recovers",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "A transfer survives lost, repeated and reordered segments and ACKs, and delivers "
            "its message once, whole and with its exact length.",
    .sources =
        {Demands(
             kLinux, "drivers/infiniband/core/mad_rmpp.c", 512,
             "acknowledges only a whole window, and so relies on the sender's timer after a loss"),
         Demands(kOpenSolaris, "usr/src/uts/common/io/ib/mgt/ibmf/ibmf_rmpp.c", 491,
                 "drops a segment out of order, and so relies on the sender to repeat it"),
         Does(kLinux, "drivers/infiniband/core/mad_rmpp.c", 955, "goes back to the last ACK")},
});

inline Rule kRmppRenewsRetries = Define({
    .id = "rmpp.progress-renews-retries",
    .role = Role::kMadLayer,
    .level = Level::kPractice,
    .text = "Each step forward gives a sender all of its retries again.",
    .sources = {Does(kLinux, "drivers/infiniband/core/mad_rmpp.c", 706,
                     "renews them with each new ACK")},
    .evidence = "OpenSolaris counts them for the whole transfer.",
});

inline Rule kRmppAcks = Define({
    .id = "rmpp.acks",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "A receiver acknowledges the end of each window and the last segment, also when it "
            "comes again. An ACK names the last segment received in order, and a window that "
            "does not shrink.",
    .section = "13.6.2.3",
    .sources = {Demands(kLinux, "drivers/infiniband/core/mad_rmpp.c", 930,
                        "waits for an ACK at the end of each window and of the message"),
                Demands(kOpenSolaris, "usr/src/uts/common/io/ib/mgt/ibmf/ibmf_rmpp.c", 254,
                        "aborts if the window shrinks"),
                Does(kOpenSolaris, "usr/src/uts/common/io/ib/mgt/ibmf/ibmf_rmpp.c", 1228,
                     "acknowledges the last segment when it comes again"),
                Does(kPythonRdma, "codegen/iba_13_6.xml", 44,
                     "lays out an ACK, under section 13.6.2.3")},
});

inline Rule kRmppEnds = Define({
    .id = "rmpp.stop-and-abort",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "A sender sends no more after a STOP or an ABORT, and gives up on a silent receiver.",
    .section = "13.6.2.3",
    .sources = {Demands(kIbAccess, "IbAccess/Common/Ibt/Gsa/gsasar2.c", 1538,
                        "relies on a STOP to end a transfer that it has no room for"),
                Demands(kRdmaCore, "libibumad/man/umad_send.3", 39,
                        "promises to give up when the retries are spent"),
                Does(kLinux, "drivers/infiniband/core/mad_rmpp.c", 789, "ends a send at a STOP"),
                Does(kLinux, "drivers/infiniband/core/mad_rmpp.c", 804, "ends it at an ABORT"),
                Does(kPythonRdma, "codegen/iba_13_6.xml", 54,
                     "lays out an ABORT or STOP, under section 13.6.2.3")},
});

inline Rule kRmppAborts = Define({
    .id = "rmpp.aborts-on-errors",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "A packet with a wrong version, type, status, segment number or window is answered "
            "with an ABORT that names the fault, and delivers nothing.",
    .iba_ids = "C13-21.1.4",
    .sources = {Demands(kIbAccess, "IbAccess/Common/Ibt/Gsa/gsasar2.c", 756,
                        "aborts on another version, by C13-21.1.4"),
                Demands(kOpenSolaris, "usr/src/uts/common/io/ib/mgt/ibmf/ibmf_rmpp.c", 1569,
                        "makes all of these aborts, and leaves out a further one as not required "
                        "by the specification"),
                Does(kLinux, "drivers/infiniband/core/mad_rmpp.c", 817,
                     "aborts on another version or type"),
                Does(kLinux, "drivers/infiniband/core/mad_rmpp.c", 660,
                     "aborts on an ACK with a wrong status, window or segment")},
    .evidence = "opa-fm can be set to let an ACK with a status pass.",
});

inline Rule kRmppEndIsTold = Define({
    .id = "rmpp.end-is-told",
    .role = Role::kMadLayer,
    .level = Level::kShould,
    .text = "An agent that awaits a response is told when its request ends in a STOP or an ABORT.",
    .sources = {Does(kLinux, "drivers/infiniband/core/mad_rmpp.c", 620,
                     "tells an agent in the kernel")},
    .evidence = "Linux's user_mad.c passes on only timeouts.",
});

inline Rule kRmppLengths = Define({
    .id = "rmpp.lengths-checked",
    .role = Role::kMadLayer,
    .level = Level::kShould,
    .text = "A transfer whose PayloadLength contradicts its segments is not delivered.",
    .sources = {Does(kIbAccess, "IbAccess/Common/Ibt/Gsa/gsasar2.c", 1169,
                     "aborts on a last segment with an impossible length"),
                Does(kOpenSolaris, "usr/src/uts/common/io/ib/mgt/ibmf/ibmf_rmpp.c", 776,
                     "aborts when the segments pass the PayloadLength")},
});

inline Rule kRmppInactive = Define({
    .id = "rmpp.inactive-ignored",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "When the Active flag is clear, the other RMPP fields are ignored.",
    .section = "13.6.2.1",
    .iba_ids = "C13-21.1.3",
    .sources = {Quotes(kIbAccess, "IbAccess/Common/Ibt/Gsa/gsasar2.c", 690, "states C13-21.1.3"),
                Does(kPythonRdma, "codegen/iba_13_6.xml", 8,
                     "lays out the header, under section 13.6.2.1")},
});

inline Rule kRmppTurnsRound = Define({
    .id = "rmpp.double-sided",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "When a segmented request is through, its sender acknowledges segment 0 to turn the "
            "transfer round, and can take a segmented response.",
    .sources = {Demands(kOpenSolaris, "usr/src/uts/common/io/ib/mgt/ibmf/ibmf_rmpp.c", 1252,
                        "waits for that ACK before it lets the response go"),
                Does(kLinux, "drivers/infiniband/core/mad_rmpp.c", 194,
                     "sends an ACK of segment 0")},
});

inline Rule kRmppGivesUp = Define({
    .id = "rmpp.stalled-transfer-ends",
    .role = Role::kMadLayer,
    .level = Level::kShould,
    .text = "A receiver aborts a transfer that stands still, and so frees what it holds.",
    .sources = {Does(kLinux, "drivers/infiniband/core/mad_rmpp.c", 261,
                     "aborts it as taking too long"),
                Does(kIbAccess, "IbAccess/Common/Ibt/Gsa/gsasar2.c", 1828, "does so too")},
});

inline Rule kRmppAbortEndsReceiving = Define({
    .id = "rmpp.abort-ends-receiving",
    .role = Role::kMadLayer,
    .level = Level::kShould,
    .text = "A transfer that its sender has aborted is not delivered.",
    .sources = {Does(kOpenSolaris, "usr/src/uts/common/io/ib/mgt/ibmf/ibmf_rmpp.c", 1151,
                     "ends the transfer at a STOP or an ABORT"),
                Does(kIbAccess, "IbAccess/Common/Ibt/Gsa/gsasar2.c", 1474, "does so too")},
});

}  // namespace ibconform::req
