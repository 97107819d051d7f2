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
    .sources = {Quotes(kRdmaList.At("50330b3b41cd"), "m", 75, "quotes C9-6")},
});

inline Rule kSegmentation = Define({
    .id = "transport.segmentation",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A message travels as Only, or as First, Middle and Last with rising PSNs, and with "
            "the headers that its request calls for. All packets but the last carry one path MTU, "
            "and the last is padded to a word and has any immediate data.",
    .sources = {Demands(kQib, "drivers/infiniband/hw/qib/qib_rc.c", 1767,
                        "refuses an opcode out of sequence"),
                Demands(kQib, "drivers/infiniband/hw/qib/qib_rc.c", 1817,
                        "refuses a first or middle packet of another size"),
                Demands(kRxe, "drivers/infiniband/sw/rxe/rxe_resp.c", 184,
                        "refuses an opcode out of sequence"),
                Does(kRxe, "drivers/infiniband/sw/rxe/rxe_req.c", 389,
                     "pads the payload to a word")},
});

inline Rule kRcAnswers = Define({
    .id = "transport.responses",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "An RC responder acknowledges every request, answers reads and atomics explicitly, "
            "and responds in the order of PSNs.",
    .iba_ids = "o9-30",
    .sources = {Quotes(kRdmaList.At("4dcdf6bc54ed"), "m", 83, "quotes o9-30")},
});

inline Rule kRcMsn = Define({
    .id = "transport.msn",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "The MSN counts the messages that a responder has completed. For a read it may "
            "advance before the data is sent.",
    .iba_ids = "C9-148",
    .sources = {Demands(
                    kQib, "drivers/infiniband/sw/rdmavt/rc.c", 121,
                    "adds a responder's credits to its MSN, to know which messages it may send"),
                Does(kRxe, "drivers/infiniband/sw/rxe/rxe_resp.c", 918,
                     "counts a read before its data is sent, and cites C9-148"),
                Does(kQib, "drivers/infiniband/hw/qib/qib_rc.c", 1871,
                     "counts each message that is complete")},
});

inline Rule kForeignPackets = Define({
    .id = "transport.header-checks",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A packet with another service, transport version, partition or source LID than the"
            " QP's is dropped in silence.",
    .sources = {Does(kRxe, "drivers/infiniband/sw/rxe/rxe_recv.c", 23, "drops another service"),
                Does(kRxe, "drivers/infiniband/sw/rxe/rxe_recv.c", 75, "drops another partition"),
                Does(kRxe, "drivers/infiniband/sw/rxe/rxe_recv.c", 136, "drops another version"),
                Does(kQib, "drivers/infiniband/hw/qib/qib_ruc.c", 157,
                     "drops another source LID, and cites section 9.6.1.5")},
});

inline Rule kGsiPKey = Define({
    .id = "transport.gsi-pkey",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A packet for QP1 is valid if its P_Key matches any key of the port that it arrived"
            " on.",
    .iba_ids = "C9-42",
    .sources = {Quotes(kRdmaList.At("d4ae861d4542"), "m", 123, "quotes C9-42")},
});

inline Rule kUdDgid = Define({
    .id = "transport.datagram-dgid",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "The DGID of a datagram is validated only if it is multicast.",
    .iba_ids = "C9-46",
    .sources = {Quotes(kOpenSm.At("48d159b7b9f6"), "(commit message)", 3, "states C9-46"),
                Demands(kQib, "drivers/infiniband/hw/qib/qib_verbs.c", 327,
                        "finds the group of a packet by its DGID")},
});

inline Rule kUdQKey = Define({
    .id = "transport.qkey",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A datagram with another Q_Key than the QP's is dropped.",
    .sources = {Demands(kRdmaUnitTest, "unit/ud_test.cc", 470, "tests that it is not received"),
                Demands(kQib, "drivers/infiniband/hw/qib/qib_ud.c", 461,
                        "checks the Q_Key, by section 9.6.1.4.1"),
                Does(kRxe, "drivers/infiniband/sw/rxe/rxe_recv.c", 83, "drops it")},
});

inline Rule kUdLength = Define({
    .id = "transport.datagram-length",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A datagram is delivered only if its payload is at most the MTU and fits the "
            "receive buffer.",
    .iba_ids = "C9-205",
    .sources = {Quotes(kRdmaList.At("320fe4b9586c"), "m", 71, "quotes C9-205")},
});

