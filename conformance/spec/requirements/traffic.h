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
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/sw/rxe/rxe_icrc.c has the ICRC. Both verify on each "
                "frame of a capture of real adapters.",
    .untested = "No test of its own: the traffic checkers judge it in every test.",
});

inline Rule kLengthsAreRight = Define({
    .id = "transport.lengths",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "PktLen and the GRH's PayLen are the true lengths. A packet has the headers that its "
            "opcode calls for, and at most 4096 bytes of payload.",
    .section = "7.7",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/core/ud_header.c and hw/qib/qib_rc.c; a capture of real"
                " adapters.",
    .untested = "No test of its own: the traffic checkers judge it in every test.",
});

inline Rule kHeaderVersions = Define({
    .id = "transport.header-versions",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "LVer and TVer are 0. A GRH has IPVer 6 and NxtHdr 0x1B.",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/core/ud_header.c and hw/qib/qib_verbs.c; a capture of "
                "real adapters.",
    .untested = "No test of its own: the traffic checkers judge it in every test.",
});

inline Rule kOtherReservedBits = Define({
    .id = "transport.other-reserved-bits",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "Senders zero the reserved bits of the LRH and the DETH, and use no reserved syndrome"
            " in an AETH.",
    .basis = Basis::kInferred,
    .evidence = "Linux drivers/infiniband/core/ud_header.c and sw/rxe/rxe_hdr.h.",
    .untested = "No test of its own: the traffic checkers judge it in every test.",
});

inline Rule kMulticastHeaders = Define({
    .id = "transport.multicast-headers",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A packet for a multicast LID is a datagram for QP 0xFFFFFF, with a GRH that names an"
            " MGID. No packet comes from a multicast LID.",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/hw/qib/qib_verbs.c; RFC 4391 6.",
    .untested = "No test of its own: the traffic checkers judge it in every test.",
});

inline Rule kMadReservedZero = Define({
    .id = "mad.reserved-zero",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "The reserved fields in the headers of a request are zero. A response may echo them.",
    .section = "13.4.3",
    .basis = Basis::kInferred,
    .evidence = "Reasoned from the rule for the BTH. The requests of OpenSM have them zero.",
    .untested = "No test of its own: the traffic checkers judge it in every test.",
});

inline Rule kResponseFitsRequest = Define({
    .id = "mad.response-header",
    .role = Role::kMadLayer,
    .level = Level::kMust,
    .text = "A response has the TID, class and attribute of a request that its destination has "
            "sent, and the method that answers it.",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/core/mad.c; python-rdma rdma/madtransactor.py.",
    .untested = "No test of its own: the traffic checkers judge it in every test.",
});

}  // namespace ibconform::req
