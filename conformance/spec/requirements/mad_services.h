// What a MAD layer does for its agents.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kMadIsWhole = Define({
    .id = "mad.whole",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "A MAD is exactly 256 bytes of transport payload, and reaches the wire as its agent "
            "gave it.",
    .section = "13.4.3",
    .iba_ids = "C13-3",
    .basis = Basis::kQuoted,
    .evidence = "The linux-rdma list quotes the statement (archive commit 7362dd5c9013).",
});

inline Rule kMadAddressing = Define({
    .id = "mad.addressing",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "A MAD leaves from QP0 on VL15, or from QP1 with the well-known Q_Key, with the LID,"
            " SL, P_Key and GRH that its agent chose. An agent learns the same of each MAD that "
            "it gets.",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/core/user_mad.c; WinOFED core/al/al_mad.c.",
});

inline Rule kRequestsFindTheirAgent = Define({
    .id = "mad.request-dispatch",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "A request goes to the one agent that registered for its class, class version, "
            "method and, in a vendor class, OUI.",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/core/mad.c; WinOFED core/al/al_mad.c.",
});

inline Rule kUnclaimedIsRefused = Define({
    .id = "mad.unclaimed-refused",
    .role = Role::kMadLayer,
    .level = Level::kShould,
    .text = "A Get or Set that no agent takes is answered with status 0x000C. Nothing else that "
            "is unclaimed gets an answer.",
    .basis = Basis::kInferred,
    .evidence = "Linux drivers/infiniband/core/mad.c.",
});

inline Rule kMalformedIsDropped = Define({
    .id = "mad.malformed-dropped",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "A MAD with another base version, or on the wrong QP for its class, reaches no "
            "agent.",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/core/mad.c; opa-fm IbAccess/Common/Ibt/Sma/smacallb.c.",
});

inline Rule kMadReservedIgnored = Define({
    .id = "mad.reserved-ignored",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "Reserved bits in the headers of a MAD make no difference to its receiver.",
    .section = "13.4.3",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/core/mad.c and WinOFED core/al/al_mad.c read none of "
                "them.",
});

inline Rule kTidsAreUnique = Define({
    .id = "mad.tids-unique",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "The requests that a port has outstanding in one class have different TIDs, "
            "whichever agents send them.",
    .iba_ids = "C13-18.1.1",
    .basis = Basis::kQuoted,
    .evidence = "The linux-rdma list quotes the statement (2018).",
});

inline Rule kResponsesAreMatched = Define({
    .id = "mad.response-matching",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "A response goes to the agent whose outstanding request has its TID and class, once."
            " Any other is dropped.",
    .iba_ids = "C13-19.1.1",
    .basis = Basis::kTwoSources,
    .evidence = "python-rdma rdma/madtransactor.py; Linux drivers/infiniband/core/mad.c.",
});

inline Rule kRequestsAreRetried = Define({
    .id = "mad.retries",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "An unanswered request is sent again unchanged, as often as its agent asked and no "
            "sooner than its timeout. Then the agent is told, once.",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/core/mad.c; WinOFED core/al/al_mad.c.",
});

inline Rule kDefaultResponseTime = Define({
    .id = "mad.default-response-time",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "Until ClassPortInfo gives one, the response time value is 20, about 4.3 s.",
    .iba_ids = "C13-13 C13-13.1.1",
    .basis = Basis::kQuoted,
    .evidence = "OpenSolaris ibmf_saa_impl.c; python-rdma rdma/path.py.",
    .untested = "Each agent gives the MAD layer its own timeout, so no default shows on the "
                "wire.",
});

}  // namespace ibconform::req