inline Rule kEmptyRdma = Define({
    .id = "transport.empty-rdma",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "An RC responder does not check the R_Key of a read or write of no bytes.",
    .iba_ids = "C9-88",
    .sources = {Quotes(kLinux, "drivers/infiniband/ulp/srpt/ib_srpt.c", 914, "quotes C9-88")},
});

inline Rule kPacketLength = Define({
    .id = "transport.packet-length",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text =
        "A connected responder refuses a first or middle packet whose payload is not one path MTU.",
    .iba_ids = "C9-92",
    .sources = {Demands(kRxePatches.At("5ae7095170b6"), "m", 137, "mends this check, under C9-92"),
                Does(kQib, "drivers/infiniband/hw/qib/qib_rc.c", 1817,
                     "refuses such a packet on RC"),
                Does(kQib, "drivers/infiniband/hw/qib/qib_uc.c", 358, "drops its message on UC")},
});

inline Rule kLastPacketLength = Define({
    .id = "transport.last-packet-length",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A connected responder refuses a last packet that is empty, and a last or only one "
            "with more than the path MTU.",
    .iba_ids = "C9-92",
    .sources = {Demands(kRxePatches.At("5ae7095170b6"), "m", 131, "mends this check, under C9-92")},
    .evidence = "Linux's qib makes neither check, and has a note that the first is due.",
});

inline Rule kShortPackets = Define({
    .id = "transport.short-packets",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A packet that is too short for its opcode's headers and its padding is not executed, "
            "and completes no request with success.",
    .sources = {Demands(kRxe, "drivers/infiniband/sw/rxe/rxe_recv.c", 343, "drops it"),
                Demands(kQib, "drivers/infiniband/hw/qib/qib_rc.c", 1862, "refuses it on RC"),
                Does(kQib, "drivers/infiniband/hw/qib/qib_ud.c", 455, "drops it on UD")},
});

inline Rule kUnknownOpcodes = Define({
    .id = "transport.unknown-opcodes",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A packet whose opcode names no operation of its service is not executed.",
    .sources = {Demands(kRxe, "drivers/infiniband/sw/rxe/rxe_recv.c", 339, "drops it"),
                Demands(kQib, "drivers/infiniband/hw/qib/qib_rc.c", 2070, "refuses it on RC"),
                Does(kQib, "drivers/infiniband/hw/qib/qib_uc.c", 503, "drops it on UC")},
});

inline Rule kBadResponses = Define({
    .id = "transport.bad-responses",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A read or an atomic does not succeed by a response of another kind or length, and "
            "nothing is stored beyond its buffer.",
    .sources = {Demands(kQib, "drivers/infiniband/hw/qib/qib_rc.c", 1445,
                        "fails a read whose response has another length"),
                Demands(kRxe, "drivers/infiniband/sw/rxe/rxe_comp.c", 268,
                        "refuses a response of another kind")},
});

inline Rule kDmaLength = Define({
    .id = "transport.dma-length",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "An RDMA request for more than 2^31 bytes is a length error.",
    .iba_ids = "C9-94",
    .sources = {Does(kRxePatches.At("5ae7095170b6"), "m", 153,
                     "makes this check, and names C9-94 without stating it")},
});

inline Rule kRcDuplicateWrites = Define({
    .id = "transport.duplicates",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A duplicate send or write is acknowledged again, and not executed again.",
    .iba_ids = "C9-105",
    .sources = {Demands(kQib, "drivers/infiniband/hw/qib/qib_rc.c", 1533,
                        "says that a duplicate is not to be executed, and is to be acknowledged"),
                Does(kRxe, "drivers/infiniband/sw/rxe/rxe_resp.c", 1159,
                     "acknowledges it again, and cites C9-105")},
});

inline Rule kRcDuplicateFetches = Define({
    .id = "transport.duplicate-fetches",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A duplicate read is answered again from where it asks. A duplicate atomic gets its"
            " first result, and is not executed again.",
    .sources = {Demands(kQib, "drivers/infiniband/hw/qib/qib_rc.c", 1047,
                        "asks again for a read or atomic whose response is missing"),
                Does(kRxe, "drivers/infiniband/sw/rxe/rxe_resp.c", 1162,
                     "answers a duplicate read from what it has kept"),
                Does(kRxe, "drivers/infiniband/sw/rxe/rxe_resp.c", 641,
                     "does not execute a duplicate atomic")},
});

