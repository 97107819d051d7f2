// What RoCE adds to the transport, and what studies of its adapters have looked for.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline constexpr Repository kLumina{"Lumina", "lumina-test/lumina", "3df170f82a84"};
inline constexpr Repository kScapy{"Scapy", "secdev/scapy", "150e261e6523"};

inline Rule kAcksWhatWasSent = Define({
    .id = "transport.acks-what-was-sent",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A response names a PSN that its requester has sent. A NAK may name the next one.",
    .sources = {Demands(kRxe, "drivers/infiniband/sw/rxe/rxe_comp.c", 185,
                        "relies on it, and reports success for all that lies before an ACK"),
                Demands(kQib, "drivers/infiniband/hw/qib/qib_rc.c", 1313,
                        "takes a response with a later PSN for invalid")},
    .untested = "No test of its own: the traffic checkers judge it in every test.",
});

inline Rule kCnpFormat = Define({
    .id = "transport.cnp-format",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text =
        "A congestion notification of RoCEv2 has opcode 0x81, BECN, and 16 bytes after its BTH.",
    .sources = {Does(kScapy, "scapy/contrib/roce.py", 205, "makes one so"),
                Does(kLumina, "lumina/analyzer/packet_parser/rdma_header.py", 72,
                     "knows one by that opcode")},
    .untested = "No test of its own: the traffic checkers judge it in every test.",
});

inline Rule kWrongIcrcIsDropped = Define({
    .id = "transport.wrong-icrc",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A packet with a wrong ICRC is dropped in silence.",
    .sources = {Demands(kRxe, "drivers/infiniband/sw/rxe/rxe_icrc.c", 154, "refuses it"),
                Demands(kLumina, "lumina/analyzer/checker/gbn_check.py", 433,
                        "wants each packet that it has spoilt counted as an ICRC error")},
});

inline Rule kRoceFraming = Define({
    .id = "transport.roce-framing",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text =
        "RoCEv2 carries the transport in UDP to port 4791, over IPv4 or IPv6 and on the VLAN of "
        "its GID. What the network may change, as ECN, keeps no packet from being taken.",
    .sources = {Demands(kRxe, "drivers/infiniband/sw/rxe/rxe_icrc.c", 96,
                        "takes both versions of IP, and leaves those fields out of the ICRC"),
                Does(kScapy, "scapy/contrib/roce.py", 165, "leaves IPv4's TOS out too")},
});

inline Rule kRoceDatagramHeader = Define({
    .id = "transport.roce-datagram-header",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "The 40 bytes before a datagram in its receive buffer end with its IP header.",
    .sources = {Demands(kRdmaCore, "libibverbs/verbs.c", 1068,
                        "looks there for the version of IP, to make the address of an answer"),
                Does(kRxe, "drivers/infiniband/sw/rxe/rxe_resp.c", 900, "puts it there")},
});

inline Rule kCongestionNotified = Define({
    .id = "transport.cnps",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text =
        "An adapter that has ECN switched on answers marked packets with CNPs for their sender's "
        "QP: at most one for each, and no closer than its set interval. It sends none for "
        "unmarked packets that come in order.",
    .sources = {Demands(kLumina, "lumina/analyzer/checker/cnp_check.py", 111,
                        "holds the CNPs of real adapters against the marks and the interval")},
    .evidence = "Lumina allows for a CNP beside a NAK, which some adapters send.",
});

inline Rule kCountersTellTheTruth = Define({
    .id = "transport.counters",
    .role = Role::kTransport,
    .level = Level::kPractice,
    .text = "An adapter's counters of duplicates, gaps, NAKs, timeouts and CNPs rise with what "
            "happens on the wire.",
    .sources = {Demands(kLumina, "lumina/analyzer/checker/gbn_check.py", 439,
                        "holds the counters of real adapters against a capture")},
});

inline Rule kGoBackN = Define({
    .id = "transport.go-back-n",
    .role = Role::kTransport,
    .level = Level::kPractice,
    .text = "After a loss, a requester goes on from the first packet that is missing, and not from "
            "the start of its message. So a long message gets through a steady loss.",
    .sources = {Demands(kLumina, "lumina/analyzer/checker/gbn_check.py", 151,
                        "takes any other packet for a fault"),
                Demands(kLumina, "lumina/analyzer/checker/read_gbn_check.py", 253,
                        "wants a repeated read to ask for what is missing")},
});

inline Rule kRepeatedReadStartsAnew = Define({
    .id = "transport.repeated-read",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "The response to a read that is repeated for its rest starts with a First or an Only.",
    .sources = {Does(kQib, "drivers/infiniband/hw/qib/qib_rc.c", 127, "starts each response so")},
    .evidence = "Soft-RoCE goes on with a Middle or a Last.",
});

inline Rule kQpsAreIndependent = Define({
    .id = "transport.independent-qps",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A gap, a lack of receives or an error on one QP holds up no other.",
    .sources = {Does(kRxe, "drivers/infiniband/sw/rxe/rxe_resp.c", 1478,
                     "keeps all of a responder's state in its QP, and fails only that")},
});

inline Rule kSequenceComesFirst = Define({
    .id = "transport.sequence-first",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text =
        "A responder looks at the PSN first. Half of all PSNs lie behind the expected one, and a "
        "send or write at any other PSN than that does not end the connection, whatever it holds.",
    .sources = {Does(kRxe, "drivers/infiniband/sw/rxe/rxe_resp.c", 128,
                     "sorts requests by PSN before any other check"),
                Does(kQib, "drivers/infiniband/hw/qib/qib_rc.c", 1760, "does so too")},
});

inline Rule kMigReqIsFree = Define({
    .id = "transport.migreq",
    .role = Role::kTransport,
    .level = Level::kPractice,
    .text = "A QP without an alternate path takes packets whether or not they have MigReq.",
    .sources = {Demands(kRxe, "drivers/infiniband/sw/rxe/rxe_resp.c", 714,
                        "never sets it, and so relies on its peers to do without")},
});

inline Rule kInvalidation = Define({
    .id = "transport.invalidation",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text =
        "A type 2 window gives the QP that has bound it access to its range alone, with the rights "
        "of the bind, and by addresses from its start if it is zero-based. That lasts until it is "
        "invalidated: by a local request, or by a send that has its key in an IETH.",
    .sources = {Demands(kRxe, "drivers/infiniband/sw/rxe/rxe_mw.c", 301,
                        "refuses the key of a window that is not valid, or is another QP's"),
                Does(kRxe, "drivers/infiniband/sw/rxe/rxe_resp.c", 928,
                     "invalidates the key in an IETH"),
                Demands(kRdmaCore, "tests/test_mr.py", 401,
                        "tests that a write fails after the window is invalidated"),
                Demands(kRdmaUnitTest, "unit/mw_test.cc", 165, "tests a zero-based one")},
});

}  // namespace ibconform::req
