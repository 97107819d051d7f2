// The RDMA CM, which names connections, lookups and groups by IP addresses.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kIpCmRequests = Define({
    .id = "cm.ip-requests",
    .role = Role::kCm,
    .level = Level::kMust,
    .text = "A request to an IP address has the protocol and the port in its service id. Its "
            "private data has both addresses and the caller's port, and then the user's data. The "
            "listener is told all of these.",
    .sources = {Does(kIllumos, "usr/src/uts/common/io/ib/mgt/ibcm/ibcm_ti.c", 6635,
                     "forms that service id"),
                Does(kIllumos, "usr/src/uts/common/io/ib/mgt/ibcm/ibcm_ti.c", 6703,
                     "forms that header"),
                Demands(kLinux, "drivers/infiniband/core/cma.c", 1471,
                        "finds the listener by the header, and refuses another version of it")},
});

inline Rule kIpCmResolves = Define({
    .id = "cm.ip-resolution",
    .role = Role::kCm,
    .level = Level::kMust,
    .text = "An IP address is resolved to the GID that IPoIB finds for it, from the port and the "
            "partition of the source's interface, and a route to the SA's path between the two. "
            "The user is told of success or of failure.",
    .sources = {Demands(kRdmaCore, "librdmacm/man/rdma_resolve_addr.3", 41,
                        "promises to map the addresses to GIDs through IPoIB"),
                Demands(kRdmaCore, "librdmacm/man/rdma_resolve_route.3", 27,
                        "promises a path record, which the connection uses"),
                Does(kLinux, "drivers/infiniband/core/cma.c", 2918,
                     "asks for the path between these GIDs, in that partition")},
});

inline Rule kIpCmAsksForItsService = Define({
    .id = "cm.ip-path-query",
    .role = Role::kCm,
    .level = Level::kShould,
    .text = "The query for a route asks for a reversible path and names the service id, and for "
            "IPv4 the type of service as its QoS class, so that the SA can apply its policy.",
    .sources = {Does(kLinux, "drivers/infiniband/core/cma.c", 2926, "names these components")},
});

inline Rule kIpCmGoesOn = Define({
    .id = "cm.ip-failure-is-not-final",
    .role = Role::kCm,
    .level = Level::kShould,
    .text = "A step that has failed leaves the id as it was, so that the step can be tried again. "
            "An id can be destroyed during any step, and no event of it follows.",
    .sources = {Does(kLinux, "drivers/infiniband/core/cma.c", 3491,
                     "goes back after an address that is not resolved"),
                Does(kLinux, "drivers/infiniband/core/cma.c", 2895, "does so after a route"),
                Does(kLinux, "drivers/infiniband/core/cma.c", 4457,
                     "does so after a request that it cannot send"),
                Does(kLinux, "drivers/infiniband/core/cma.c", 1923,
                     "cancels what a destroyed id waits for")},
});

inline Rule kIpCmListeners = Define({
    .id = "cm.ip-listeners",
    .role = Role::kCm,
    .level = Level::kMust,
    .text = "A request reaches the listener that is bound to its port and its address, or to its "
            "port alone, on whichever interface it comes. It reaches no other, and is rejected if "
            "there is none.",
    .sources = {Demands(kRdmaCore, "librdmacm/man/rdma_listen.3", 25,
                        "promises that a listener is restricted to its address, if it has one"),
                Does(kLinux, "drivers/infiniband/core/cma.c", 1781, "picks the listener so")},
});

inline Rule kIpCmPorts = Define({
    .id = "cm.ip-ports",
    .role = Role::kCm,
    .level = Level::kShould,
    .text = "Ids bind as sockets do: only to the host's addresses, and to a port that is in use "
            "only if all its users allow that. Port 0 stands for a free one.",
    .sources = {Demands(kRdmaCore, "librdmacm/man/rdma_bind_addr.3", 29,
                        "promises a free port for port 0"),
                Demands(kRdmaCore, "librdmacm/man/rdma_set_option.3", 33,
                        "promises that an option lets others bind to the same address"),
                Does(kLinux, "drivers/infiniband/core/cma.c", 3757, "refuses any other sharing")},
});

inline Rule kIpCmOptions = Define({
    .id = "cm.ip-options",
    .role = Role::kCm,
    .level = Level::kMust,
    .text = "An id's ACK timeout becomes that of its QP, and the option for one family keeps IPv4 "
            "from a listener of IPv6.",
    .sources = {Demands(kRdmaCore, "librdmacm/man/rdma_set_option.3", 42,
                        "promises the QP's ACK timeout"),
                Demands(kRdmaCore, "librdmacm/man/rdma_set_option.3", 36,
                        "promises the effect of IPV6_V6ONLY"),
                Does(kLinux, "drivers/infiniband/core/cma.c", 1276, "gives the QP that timeout")},
});

