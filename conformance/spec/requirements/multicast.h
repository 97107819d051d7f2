// Rules for multicast groups and their members.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kGroupCreated = Define({
    .id = "sa.group-created",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A full member's Set with P_Key, Q_Key, SL, FlowLabel and TClass creates a group with "
            "these. The SA chooses its MLID, what else is left out, and an MGID if that is zero.",
    .section = "15.2.5.17",
    .iba_ids = "o15-0.1.4 o15-0.1.6 o15-0.2.3",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM osm_sa_mcmember_record.c and osmtest cite them; opa-fm "
                "sa_McMemberRecord.c agrees.",
});

inline Rule kGroupNeedsComponents = Define({
    .id = "sa.group-needs-components",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A creation with too few components gets ERR_INSUFFICIENT_COMPONENTS, and one without "
            "a full member ERR_REQ_INVALID.",
    .section = "15.2.5.17",
    .iba_ids = "o15-0.1.3 o15-0.1.9",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM osmtest/osmt_multicast.c cites them; opa-fm sa_McMemberRecord.c agrees.",
});

inline Rule kMgidValid = Define({
    .id = "sa.mgid-valid",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A new group's MGID starts with 0xFF and has no reserved flag. A link-local one with "
            "the signature 0xA01B is for the SA to choose.",
    .section = "15.2.5.17",
    .iba_ids = "o15-0.1.5 o15-0.1.6",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM osm_sa_mcmember_record.c quotes it.",
});

inline Rule kGroupRealizable = Define({
    .id = "sa.group-realizable",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A group is created only with an MTU and a rate that meet the request's selectors and "
            "that its creator's link can carry.",
    .section = "15.2.5.17",
    .iba_ids = "o15-0.1.8",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM doc/opensm_release_notes-3.3.txt states it; opa-fm sa_McMemberRecord.c.",
});

inline Rule kIpoibGroups = Define({
    .id = "sa.ipoib-groups",
    .role = Role::kSa,
    .level = Level::kPractice,
    .text = "An IPoIB group is created only with the keys and route of its broadcast group.",
    .basis = Basis::kInferred,
    .evidence = "OpenSM osm_sa_mcmember_record.c enforces what RFC 4391 asks of hosts.",
});

inline Rule kGroupJoined = Define({
    .id = "sa.group-joined",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A Set with a group's MGID, a PortGID and a JoinState joins the port. The answer has "
            "the group's parameters, and all JoinState bits that this port has asked for.",
    .section = "15.2.5.17",
    .iba_ids = "o15-0.2.4 o15-0.1.11",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM osm_sa_mcmember_record.c quotes it; opa-fm sa_McMemberRecord.c agrees.",
});

inline Rule kJoinMustFit = Define({
    .id = "sa.join-must-fit",
    .role = Role::kSa,
    .level = Level::kMust,
    .text =
        "A join is refused, and changes nothing, if the group or the port is unknown, JoinState "
        "is 0, a component differs from the group's, or the port lacks the group's partition, "
        "MTU or rate.",
    .section = "15.2.5.17",
    .iba_ids = "o15-0.1.13 o15-0.2.4",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM osm_sa_mcmember_record.c quotes it. opa-fm sa_McMemberRecord.c compares "
                "some components, but neither of the two compares MLID or Scope.",
});

inline Rule kProxyJoin = Define({
    .id = "sa.proxy-join",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "The SA sets ProxyJoin when another port made the join. Then any member of the group's "
            "partition may change the membership, and otherwise only the port itself.",
    .section = "15.2.5.17",
    .iba_ids = "o15-0.1.2 o15-0.2.1",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM osm_sa_mcmember_record.c quotes it. python-rdma and rdma-core put the bit "
                "first in byte 49.",
});

inline Rule kGroupLeft = Define({
    .id = "sa.group-left",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A Delete names a member and some of its JoinState bits, and clears just those. Any "
            "other Delete is refused and changes nothing.",
    .section = "15.2.5.17",
    .iba_ids = "o15-0.1.14 o15-0.1.15",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM osm_sa_mcmember_record.c quotes it; opa-fm sa_McMemberRecord.c agrees.",
});

inline Rule kLeaveShowsRest = Define({
    .id = "sa.leave-shows-rest",
    .role = Role::kSa,
    .level = Level::kPractice,
    .text = "The answer to a leave shows the JoinState bits that are left.",
    .section = "15.2.5.17",
    .basis = Basis::kInferred,
    .evidence = "OpenSM osm_multicast.c, and osmtest expects it. opa-fm echoes the request.",
});

inline Rule kGroupEnds = Define({
    .id = "sa.group-ends",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A group ends, with all its records, when its last full member leaves the group or the "
            "subnet.",
    .section = "15.2.5.17",
    .iba_ids = "o15-0.2-1.9",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM commit 4d6e504b cites it; opa-fm sa_McMemberRecord.c agrees.",
});

inline Rule kGroupsListed = Define({
    .id = "sa.groups-listed",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A trusted query lists each member. An untrusted one lists each group of its "
            "partitions once, with PortGID, JoinState and ProxyJoin zero.",
    .section = "15.2.5.17",
    .iba_ids = "o15-0.1.16",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM osm_sa_mcmember_record.c; opa-fm sa_McMemberRecord.c.",
});

inline Rule kMulticastDelivered = Define({
    .id = "sa.multicast-delivered",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A member's packet to the group's MLID reaches each other full member and non-member "
            "once, and no port outside the group.",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM osm_mcast_mgr.c; opa-fm sm_multicast.c.",
});

inline Rule kSendOnlyGetsNothing = Define({
    .id = "sa.send-only-gets-nothing",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A port that joins only to send can send, and receives nothing.",
    .section = "15.2.5.17",
    .iba_ids = "o15-0.1.12",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM doc/opensm_release_notes-3.3.txt states it, and that OpenSM lacks it; "
                "opa-fm sm_multicast.c treats such members apart.",
});

inline Rule kJoinShouldFit = Define({
    .id = "sa.join-should-fit",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "A join is also refused if its MLID, Scope or PacketLifeTime does not fit the group.",
    .section = "15.2.5.17",
    .basis = Basis::kInferred,
    .evidence = "Reasoned from sa.join-must-fit. Neither OpenSM nor opa-fm compares these.",
});

}  // namespace ibconform::req
