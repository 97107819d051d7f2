// Rules for every packet, which only the traffic checkers judge.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kCrcsAreRight = Define({
    .id = "transport.crcs",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A packet ends with the ICRC of its invariant fields, and then the VCRC of all before"
            " that.",
    .sources = {Demands(kRxe, "drivers/infiniband/sw/rxe/rxe_icrc.c", 133,
                        "refuses a packet with a wrong ICRC"),
                Demands(kQib, "drivers/infiniband/hw/qib/qib_driver.c", 298,
                        "takes a packet with a wrong ICRC or VCRC for an error")},
    .evidence = "Both verify on each frame of a capture of real adapters.",
    .untested = "No test of its own: the traffic checkers judge it in every test.",
});

inline Rule kLengthsAreRight = Define({
    .id = "transport.lengths",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "PktLen and the GRH's PayLen are the true lengths. A packet has the headers that its "
            "opcode calls for, and at most 4096 bytes of payload.",
    .section = "7.7",
    .sources = {Demands(kIpxe, "src/net/infiniband/ib_packet.c", 220,
                        "takes the payload's length from PktLen"),
                Demands(kQib, "drivers/infiniband/hw/qib/qib_ud.c", 455,
                        "drops a packet that is shorter than its headers"),
                Does(kLinux, "drivers/infiniband/core/ud_header.c", 342,
                     "fills in PktLen and PayLen"),
                Does(kPythonRdma, "codegen/iba_transport.xml", 5,
                     "lays out the LRH, under section 7.7")},
    .untested = "No test of its own: the traffic checkers judge it in every test.",
});

inline Rule kHeaderVersions = Define({
    .id = "transport.header-versions",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "LVer and TVer are 0. A GRH has IPVer 6 and NxtHdr 0x1B.",
    .sources = {Demands(kLinux, "drivers/infiniband/core/ud_header.c", 481, "refuses another LVer"),
                Demands(kRxe, "drivers/infiniband/sw/rxe/rxe_recv.c", 136, "drops another TVer"),
                Demands(kQib, "drivers/infiniband/hw/qib/qib_verbs.c", 305,
                        "drops a GRH with another NxtHdr or IPVer")},
    .untested = "No test of its own: the traffic checkers judge it in every test.",
});

inline Rule kOtherReservedBits = Define({
    .id = "transport.other-reserved-bits",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "Senders zero the reserved bits of the LRH and the DETH, and use no reserved syndrome"
            " in an AETH.",
    .sources = {Does(kLinux, "drivers/infiniband/core/ud_header.c", 328,
                     "starts the headers as zeros")},
    .untested = "No test of its own: the traffic checkers judge it in every test.",
});

inline Rule kMulticastHeaders = Define({
    .id = "transport.multicast-headers",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A packet for a multicast LID is a datagram for QP 0xFFFFFF, with a GRH that names an"
            " MGID. No packet comes from a multicast LID.",
    .sources = {Demands(kQib, "drivers/infiniband/hw/qib/qib_verbs.c", 321,
                        "takes multicast only for that QP, with a GRH, by its MGID"),
                Demands(kLinux, "drivers/infiniband/core/verbs.c", 2378,
                        "attaches only a UD QP, and only to an MGID"),
                Does(kOpenSm, "include/iba/ib_types.h", 179,
                     "keeps the LIDs of ports below those of multicast")},
    .evidence = "RFC 4391 section 6 says that the specification requires the GRH.",
    .untested = "No test of its own: the traffic checkers judge it in every test.",
});

inline Rule kMadReservedZero = Define({
    .id = "mad.reserved-zero",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "The reserved fields in the headers of a request are zero. A response may echo them.",
    .section = "13.4.3",
    .sources = {Does(kOpenSm, "include/iba/ib_types.h", 3904, "zeroes the field in each new MAD"),
                Does(kPythonRdma, "codegen/iba_13_4.xml", 8,
                     "lays out the header, under section 13.4.3")},
    .evidence = "Reasoned from the rule for the BTH.",
    .untested = "No test of its own: the traffic checkers judge it in every test.",
});

inline Rule kResponseFitsRequest = Define({
    .id = "mad.response-header",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "A response has the TID, class and attribute of a request that its destination has "
            "sent, and the method that answers it.",
    .sources =
        {Demands(kLinux, "drivers/infiniband/core/mad.c", 1741,
                 "drops a response with another TID or class"),
         Demands(kPythonRdma, "rdma/madtransactor.py", 116, "matches a response by class and TID"),
         Does(kPythonRdma, "rdma/madtransactor.py", 446, "answers with the request's attribute"),
         Demands(kOpenSm, "opensm/osm_sm_mad_ctrl.c", 222, "handles a response by its attribute")},
    .untested = "No test of its own: the traffic checkers judge it in every test.",
});

}  // namespace ibconform::req
