// IP multicast over InfiniBand.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kIpoibMapping = Define({
    .id = "ipoib.multicast-mapping",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "An IP group's MGID has the transient flag, the broadcast group's scope, the "
            "signature 0x401B or 0x601B, the P_Key, and the low 28 bits of an IPv4 group or the "
            "low 80 of an IPv6 one.",
    .section = "RFC 4391 4",
    .sources = {Rfc(
        4391, "4",
        "gives the mapping, and says what the flag, the signature and the scope MUST be")},
});

inline Rule kIpoibOneScope = Define({
    .id = "ipoib.one-scope",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "All MGIDs of a link have the scope of its broadcast group, also if that is not "
            "link-local.",
    .section = "RFC 4391 4",
    .sources = {Rfc(4391, "4", "says that all MGIDs MUST have that scope")},
});

inline Rule kIpoibBroadcasts = Define({
    .id = "ipoib.broadcast",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "IPv4 broadcasts go to the broadcast group.",
    .section = "RFC 4391 4",
    .sources = {Rfc(4391, "4", "says that the limited broadcast SHALL map to that group")},
    .evidence = "Section 5 adds directed broadcasts.",
});

inline Rule kIpoibGroupRoute = Define({
    .id = "ipoib.multicast-headers",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A multicast packet has a GRH with the group's MGID, the group's MLID, and the "
            "broadcast group's SL.",
    .section = "RFC 4391 6",
    .sources = {Demands(kQib, "drivers/infiniband/hw/qib/qib_verbs.c", 325,
                        "takes multicast only with a GRH, by its MGID and MLID"),
                Does(kLinux, "drivers/infiniband/ulp/ipoib/ipoib_multicast.c", 280,
                     "takes the SL and the rest from the group's record")},
    .evidence = "RFC 4391 says all of it in sections 4.1, 6 and 10, without a keyword.",
});

inline Rule kIpoibListens = Define({
    .id = "ipoib.multicast-join",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A host that joins an IP group joins its MGID as a full member, and creates that "
            "group if need be.",
    .section = "RFC 4391 10",
    .sources = {Rfc(
        4391, "10",
        "says that the node must join as a full member, and that the group must be created first")},
});

inline Rule kIpoibFreesGroups = Define({
    .id = "ipoib.left-groups-freed",
    .role = Role::kIpoib,
    .level = Level::kShould,
    .text = "Groups that the host has left do not use up an interface's room for new ones.",
    .sources = {Does(kLinux, "drivers/infiniband/ulp/ipoib/ipoib_multicast.c", 695,
                     "detaches its QP from a group that it leaves")},
    .evidence = "RFC 4391 section 12 allows for joins that fail for lack of room.",
});

inline Rule kIpoibInherits = Define({
    .id = "ipoib.group-parameters",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A group that an interface creates has the broadcast group's P_Key, Q_Key, SL, MTU "
            "and HopLimit.",
    .section = "RFC 4391 10",
    .sources = {Rfc(4391, "10", "says that these five MUST be the same")},
});

inline Rule kIpoibInheritsRest = Define({
    .id = "ipoib.other-group-parameters",
    .role = Role::kIpoib,
    .level = Level::kShould,
    .text = "Its other attributes follow the broadcast group's too.",
    .section = "RFC 4391 10",
    .sources = {Rfc(4391, "10", "says that the rest SHOULD follow")},
});

inline Rule kIpoibLeaves = Define({
    .id = "ipoib.multicast-leave",
    .role = Role::kIpoib,
    .level = Level::kShould,
    .text = "A host that leaves an IP group leaves its MGID.",
    .section = "RFC 4391 10",
    .sources = {Rfc(4391, "10", "says that it SHOULD leave")},
});

inline Rule kIpoibSenderJoins = Define({
    .id = "ipoib.sender-joins",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A sender joins a group before it sends to it, and its packets reach the group's "
            "listeners, also when the group was created later.",
    .section = "RFC 4391 10",
    .sources = {Rfc(
        4391, "10",
        "says that a sender must join, and that packets must go to a group that is created later")},
});

inline Rule kIpoibSubscribes = Define({
    .id = "ipoib.group-traps",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A sender subscribes to the traps that tell of groups being created and deleted.",
    .section = "RFC 4391 10",
    .sources = {Rfc(4391, "10", "says that senders MUST subscribe"),
                Does(kIllumos, "usr/src/uts/common/io/ib/clients/ibd/ibd.c", 4377,
                     "acts on both traps")},
});

inline Rule kIpoibSubscribesAgain = Define({
    .id = "ipoib.subscription-repeated",
    .role = Role::kIpoib,
    .level = Level::kShould,
    .text = "A subscription that the SA has not answered is tried again later.",
    .sources = {Does(kOpenSolaris, "usr/src/uts/common/io/ib/mgt/ibmf/ibmf_saa_events.c", 87,
                     "subscribes for all clients of a port")},
    .evidence = "Reasoned from ipoib.group-traps. RFC 4391 does not say for how long to try.",
});

inline Rule kIpoibRouters = Define({
    .id = "ipoib.all-routers",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A packet for a group that does not exist, and whose scope goes beyond the link, "
            "reaches the routers: through the all-routers group or the broadcast group.",
    .section = "RFC 4391 10",
    .sources = {Rfc(4391, "10", "says that such a packet must be sent to the routers")},
    .evidence =
        "An interface that creates the group lets routers join it, as section 11 has them do.",
});

inline Rule kIpoibCachesGroups = Define({
    .id = "ipoib.groups-cached",
    .role = Role::kIpoib,
    .level = Level::kShould,
    .text = "An interface does not ask the SA for each multicast packet.",
    .section = "RFC 4391 10",
    .sources = {Rfc(4391, "10", "says that what the SA tells of a group should be cached")},
});

inline Rule kIpoibLogs = Define({
    .id = "ipoib.multicast-failures-logged",
    .role = Role::kIpoib,
    .level = Level::kShould,
    .text = "A multicast operation that fails is logged.",
    .section = "RFC 4391 12",
    .sources = {Rfc(4391, "12", "says that failures SHOULD be logged")},
    .untested = "A log has no standard form, and does not show on the wire.",
});

}  // namespace ibconform::req
