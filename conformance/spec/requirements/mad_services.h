// What a MAD layer does for its agents.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kMadIsWhole = Define({
    .id = "mad.whole",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "A MAD is exactly 256 bytes of transport payload.",
    .section = "13.4.3",
    .iba_ids = "C13-3",
    .sources = {Quotes(kRdmaList.At("7362dd5c9013"), "m", 132, "quotes C13-3"),
                Does(kPythonRdma, "codegen/iba_13_4.xml", 8,
                     "lays out its header, under section 13.4.3")},
});

inline Rule kMadIsUnchanged = Define({
    .id = "mad.carried-unchanged",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "A MAD reaches the wire as its agent gave it, but for the TID of a request.",
    .sources = {Demands(kIpxe, "src/net/infiniband/ib_mi.c", 87,
                        "matches a response by all of its TID"),
                Demands(kRdmaCore, "libibumad/man/umad_send.3", 15,
                        "promises to send the agent's buffer"),
                Does(kLinux, "drivers/infiniband/core/user_mad.c", 634,
                     "changes only the upper half of a request's TID")},
});

inline Rule kMadOddSizes = Define({
    .id = "mad.odd-sizes",
    .role = Role::kMadLayer,
    .level = Level::kShould,
    .text = "What an agent's data leaves of a MAD is filled with zeros. A MAD that is too long is "
            "refused, and not cut.",
    .sources = {Does(kLinux, "drivers/infiniband/core/mad.c", 867, "starts each MAD as zeros"),
                Does(kLinux, "drivers/infiniband/core/mad.c", 860, "refuses one that is too long")},
});

inline Rule kMadAddressing = Define({
    .id = "mad.addressing",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "A MAD leaves from QP0 on VL15, or from QP1 with the well-known Q_Key, with the LID, "
            "SL, P_Key and GRH that its agent chose, which may be those of its own port. An agent "
            "learns the same of each MAD that it gets.",
    .sources = {Demands(kOpenSolaris, "usr/src/uts/common/sys/ib/mgt/ibmf/ibmf_msg.h", 42,
                        "promises to use an agent's address, and to give it that of each MAD, also "
                        "on one port"),
                Demands(kQib, "drivers/infiniband/hw/qib/qib_ud.c", 483,
                        "drops a MAD with another Q_Key, or on the wrong VL for its QP"),
                Does(kLinux, "drivers/infiniband/core/user_mad.c", 559,
                     "sends to the address that the agent gives")},
});

inline Rule kRequestsFindTheirAgent = Define({
    .id = "mad.request-dispatch",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "A request goes to the one agent that registered for its class, class version, "
            "method and, in a vendor class, OUI.",
    .sources = {Demands(kRdmaCore, "libibumad/man/umad_register.3", 15,
                        "promises an agent the methods that it names, of its class and version"),
                Does(kLinux, "drivers/infiniband/core/mad.c", 1559,
                     "routes a request by version, class, method and OUI"),
                Does(kWinOfed, "core/al/al_mad.c", 665, "lets only one agent have a method")},
});

inline Rule kUnclaimedIsRefused = Define({
    .id = "mad.unclaimed-refused",
    .role = Role::kMadLayer,
    .level = Level::kShould,
    .text = "A Get or Set that no agent takes is answered with status 0x000C. Nothing else that "
            "is unclaimed gets an answer.",
    .sources = {Does(kLinux, "drivers/infiniband/core/mad.c", 1945,
                     "answers an unclaimed Get or Set so, and nothing else")},
});

inline Rule kMalformedIsDropped = Define({
    .id = "mad.malformed-dropped",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "A MAD with another base version or Q_Key, with a P_Key that the port lacks, or on the "
            "wrong QP for its class, reaches no agent.",
    .sources =
        {Demands(kIbAccess, "IbAccess/Common/Ibt/Sma/smacallb.c", 476,
                 "drops another base version or class on QP0, as a check of the specification's"),
         Demands(kQib, "drivers/infiniband/hw/qib/qib_ud.c", 461,
                 "drops another Q_Key, by section 9.6.1.4.1"),
         Demands(kRdmaList.At("d4ae861d4542"), "m", 123, "quotes which P_Keys are valid on QP1"),
         Does(kLinux, "drivers/infiniband/core/mad.c", 1621,
              "drops another base version, and a class on the wrong QP"),
         Does(kOpenSolaris, "usr/src/uts/common/io/ib/mgt/ibmf/ibmf_recv.c", 265,
              "drops another base version")},
});