inline Rule kRcSequenceNak = Define({
    .id = "transport.sequence-nak",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A request beyond the expected PSN is not executed. The responder NAKs the expected "
            "PSN, once, and the requester goes back to it or to the start of its message.",
    .sources = {Demands(kRxe, "drivers/infiniband/sw/rxe/rxe_comp.c", 305,
                        "relies on the NAK to know what has arrived, and sends the rest again"),
                Does(kRxe, "drivers/infiniband/sw/rxe/rxe_resp.c", 133, "sends one NAK for a gap"),
                Does(kQib, "drivers/infiniband/hw/qib/qib_rc.c", 1513, "does so too")},
});

inline Rule kRcRnr = Define({
    .id = "transport.rnr",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A request that finds no receive gets an RNR NAK with the QP's timer. The requester"
            " waits at least that long, and tries as often as its RNR retry count says, 7 being"
            " for ever.",
    .sources = {Demands(kRdmaUnitTest, "unit/rc_test.cc", 768, "tests that the retries run out"),
                Demands(kRdmaUnitTest, "unit/rc_test.cc", 787,
                        "tests that they do not with a count of 7"),
                Does(kQib, "drivers/infiniband/hw/qib/qib_rc.c", 1143,
                     "counts the retries unless there are 7"),
                Does(kRxe, "drivers/infiniband/sw/rxe/rxe_comp.c", 743,
                     "waits for the time in the NAK")},
});

inline Rule kRcTimer = Define({
    .id = "transport.timer",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A requester retries after one to four times 4.096 us * 2^(Local ACK Timeout).",
    .iba_ids = "C9-140",
    .sources = {Demands(kLinux, "drivers/infiniband/ulp/srp/ib_srp.c", 2355,
                        "relies on four times that span as the longest wait, by C9-140 to C9-142"),
                Does(kQib, "drivers/infiniband/sw/rdmavt/qp.c", 1624,
                     "sets its timer from the Local ACK Timeout")},
});

inline Rule kRcRetries = Define({
    .id = "transport.retries",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A requester sends again what is not acknowledged, as often as its retry count says "
            "since the last progress, and then fails the request.",
    .sources = {Demands(kLinux, "drivers/infiniband/ulp/srp/ib_srp.c", 2361,
                        "relies on an error once that many tries are over"),
                Does(kRxe, "drivers/infiniband/sw/rxe/rxe_comp.c", 703, "counts the retries down"),
                Does(kQib, "drivers/infiniband/hw/qib/qib_rc.c", 1133,
                     "renews the count with each ACK")},
});

inline Rule kRcSevenRetries = Define({
    .id = "transport.seven-retries",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A retry count of 7 means seven, unlike an RNR retry count of 7.",
    .sources = {Does(kQib, "drivers/infiniband/hw/qib/qib_rc.c", 837,
                     "counts any number of retries down")},
    .evidence = "Soft-RoCE retries for ever.",
});

inline Rule kZeroPKeyIsInvalid = Define({
    .id = "transport.zero-pkey",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A P_Key whose low 15 bits are zero is invalid, and matches not even itself.",
    .iba_ids = "C10-116",
    .sources = {Quotes(kOpenSm, "include/iba/ib_types.h", 2228, "quotes C10-116")},
});

inline Rule kRcCompletion = Define({
    .id = "transport.acknowledgements",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A request completes only when all of it is acknowledged. A response acknowledges all "
            "before it, but cannot stand for the data of a read or an atomic. A read takes a PSN "
            "for each packet of its data.",
    .sources = {Demands(kQib, "drivers/infiniband/hw/qib/qib_rc.c", 1538,
                        "coalesces its ACKs, and so relies on one to cover those before"),
                Does(kQib, "drivers/infiniband/hw/qib/qib_rc.c", 1047,
                     "lets only its own response complete a read or an atomic"),
                Does(kRxe, "drivers/infiniband/sw/rxe/rxe_comp.c", 185,
                     "completes what lies before a response, but for reads and atomics")},
});

