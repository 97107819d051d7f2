// The transport layer: RC, UC and UD on the wire.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kBthReserved = Define({
    .id = "transport.reserved-bits",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "Senders zero the reserved bits of the BTH, and receivers ignore them.",
    .iba_ids = "C9-6",
    .basis = Basis::kQuoted,
    .evidence = "linux-rdma list, archive commit 50330b3b41cd.",
});

inline Rule kSegmentation = Define({
    .id = "transport.segmentation",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A message travels as Only, or as First, Middle and Last with rising PSNs. All "
            "packets but the last carry one path MTU, and the last is padded to a word and has "
            "any immediate data.",
    .basis = Basis::kTwoSources,
    .evidence = "Linux sw/rxe/rxe_req.c, next_opcode_rc; hw/qib/qib_rc.c and qib_ruc.c.",
});

inline Rule kRcAnswers = Define({
    .id = "transport.responses",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "An RC responder acknowledges every request, answers reads and atomics explicitly, "
            "and responds in the order of PSNs.",
    .iba_ids = "o9-30",
    .basis = Basis::kQuoted,
    .evidence = "linux-rdma list, archive commit 4dcdf6bc54ed.",
});

inline Rule kRcMsn = Define({
    .id = "transport.msn",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "The MSN counts the messages that a responder has completed. For a read it may "
            "advance before the data is sent.",
    .iba_ids = "C9-148",
    .basis = Basis::kTwoSources,
    .evidence = "Linux sw/rxe/rxe_resp.c, execute; hw/qib/qib_rc.c, qib_rc_rcv.",
});

inline Rule kForeignPackets = Define({
    .id = "transport.header-checks",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A packet with another service, transport version, partition or source LID than the"
            " QP's is dropped in silence.",
    .basis = Basis::kInferred,
    .evidence = "Service and partition: Linux sw/rxe/rxe_recv.c; hw/hfi1/verbs.c and "
                "hw/qib/qib_ruc.c. Version: rxe alone. Source LID: qib alone, which cites 9.6.1.5.",
});

inline Rule kGsiPKey = Define({
    .id = "transport.gsi-pkey",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A packet for QP1 is valid if its P_Key matches any key of the port that it arrived"
            " on.",
    .iba_ids = "C9-42",
    .basis = Basis::kQuoted,
    .evidence = "linux-rdma list, archive commit d4ae861d4542.",
});

inline Rule kUdDgid = Define({
    .id = "transport.datagram-dgid",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "The DGID of a datagram is validated only if it is multicast.",
    .iba_ids = "C9-46",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM commit message 48d159b7.",
});

inline Rule kUdQKey = Define({
    .id = "transport.qkey",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A datagram with another Q_Key than the QP's is dropped.",
    .basis = Basis::kTwoSources,
    .evidence = "Linux sw/rxe/rxe_recv.c, check_keys; hw/qib/qib_ud.c, qib_ud_rcv.",
});

inline Rule kUdLength = Define({
    .id = "transport.datagram-length",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A datagram is delivered only if its payload is at most the MTU and fits the "
            "receive buffer.",
    .iba_ids = "C9-205",
    .basis = Basis::kQuoted,
    .evidence = "linux-rdma list, archive commit 320fe4b9586c.",
});

inline Rule kEmptyRdma = Define({
    .id = "transport.empty-rdma",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "An RC responder does not check the R_Key of a read or write of no bytes.",
    .iba_ids = "C9-88",
    .basis = Basis::kQuoted,
    .evidence = "Linux drivers/infiniband/ulp/srpt/ib_srpt.c.",
});

inline Rule kPacketLength = Define({
    .id = "transport.packet-length",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A connected responder checks each payload against the path MTU, by its place in "
            "the message.",
    .iba_ids = "C9-92",
    .basis = Basis::kTwoSources,
    .evidence =
        "Linux sw/rxe/rxe_resp.c after 6.1, rxe_resp_check_length; hw/qib/qib_rc.c and qib_uc.c.",
});

inline Rule kDmaLength = Define({
    .id = "transport.dma-length",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "An RDMA request for more than 2^31 bytes is a length error.",
    .iba_ids = "C9-94",
    .basis = Basis::kInferred,
    .evidence = "Linux sw/rxe/rxe_resp.c after 6.1, rxe_resp_check_length, which names the "
                "statement and does not quote it.",
});

inline Rule kRcDuplicateWrites = Define({
    .id = "transport.duplicates",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A duplicate send or write is acknowledged again, and not executed again.",
    .iba_ids = "C9-105",
    .basis = Basis::kTwoSources,
    .evidence = "Linux sw/rxe/rxe_resp.c, duplicate_request; hw/qib/qib_rc.c, qib_rc_rcv_error.",
});

inline Rule kRcDuplicateFetches = Define({
    .id = "transport.duplicate-fetches",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A duplicate read is answered again from where it asks. A duplicate atomic gets its"
            " first result, and is not executed again.",
    .basis = Basis::kTwoSources,
    .evidence = "Linux sw/rxe/rxe_resp.c, duplicate_request; hw/qib/qib_rc.c, qib_rc_rcv_error.",
});