inline Rule kMadReservedIgnored = Define({
    .id = "mad.reserved-ignored",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text =
        "Reserved bits in the LRH and in the header of a MAD make no difference to its receiver.",
    .section = "13.4.3",
    .sources = {Does(kLinux, "drivers/infiniband/core/mad.c", 1614, "checks none of them"),
                Does(kPythonRdma, "codegen/iba_13_4.xml", 8,
                     "lays out the header, under section 13.4.3")},
    .evidence = "Reasoned from the rule for the BTH.",
});

inline Rule kTidsAreUnique = Define({
    .id = "mad.tids-unique",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "The requests that a port has outstanding in one class have different TIDs, "
            "whichever agents send them.",
    .iba_ids = "C13-18.1.1",
    .sources = {Demands(kLinux, "drivers/infiniband/core/user_mad.c", 647,
                        "refuses a request whose TID is in use"),
                Demands(kOpenSolaris, "usr/src/uts/common/io/ib/mgt/ibmf/ibmf_msg.c", 282,
                        "tells transactions apart by TID and class")},
    .evidence = "Message 20180423221618.0000795d@dev.mellanox.co.il of the linux-rdma list quotes "
                "the statement.",
});

inline Rule kResponsesAreMatched = Define({
    .id = "mad.response-matching",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "A response goes to the agent whose outstanding request has its TID and class, once."
            " Any other is dropped.",
    .iba_ids = "C13-19.1.1",
    .sources = {Demands(kPythonRdma, "rdma/madtransactor.py", 116,
                        "matches by class and TID, and cites C13-19.1.1 for it"),
                Does(kLinux, "drivers/infiniband/core/mad.c", 1741,
                     "matches by TID and class, and drops what matches nothing"),
                Does(kOpenSolaris, "usr/src/uts/common/io/ib/mgt/ibmf/ibmf_msg.c", 282,
                     "matches by TID and class")},
});

inline Rule kSegmentsKeepToTheirClass = Define({
    .id = "mad.segments-of-own-class",
    .role = Role::kMadLayer,
    .level = Level::kPractice,
    .text = "An agent that has not asked its layer for RMPP is given no segment of another class "
            "than its own, whatever the TID.",
    .sources = {Does(kLinux, "drivers/infiniband/core/mad.c", 1741,
                     "holds any other response against the class of its request")},
    .evidence = "Linux gives an RMPP response that matches no request to the agent in its TID.",
});

inline Rule kRequestsAreRetried = Define({
    .id = "mad.retries",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "An unanswered request is sent again unchanged, as often as its agent asked and no "
            "sooner than its timeout. Then the agent is told, once.",
    .sources = {Demands(kRdmaCore, "libibumad/man/umad_send.3", 33,
                        "promises the timeout, the retries, and word of the failure"),
                Does(kLinux, "drivers/infiniband/core/mad.c", 2614,
                     "sends the same MAD again while retries are left"),
                Does(kOpenSolaris, "usr/src/uts/common/io/ib/mgt/ibmf/ibmf_timers.c", 445,
                     "does so too")},
});

inline Rule kRequestsDieWithAgent = Define({
    .id = "mad.requests-end-with-their-agent",
    .role = Role::kMadLayer,
    .level = Level::kShould,
    .text = "The requests of an agent that is gone are not repeated.",
    .sources = {Does(kLinux, "drivers/infiniband/core/mad.c", 496,
                     "cancels them as the agent is removed")},
});

inline Rule kDefaultResponseTime = Define({
    .id = "mad.default-response-time",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "Until ClassPortInfo gives one, the response time value is 20, about 4.3 s.",
    .iba_ids = "C13-13 C13-13.1.1",
    .sources = {Quotes(kOpenSolaris, "usr/src/uts/common/io/ib/mgt/ibmf/ibmf_saa_impl.c", 1221,
                       "gives 20 as the default of C13-13"),
                Does(kPythonRdma, "rdma/path.py", 142, "has 20, and cites C13-13.1.1")},
    .untested = "Each agent gives the MAD layer its own timeout, so no default shows on the "
                "wire.",
});

}  // namespace ibconform::req