inline Rule kRcStrayAck = Define({
    .id = "transport.stray-ack-ignored",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "An ACK for a PSN that was never sent completes nothing.",
    .sources = {Does(kQib, "drivers/infiniband/hw/qib/qib_rc.c", 1313, "ignores such a response")},
    .evidence = "Soft-RoCE does not look for this.",
});

inline Rule kRcFatalNaks = Define({
    .id = "transport.fatal-naks",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A NAK for an invalid request, an access error or an operational error fails its "
            "request with that status and without a retry, and the rest is flushed.",
    .sources = {Demands(kRdmaUnitTest, "unit/rc_test.cc", 755,
                        "tests the status after an invalid request"),
                Demands(kRdmaUnitTest, "unit/rc_test.cc", 1464, "tests that after an access error"),
                Does(kRxe, "drivers/infiniband/sw/rxe/rxe_comp.c", 317,
                     "gives each of these NAKs its status"),
                Does(kQib, "drivers/infiniband/hw/qib/qib_rc.c", 1182, "does so too")},
});

inline Rule kRcFetchOrder = Define({
    .id = "transport.fetch-limits",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A requester keeps to its limit of outstanding reads and atomics, and a fenced "
            "request waits for them.",
    .sources = {Demands(kRxe, "drivers/infiniband/sw/rxe/rxe_resp.c", 398,
                        "relies on the requester to keep to the limit"),
                Does(kQib, "drivers/infiniband/hw/qib/qib_rc.c", 382, "keeps to it"),
                Does(kQib, "drivers/infiniband/hw/qib/qib_rc.c", 297,
                     "holds a fenced request back")},
});

inline Rule kCompletionLost = Define({
    .id = "transport.cq-overrun",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "If a request cannot complete because its CQ is full, the QP goes to error, and "
            "affiliated errors are raised.",
    .iba_ids = "C9-218",
    .sources = {Quotes(kRdmaList.At("5c5d8718cce7"), "m", 57, "quotes C9-218")},
});

inline Rule kResponderFault = Define({
    .id = "transport.class-a-errors",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "An error of the responder's own making gets the NAK for an operational error. All "
            "other and later requests on both queues are then flushed.",
    .iba_ids = "C9-220",
    .sources = {Quotes(kRdmaList.At("db5a1feb0046"), "m", 108,
                       "names that NAK for class A, and quotes C9-220"),
                Demands(kRdmaUnitTest, "unit/rc_test.cc", 924,
                        "tests the statuses that a receive with a wrong key brings")},
});

inline Rule kRequestFault = Define({
    .id = "transport.class-c-errors",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "An RC responder NAKs an invalid or forbidden request, and its QP goes to error. It "
            "reports the error on the receive that it concerns, or else as an affiliated event.",
    .iba_ids = "C9-222.1.1",
    .sources = {Quotes(kRdmaList.At("60096144535b"), "m", 106, "quotes C9-222.1.1"),
                Does(kRxe, "drivers/infiniband/sw/rxe/rxe_resp.c", 1375,
                     "has which faults are of class C"),
                Does(kQib, "drivers/infiniband/hw/qib/qib_rc.c", 2107,
                     "puts the QP in error, and sends the NAK")},
});

inline Rule kUcLoss = Define({
    .id = "transport.uc-loss",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "UC acknowledges nothing. A message that lacks a packet is dropped, and the next "
            "one is received.",
    .sources = {Demands(kRxe, "drivers/infiniband/sw/rxe/rxe_resp.c", 1253,
                        "drops the message and keeps its receive, as an error of the "
                        "specification's class D1"),
                Does(kQib, "drivers/infiniband/hw/qib/qib_uc.c", 270,
                     "drops the message in silence")},
});

inline Rule kRcDelivery = Define({
    .id = "transport.reliable-delivery",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "Whatever is lost, repeated or reordered, RC delivers each message once, whole and "
            "in order, or completes it with an error. Each signalled request completes once.",
    .sources = {Demands(kRdmaUnitTest, "unit/rc_test.cc", 257,
                        "tests that a long message arrives whole"),
                Demands(kQib, "drivers/infiniband/hw/qib/qib_rc.c", 1533,
                        "says that a duplicate is not to be executed"),
                Does(kRxe, "drivers/infiniband/sw/rxe/rxe_resp.c", 133,
                     "takes packets only in order")},
});

}  // namespace ibconform::req