inline Rule kRcSequenceNak = Define({
    .id = "transport.sequence-nak",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A request beyond the expected PSN is not executed. The responder NAKs the expected"
            " PSN, once, and the requester goes back to it.",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/sw/rxe/rxe_resp.c and rxe_comp.c; hw/qib/qib_rc.c.",
});

inline Rule kRcRnr = Define({
    .id = "transport.rnr",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A request that finds no receive gets an RNR NAK with the QP's timer. The requester"
            " waits at least that long, and tries as often as its RNR retry count says, 7 being"
            " for ever.",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/sw/rxe/rxe_resp.c and rxe_comp.c; hw/qib/qib_rc.c.",
});

inline Rule kRcTimer = Define({
    .id = "transport.timer",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A requester retries after one to four times 4.096 us * 2^(Local ACK Timeout).",
    .iba_ids = "C9-140",
    .basis = Basis::kInferred,
    .evidence = "The timeout: Linux sw/rxe/rxe_qp.c; sw/rdmavt/qp.c. The factor of four: "
                "ulp/srp/ib_srp.c alone, which names the statement and does not quote it.",
});

inline Rule kRcRetries = Define({
    .id = "transport.retries",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A requester sends again what is not acknowledged, as often as its retry count "
            "says, and then fails the request.",
    .basis = Basis::kTwoSources,
    .evidence = "Linux sw/rxe/rxe_comp.c; hw/qib/qib_rc.c, qib_restart_rc.",
});

inline Rule kRcSevenRetries = Define({
    .id = "transport.seven-retries",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A retry count of 7 means seven, unlike an RNR retry count of 7.",
    .basis = Basis::kInferred,
    .evidence = "Linux hw/qib/qib_rc.c, qib_restart_rc. sw/rxe/rxe_comp.c retries for ever.",
});

inline Rule kZeroPKeyIsInvalid = Define({
    .id = "transport.zero-pkey",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A P_Key whose low 15 bits are zero is invalid, and matches not even itself.",
    .iba_ids = "C10-116",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM include/iba/ib_types.h, ib_pkey_is_invalid.",
});

inline Rule kRcCompletion = Define({
    .id = "transport.acknowledgements",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A request completes only when all of it is acknowledged. A response acknowledges "
            "all before it, but cannot stand for the data of a read or an atomic.",
    .basis = Basis::kTwoSources,
    .evidence = "Linux sw/rxe/rxe_comp.c, check_psn; hw/qib/qib_rc.c, do_rc_ack.",
});

inline Rule kRcFatalNaks = Define({
    .id = "transport.fatal-naks",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A NAK for an invalid request, an access error or an operational error fails its "
            "request with that status and without a retry, and the rest is flushed.",
    .basis = Basis::kTwoSources,
    .evidence = "Linux sw/rxe/rxe_comp.c, check_ack; hw/qib/qib_rc.c, do_rc_ack.",
});

inline Rule kRcFetchOrder = Define({
    .id = "transport.fetch-limits",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A requester keeps to its limit of outstanding reads and atomics, and a fenced "
            "request waits for them.",
    .basis = Basis::kTwoSources,
    .evidence = "Linux sw/rxe/rxe_req.c, check_init_depth and rxe_wqe_is_fenced; hw/qib/qib_rc.c.",
});

inline Rule kCompletionLost = Define({
    .id = "transport.cq-overrun",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "If a request cannot complete because its CQ is full, the QP goes to error, and "
            "affiliated errors are raised.",
    .iba_ids = "C9-218",
    .basis = Basis::kQuoted,
    .evidence = "linux-rdma list, archive commit 5c5d8718cce7.",
});

inline Rule kResponderFault = Define({
    .id = "transport.class-a-errors",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "After an error of the responder's own making, all other and later requests on both"
            " queues are flushed.",
    .iba_ids = "C9-220",
    .basis = Basis::kQuoted,
    .evidence = "linux-rdma list, archive commit db5a1feb0046.",
});

inline Rule kRequestFault = Define({
    .id = "transport.class-c-errors",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "An RC responder NAKs an invalid or forbidden request. It reports the error on the "
            "receive that it concerns, or else as an affiliated event.",
    .iba_ids = "C9-222.1.1",
    .basis = Basis::kQuoted,
    .evidence = "linux-rdma list, archive commit 60096144535b.",
});

inline Rule kUcLoss = Define({
    .id = "transport.uc-loss",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "UC acknowledges nothing. A message that lacks a packet is dropped, and the next "
            "one is received.",
    .basis = Basis::kTwoSources,
    .evidence = "Linux sw/rxe/rxe_resp.c, check_psn; hw/qib/qib_uc.c, qib_uc_rcv.",
});

inline Rule kRcDelivery = Define({
    .id = "transport.reliable-delivery",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "Whatever is lost, repeated or reordered, RC delivers each message once, whole and "
            "in order, or completes it with an error. Each signalled request completes once.",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/sw/rxe/rxe_comp.c and rxe_resp.c; hw/qib/qib_rc.c.",
});

}  // namespace ibconform::req
