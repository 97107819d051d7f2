// The reliable multi-packet protocol.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kRmppSegments = Define({
    .id = "rmpp.segments",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "Segments count from 1 and repeat the message's headers. The first has the First "
            "flag and the whole PayloadLength, and the last has the Last flag and its own.",
    .section = "13.6.2.3",
    .iba_ids = "C15-0.1.18",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/core/mad_rmpp.c; opa-fm "
                "IbAccess/Common/Ibt/Gsa/gsasar2.c.",
});

inline Rule kRmppWindow = Define({
    .id = "rmpp.window",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "A sender starts with a window of one segment, and never sends past the receiver's "
            "NewWindowLast.",
    .section = "13.6.2.3",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/core/mad_rmpp.c; opa-fm "
                "IbAccess/Common/Ibt/Gsa/gsasar2.c.",
});

inline Rule kRmppRecovers = Define({
    .id = "rmpp.recovers",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "A transfer survives lost, repeated and reordered segments and ACKs, and delivers "
            "its message once, whole and with its exact length.",
    .section = "13.6",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/core/mad_rmpp.c; opa-fm "
                "IbAccess/Common/Ibt/Gsa/gsasar2.c.",
});

inline Rule kRmppAcks = Define({
    .id = "rmpp.acks",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "A receiver acknowledges the end of each window and the last segment, also when it "
            "comes again. An ACK names the last segment received in order, and a window that "
            "does not shrink.",
    .section = "13.6.2.3",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/core/mad_rmpp.c; opa-fm "
                "IbAccess/Common/Ibt/Gsa/gsasar2.c.",
});

inline Rule kRmppEnds = Define({
    .id = "rmpp.stop-and-abort",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "A sender sends no more after a STOP or an ABORT, and gives up on a silent receiver.",
    .section = "13.6.2.3",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/core/mad_rmpp.c; opa-fm "
                "IbAccess/Common/Ibt/Gsa/gsasar2.c.",
});

inline Rule kRmppAborts = Define({
    .id = "rmpp.aborts-on-errors",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "A packet with a wrong version, type, status, segment number or window is answered "
            "with an ABORT that names the fault, and delivers nothing.",
    .section = "13.6.2.3",
    .iba_ids = "C13-21.1.4",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/core/mad_rmpp.c; OpenSolaris ibmf_rmpp.c. opa-fm "
                "IbAccess/Common/Ibt/Gsa/gsasar2.c cites the statement on the version, and has "
                "some of the other checks.",
});

inline Rule kRmppEndIsTold = Define({
    .id = "rmpp.end-is-told",
    .role = Role::kMadLayer,
    .level = Level::kShould,
    .text = "An agent that awaits a response is told when its request ends in a STOP or an ABORT.",
    .basis = Basis::kInferred,
    .evidence = "Linux drivers/infiniband/core/mad_rmpp.c tells the kernel's agents, though "
                "user_mad.c does not pass it on.",
});

inline Rule kRmppLengths = Define({
    .id = "rmpp.lengths-checked",
    .role = Role::kMadLayer,
    .level = Level::kShould,
    .text = "A transfer whose PayloadLength contradicts its segments is not delivered.",
    .section = "13.6.2.3",
    .basis = Basis::kInferred,
    .evidence = "opa-fm IbAccess/Common/Ibt/Gsa/gsasar2.c aborts with the inconsistent-length "
                "status.",
});

inline Rule kRmppInactive = Define({
    .id = "rmpp.inactive-ignored",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "When the Active flag is clear, the other RMPP fields are ignored.",
    .section = "13.6.2.1",
    .iba_ids = "C13-21.1.3",
    .basis = Basis::kQuoted,
    .evidence = "opa-fm IbAccess/Common/Ibt/Gsa/gsasar2.c.",
});

inline Rule kRmppTurnsRound = Define({
    .id = "rmpp.double-sided",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "When a segmented request is through, its sender acknowledges segment 0 to turn the "
            "transfer round, and can take a segmented response.",
    .section = "13.6",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/core/mad_rmpp.c; OpenSolaris ibmf_rmpp.c.",
});

inline Rule kRmppGivesUp = Define({
    .id = "rmpp.stalled-transfer-ends",
    .role = Role::kMadLayer,
    .level = Level::kShould,
    .text = "A receiver aborts a transfer that stands still, and so frees what it holds.",
    .section = "13.6",
    .basis = Basis::kInferred,
    .evidence = "Linux drivers/infiniband/core/mad_rmpp.c.",
});

inline Rule kRmppAbortEndsReceiving = Define({
    .id = "rmpp.abort-ends-receiving",
    .role = Role::kMadLayer,
    .level = Level::kShould,
    .text = "A transfer that its sender has aborted is not delivered.",
    .basis = Basis::kInferred,
    .evidence = "opa-fm IbAccess/Common/Ibt/Gsa/gsasar2.c ends the transfer, and cites the "
                "receiver's state diagram.",
});

}  // namespace ibconform::req
