// What a QP's state, its address and the flags of its requests mean for its packets.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kReceivingStates = Define({
    .id = "transport.receiving-states",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A QP executes requests from RTR on, also while its send queue drains. In Reset, Init "
            "and Error it executes none, and nor does one that has been destroyed.",
    .sources = {Demands(kQib, "drivers/infiniband/hw/qib/qib_verbs.c", 230,
                        "drops a packet in a state that does not receive"),
                Does(kQib, "drivers/infiniband/sw/rdmavt/qp.c", 68, "lists those states"),
                Demands(kRxe, "drivers/infiniband/sw/rxe/rxe_recv.c", 42,
                        "refuses a request unless its responder is ready")},
});

inline Rule kEstablishedEvent = Define({
    .id = "transport.established-event",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text =
        "The first request that an RC QP gets in RTR raises the event Communication Established.",
    .sources = {Does(kQib, "drivers/infiniband/hw/qib/qib_rc.c", 1802, "raises it"),
                Demands(kLinux, "drivers/infiniband/ulp/srpt/ib_srpt.c", 287,
                        "relies on it to establish a connection whose RTU has not come")},
});

inline Rule kEstablishedOnce = Define({
    .id = "transport.established-once",
    .role = Role::kTransport,
    .level = Level::kPractice,
    .text = "A UC QP raises that event too, and no QP raises it twice.",
    .sources = {Does(kQib, "drivers/infiniband/hw/qib/qib_uc.c", 328,
                     "raises it unless it has done so")},
});

inline Rule kSolicitedBit = Define({
    .id = "transport.solicited-bit",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "The last packet of a send, or of a write with immediate data, has the bit SE if its "
            "request asks for it, and otherwise not. That bit makes the receive solicited.",
    .sources = {Demands(kRdmaCore, "libibverbs/man/ibv_wr_post.3.md", 278,
                        "promises the bit, and the event at the other side"),
                Does(kRxe, "drivers/infiniband/sw/rxe/rxe_req.c", 405, "sets it in those packets"),
                Does(kQib, "drivers/infiniband/hw/qib/qib_rc.c", 496,
                     "sets it in the last packet")},
});

inline Rule kErrorsNotify = Define({
    .id = "verbs.errors-notify",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A CQ that is armed for solicited completions also notifies of any that has failed.",
    .sources = {Demands(kRdmaCore, "libibverbs/man/ibv_req_notify_cq.3.md", 33,
                        "promises that such a completion counts as solicited"),
                Does(kQib, "drivers/infiniband/sw/rdmavt/cq.c", 103, "notifies of it")},
});

inline Rule kAckRequest = Define({
    .id = "transport.ack-request",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A packet with AckReq is acknowledged, also within a message.",
    .sources = {Does(kQib, "drivers/infiniband/hw/qib/qib_rc.c", 2078, "acknowledges it"),
                Demands(kRxe, "drivers/infiniband/sw/rxe/rxe_req.c", 416,
                        "sets it within a long message, and relies on the ACK to go on")},
});

inline Rule kAddressIsUsed = Define({
    .id = "transport.address-is-used",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "Requests, responses and datagrams leave with the traffic class of their address, and "
            "on InfiniBand also with its SL, its GIDs, its hop limit and its flow label.",
    .sources = {Does(kQib, "drivers/infiniband/hw/qib/qib_ruc.c", 188, "puts them into the GRH"),
                Does(kRxe, "drivers/infiniband/sw/rxe/rxe_net.c", 299,
                     "puts the class into the IP header")},
});

inline Rule kOldResponses = Define({
    .id = "transport.old-responses",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A response for a PSN that has been acknowledged is ignored, even a NAK.",
    .sources = {Demands(kQib, "drivers/infiniband/hw/qib/qib_rc.c", 1317,
                        "takes it for a duplicate, and ignores it"),
                Does(kRxe, "drivers/infiniband/sw/rxe/rxe_comp.c", 201, "ignores it")},
});

inline Rule kShortWrite = Define({
    .id = "transport.short-write",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "An RC responder refuses a write that ends before the length of its RETH.",
    .sources = {Demands(kRxe, "drivers/infiniband/sw/rxe/rxe_resp.c", 522,
                        "refuses a last packet that is shorter than the rest")},
    .evidence = "Linux's qib and hfi1 refuse only a write that is too long.",
});

inline Rule kUnreadyDrops = Define({
    .id = "transport.no-receive",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text =
        "On UC and UD, a message that finds no receive is dropped in silence, and the QP goes on.",
    .sources = {Does(kQib, "drivers/infiniband/hw/qib/qib_uc.c", 343, "drops it"),
                Does(kRxe, "drivers/infiniband/sw/rxe/rxe_resp.c", 1393, "drops it")},
});

inline Rule kTakenReceiveIsFlushed = Define({
    .id = "transport.taken-receive",
    .role = Role::kTransport,
    .level = Level::kMust,
    .text = "A receive that a QP has taken from an SRQ is flushed if the QP goes to Error.",
    .sources = {Does(kQib, "drivers/infiniband/sw/rdmavt/qp.c", 1319,
                     "completes it with the error")},
});

}  // namespace ibconform::req
