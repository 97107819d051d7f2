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
    .basis = Basis::kRfc,
    .evidence = "RFC 4391.",
});

inline Rule kIpoibOneScope = Define({
    .id = "ipoib.one-scope",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "All MGIDs of a link have the scope of its broadcast group, also if that is not "
            "link-local.",
    .section = "RFC 4391 4",
    .basis = Basis::kRfc,
    .evidence = "RFC 4391.",
});

inline Rule kIpoibBroadcasts = Define({
    .id = "ipoib.broadcast",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "IPv4 broadcasts go to the broadcast group.",
    .section = "RFC 4391 4",
    .basis = Basis::kRfc,
    .evidence = "RFC 4391. Section 5 adds directed broadcasts.",
});

inline Rule kIpoibGroupRoute = Define({
    .id = "ipoib.multicast-headers",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A multicast packet has a GRH with the group's MGID, the group's MLID, and the "
            "broadcast group's SL.",
    .section = "RFC 4391 6",
    .basis = Basis::kRfc,
    .evidence = "RFC 4391. See also sections 4.1 and 10.",
});

inline Rule kIpoibListens = Define({
    .id = "ipoib.multicast-join",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A host that joins an IP group joins its MGID as a full member, and creates that "
            "group if need be.",
    .section = "RFC 4391 10",
    .basis = Basis::kRfc,
    .evidence = "RFC 4391.",
});

inline Rule kIpoibInherits = Define({
    .id = "ipoib.group-parameters",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A group that an interface creates has the broadcast group's P_Key, Q_Key, SL, MTU "
            "and HopLimit.",
    .section = "RFC 4391 10",
    .basis = Basis::kRfc,
    .evidence = "RFC 4391.",
});

inline Rule kIpoibInheritsRest = Define({
    .id = "ipoib.other-group-parameters",
    .role = Role::kIpoib,
    .level = Level::kShould,
    .text = "Its other attributes follow the broadcast group's too.",
    .section = "RFC 4391 10",
    .basis = Basis::kRfc,
    .evidence = "RFC 4391.",
});

inline Rule kIpoibLeaves = Define({
    .id = "ipoib.multicast-leave",
    .role = Role::kIpoib,
    .level = Level::kShould,
    .text = "A host that leaves an IP group leaves its MGID.",
    .section = "RFC 4391 10",
    .basis = Basis::kRfc,
    .evidence = "RFC 4391.",
});

inline Rule kIpoibSenderJoins = Define({
    .id = "ipoib.sender-joins",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A sender joins a group before it sends to it, and its packets reach the group's "
            "listeners, also when the group was created later.",
    .section = "RFC 4391 10",
    .basis = Basis::kRfc,
    .evidence = "RFC 4391.",
});

inline Rule kIpoibSubscribes = Define({
    .id = "ipoib.group-traps",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A sender subscribes to the traps that tell of groups being created and deleted.",
    .section = "RFC 4391 10",
    .basis = Basis::kRfc,
    .evidence = "RFC 4391.",
});

inline Rule kIpoibSubscribesAgain = Define({
    .id = "ipoib.subscription-repeated",
    .role = Role::kIpoib,
    .level = Level::kShould,
    .text = "A subscription that the SA has not answered is tried again later.",
    .basis = Basis::kInferred,
    .evidence = "Reasoned from ipoib.group-traps. RFC 4391 does not say for how long to try.",
});

inline Rule kIpoibRouters = Define({
    .id = "ipoib.all-routers",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A packet for a group that does not exist, and whose scope goes beyond the link, "
            "reaches the routers: through the all-routers group or the broadcast group.",
    .section = "RFC 4391 10",
    .basis = Basis::kRfc,
    .evidence = "RFC 4391. An interface that creates the group lets routers join it, as section "
                "11 has them do.",
});

inline Rule kIpoibCachesGroups = Define({
    .id = "ipoib.groups-cached",
    .role = Role::kIpoib,
    .level = Level::kShould,
    .text = "An interface does not ask the SA for each multicast packet.",
    .section = "RFC 4391 10",
    .basis = Basis::kRfc,
    .evidence = "RFC 4391.",
});

inline Rule kIpoibLogs = Define({
    .id = "ipoib.multicast-failures-logged",
    .role = Role::kIpoib,
    .level = Level::kShould,
    .text = "A multicast operation that fails is logged.",
    .section = "RFC 4391 12",
    .basis = Basis::kRfc,
    .evidence = "RFC 4391.",
    .untested = "A log has no standard form, and does not show on the wire.",
});

}  // namespace ibconform::req