inline Rule kIpCmRocePath = Define({
    .id = "cm.ip-options-on-roce",
    .role = Role::kCm,
    .level = Level::kShould,
    .text = "On RoCE, which has no SA, an id's type of service becomes the traffic class of its "
            "REQ's path, and its ACK timeout the path's.",
    .sources = {Does(kLinux, "drivers/infiniband/core/cma.c", 3299, "sets that class"),
                Does(kLinux, "drivers/infiniband/core/cma.c", 3314,
                     "takes half of the timeout as the packets' life time")},
});

inline Rule kIpCmCarriesEce = Define({
    .id = "cm.ip-vendor-options",
    .role = Role::kCm,
    .level = Level::kShould,
    .text =
        "The vendor and the options of enhanced connection establishment pass between the users "
        "in the REQ and the REP.",
    .sources = {Demands(kRdmaCore, "librdmacm/man/rdma_set_local_ece.3.md", 39,
                        "has each side get the options that the other has set"),
                Does(kLinux, "drivers/infiniband/core/cm.c", 2269,
                     "spreads the vendor over three bytes of the REP, and has the options in the "
                     "attribute modifier")},
});

inline Rule kIpCmLateNews = Define({
    .id = "cm.ip-establishment-and-time-wait",
    .role = Role::kCm,
    .level = Level::kMust,
    .text = "A user that reports traffic on its QP is told that the connection is established, "
            "without an RTU. After a disconnection it is told when the time-wait is over.",
    .sources = {Demands(kRdmaCore, "librdmacm/man/rdma_notify.3", 35, "promises the first event"),
                Demands(kRdmaCore, "librdmacm/man/rdma_get_cm_event.3", 161,
                        "promises the second, once packets in flight have left the network"),
                Does(kLinux, "drivers/infiniband/core/cm.c", 2599,
                     "stops repeating the REP, and tells the user")},
});

inline Rule kIpCmDatagrams = Define({
    .id = "cm.ip-datagram-addresses",
    .role = Role::kCm,
    .level = Level::kMust,
    .text =
        "A lookup or a join tells its user the address, the QPN and the Q_Key to send with. The "
        "Q_Key of UDP's port space is 0x01234567.",
    .sources = {Demands(kRdmaCore, "librdmacm/man/rdma_get_cm_event.3", 70, "promises the three"),
                Demands(kRdmaCore, "librdmacm/rdma_cma.h", 90,
                        "has that Q_Key for the QPs and groups of UDP"),
                Does(kLinux, "drivers/infiniband/core/cma.c", 4208, "gives them after a lookup"),
                Does(kLinux, "drivers/infiniband/core/cma.c", 4805, "gives them after a join")},
});

inline Rule kIpCmGroups = Define({
    .id = "cm.ip-groups",
    .role = Role::kCm,
    .level = Level::kMust,
    .text =
        "A port is in a group, in each way of joining, for as long as one of its ids has joined "
        "in that way. An id is told if its join fails or its membership is lost.",
    .sources = {Demands(kRdmaCore, "librdmacm/man/rdma_leave_multicast.3", 22,
                        "promises that leaving cancels a join, and that a destroyed id leaves"),
                Demands(kRdmaCore, "librdmacm/man/rdma_get_cm_event.3", 152,
                        "promises an event for a join that fails and for a group that is lost"),
                Does(kLinux, "drivers/infiniband/core/multicast.c", 243,
                     "leaves in those ways that have no user left")},
});

inline Rule kIpCmSharesIpoibsGroups = Define({
    .id = "cm.ip-groups-of-ipoib",
    .role = Role::kCm,
    .level = Level::kShould,
    .text = "In IPoIB's port space, a group has the MGID and the parameters that IPoIB gives it.",
    .sources = {Does(kLinux, "drivers/infiniband/core/cma.c", 4883,
                     "takes them from the broadcast group")},
});

inline Rule kIpCmRepeatsALeave = Define({
    .id = "cm.ip-leave-repeated",
    .role = Role::kCm,
    .level = Level::kPractice,
    .text = "A request to leave a group that gets no answer is sent again.",
    .sources = {Does(kLinux, "drivers/infiniband/core/multicast.c", 550, "tries three more times")},
});

}  // namespace ibconform::req
