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
    .sources = {Demands(kOpenSm, "osmtest/osmt_multicast.c", 416,
                        "tests for o15-0.1.4 that these components create a group with MGID 0"),
                Demands(kOpenSm, "osmtest/osmt_multicast.c", 1426,
                        "tests the flags, scope and signature of an MGID that the SA chose"),
                Demands(
                    kOpenSm, "opensm/osm_sa_mcmember_record.c", 669,
                    "gives o15-0.2.3, by which the SA supplies the components that are left out"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_McMemberRecord.c", 755,
                     "creates a group for a request that has these components and no MGID")},
    .evidence = "RFC 4392 1.3.2.1 describes the same, without a keyword.",
});

inline Rule kGroupHasOwnMlid = Define({
    .id = "sa.group-has-own-mlid",
    .role = Role::kSa,
    .level = Level::kPractice,
    .text = "While there are MLIDs to spare, each group gets one of its own.",
    .sources = {Does(kOpenSm, "opensm/osm_sa_mcmember_record.c", 156,
                     "looks for a free MLID for a new group")},
    .evidence = "opa-fm can be set to let groups share an MLID, and OpenSM does so for IPv6 on "
                "request.",
});

inline Rule kMlidsAreUsedUp = Define({
    .id = "sa.mlids-used-up",
    .role = Role::kSa,
    .level = Level::kPractice,
    .text = "An SA creates groups until the smallest multicast table is full, then answers "
            "ERR_NO_RESOURCES, and reuses the MLID of a group that has ended.",
    .sources = {Does(kOpenSm, "opensm/osm_sw_info_rcv.c", 225,
                     "takes the highest MLID from the smallest multicast table"),
                Does(kOpenSm, "opensm/osm_sa_mcmember_record.c", 912,
                     "refuses a new group when no MLID is free")},
});

inline Rule kGroupNeedsComponents = Define({
    .id = "sa.group-needs-components",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A creation with too few components gets ERR_INSUFFICIENT_COMPONENTS, and one without "
            "a full member ERR_REQ_INVALID.",
    .section = "15.2.5.17",
    .iba_ids = "o15-0.1.3 o15-0.1.9",
    .sources = {Demands(kOpenSm, "osmtest/osmt_multicast.c", 411,
                        "tests for o15-0.1.3 that too few components get this status"),
                Demands(kOpenSm, "osmtest/osmt_multicast.c", 427,
                        "tests for o15-0.1.9 that a creation without FullMember is invalid"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_McMemberRecord.c", 755,
                     "answers too few components with the same status")},
});

inline Rule kMgidValid = Define({
    .id = "sa.mgid-valid",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A new group's MGID starts with 0xFF and has no reserved flag. A link-local one with "
            "the signature 0xA01B is for the SA to choose.",
    .section = "15.2.5.17",
    .iba_ids = "o15-0.1.5 o15-0.1.6",
    .sources = {Quotes(kOpenSm, "opensm/osm_sa_mcmember_record.c", 530,
                       "gives o15-0.1.5, with the format, the flags and the signature"),
                Demands(kOpenSm, "osmtest/osmt_multicast.c", 421,
                        "tests for o15-0.1.6 that such MGIDs are refused")},
});

inline Rule kGroupRealizable = Define({
    .id = "sa.group-realizable",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A group is created only with an MTU, a rate and a lifetime that meet the request's "
            "selectors, and that its creator's link can carry.",
    .section = "15.2.5.17",
    .iba_ids = "o15-0.1.8",
    .sources = {Quotes(kOpenSm, "doc/opensm_release_notes-3.3.txt", 569,
                       "gives o15-0.1.8: a creation whose fields cannot be met is invalid"),
                Demands(kOpenSm, "osmtest/osmt_multicast.c", 1081,
                        "tests that a lifetime which cannot be met is refused"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_McMemberRecord.c", 525,
                     "refuses an MTU that the port cannot carry"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_McMemberRecord.c", 658,
                     "chooses the lifetime by the request's selector")},
});

inline Rule kIpoibGroups = Define({
    .id = "sa.ipoib-groups",
    .role = Role::kSa,
    .level = Level::kPractice,
    .text = "An IPoIB group is created only with the keys and route of its broadcast group.",
    .sources = {Does(kOpenSm, "opensm/osm_sa_mcmember_record.c", 856,
                     "holds a new IPoIB group against its broadcast group")},
    .evidence = "RFC 4391 asks this of hosts, and not of the SA.",
});

inline Rule kGroupJoined = Define({
    .id = "sa.group-joined",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A Set with a group's MGID, a PortGID and a JoinState joins the port. The answer has "
            "the group's parameters, and all JoinState bits that this port has asked for. A "
            "configured broadcast group can always be joined so.",
    .section = "15.2.5.17",
    .iba_ids = "o15-0.2.4 o15-0.1.11",
    .sources = {Demands(kOpenSm, "opensm/osm_sa_mcmember_record.c", 1345,
                        "gives o15-0.2.4, by which such a Set joins the port"),
                Demands(kOpenSm, "osmtest/osmt_multicast.c", 430,
                        "tests for o15-0.1.11 that a further join adds to the JoinState"),
                Demands(kLinux, "drivers/infiniband/ulp/ipoib/ipoib_multicast.c", 486,
                        "joins the broadcast group with too few components to create it"),
                Demands(kLinux, "drivers/infiniband/ulp/ipoib/ipoib_multicast.c", 235,
                        "takes the Q_Key and the MTU from the answer"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_McMemberRecord.c", 1144,
                     "answers with the bits that the member already had too")},
});

inline Rule kJoinMustFit = Define({
    .id = "sa.join-must-fit",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A join is refused, and changes nothing, if the group or the port is unknown, "
            "JoinState is 0, a key or a field of the route differs from the group's, or the port "
            "lacks the group's partition, MTU or rate.",
    .section = "15.2.5.17",
    .iba_ids = "o15-0.1.13 o15-0.2.4",
    .sources = {Demands(kOpenSm, "doc/opensm_release_notes_ibg2-2.0.1.txt", 200,
                        "gives o15-0.1.13: a join that cannot be realized is invalid"),
                Demands(kOpenSm.At("5e50a3c4e7fc"), "opensm/osm_sa_mcmember_record.c", 1200,
                        "this commit refuses a port outside the group's partition"),
                Demands(kOpenSm.At("0fa5fc1ceb88"), "opensm/osm_sa_mcmember_record.c", 1180,
                        "this commit keeps a refused join from removing other members"),
                Demands(kLinux, "drivers/infiniband/core/multicast.c", 283,
                        "refuses a second local join unless each named component fits the group"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_McMemberRecord.c", 989,
                     "refuses a join with another Q_Key, P_Key or SL")},
});

inline Rule kProxyJoin = Define({
    .id = "sa.proxy-join",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "The SA sets ProxyJoin when another port made the join. Then any member of the group's "
            "partition may change the membership, and otherwise only the port itself.",
    .section = "15.2.5.17",
    .iba_ids = "o15-0.1.2 o15-0.2.1",
    .sources = {Quotes(
                    kOpenSm, "opensm/osm_sa_mcmember_record.c", 371,
                    "gives o15-0.2.1, on who may change a membership with and without ProxyJoin"),
                Demands(kRdmaCore, "libibumad/umad_sa_mcm.h", 162,
                        "reads ProxyJoin from the first bit of its byte"),
                Does(kPythonRdma, "codegen/iba_15.xml", 286,
                     "lays ProxyJoin out as the first bit of byte 49")},
});

inline Rule kGroupLeft = Define({
    .id = "sa.group-left",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A Delete names a member and some of its JoinState bits, and clears just those. Any "
            "other Delete is refused and changes nothing.",
    .section = "15.2.5.17",
    .iba_ids = "o15-0.1.14 o15-0.1.15",
    .sources = {Quotes(kOpenSm, "opensm/osm_sa_mcmember_record.c", 458,
                       "gives o15-0.1.14, with the four conditions of a valid Delete"),
                Demands(kOpenSm, "osmtest/osmt_multicast.c", 439,
                        "tests that a Delete of some bits leaves the others"),
                Demands(kLinux, "drivers/infiniband/core/multicast.c", 475,
                        "gives up only the bits that no local user needs, and counts on the rest"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_McMemberRecord.c", 1480,
                     "clears just the named bits")},
});

inline Rule kLeaveShowsRest = Define({
    .id = "sa.leave-shows-rest",
    .role = Role::kSa,
    .level = Level::kPractice,
    .text = "The answer to a leave shows the JoinState bits that are left.",
    .section = "15.2.5.17",
    .sources = {Demands(kOpenSm, "osmtest/osmt_multicast.c", 2102,
                        "tests that the answer to a partial leave has the remaining bits")},
    .evidence = "opa-fm echoes the request.",
});

inline Rule kGroupEnds = Define({
    .id = "sa.group-ends",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A group ends, with all its records, when its last full member leaves it.",
    .section = "15.2.5.17",
    .iba_ids = "o15-0.2-1.9",
    .sources = {Quotes(kOpenSm.At("4d6e504bd0a4"), "opensm/osm_multicast.c", 153,
                       "the message of this commit gives o15-0.2-1.9, which says so"),
                Demands(kOpenSm, "osmtest/osmt_multicast.c", 444,
                        "tests that the group is gone after the last full member's Delete"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_McMemberRecord.c", 1507,
                     "deletes the other members and the group with the last full member")},
    .evidence = "RFC 4392 1.3.2.2, which is older, says only that the SM may.",
});

inline Rule kLostMemberLeaves = Define({
    .id = "sa.lost-member-leaves",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A port that has left the subnet leaves its groups.",
    .sources = {Does(kOpenSm, "opensm/osm_drop_mgr.c", 236,
                     "removes a lost port from each of its groups"),
                Does(kOpaFm, "Esm/ib/src/smi/sm/sm_topology.c", 2752,
                     "removes a lost port from each of its groups")},
});

inline Rule kGroupsListed = Define({
    .id = "sa.groups-listed",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A trusted query lists each member. An untrusted one lists each group of its "
            "partitions once, with PortGID, JoinState and ProxyJoin zero.",
    .section = "15.2.5.17",
    .iba_ids = "o15-0.1.16",
    .sources = {Demands(kOpenSm, "opensm/osm_sa_mcmember_record.c", 1676,
                        "cites the specification's page for the three fields that must be zero"),
                Demands(kOpaFm, "Esm/ib/src/smi/sa/sa_McMemberRecord.c", 1851,
                        "cites the specification for one record a group"),
                Demands(kOpenSm, "osmtest/osmt_multicast.c", 448,
                        "tests for o15-0.1.16 that a table lists the groups")},
});

inline Rule kGroupsByLifetime = Define({
    .id = "sa.groups-by-lifetime",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "A query with a PacketLifeTime and its selector lists just the groups that meet it.",
    .section = "15.2.5.17",
    .sources = {Demands(kRdmaCore, "infiniband-diags/saquery.c", 1203, "offers such a query")},
    .evidence = "OpenSM and opa-fm both leave the lifetime out of the comparison, and say so.",
});

inline Rule kUndefinedGroupCodes = Define({
    .id = "sa.undefined-group-codes",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "A request about a group that names an undefined MTU or rate code is refused as "
            "invalid.",
    .sources = {Demands(kOpenSm.At("687e1f81eff0"), "opensm/osm_sa_mcmember_record.c", 1455,
                        "this commit refuses an undefined MTU code")},
    .evidence = "opa-fm reads such a code as a number.",
});

inline Rule kMulticastDelivered = Define({
    .id = "sa.multicast-delivered",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A member's packet to the group's MLID reaches each other full member and non-member "
            "once, and no port that is in no group of that MLID.",
    .sources = {Demands(kOpenSm, "doc/opensm_release_notes_openib-3.0.13.txt", 439,
                        "says that its own tests check a group's routes for completeness"),
                Demands(kLinux, "drivers/infiniband/ulp/ipoib/ipoib_multicast.c", 278,
                        "sends a group's packets to its MLID"),
                Does(kOpaFm, "Esm/ib/src/smi/sm/sm_multicast.c", 910,
                     "routes a group to the ports of its full members and non-members")},
});

inline Rule kSendOnlyGetsNothing = Define({
    .id = "sa.send-only-gets-nothing",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A port that joins only to send can send, and receives nothing.",
    .section = "15.2.5.17",
    .iba_ids = "o15-0.1.12",
    .sources = {Quotes(kOpenSm, "doc/opensm_release_notes-3.3.txt", 565,
                       "gives o15-0.1.12, and lists it as unsupported"),
                Does(kOpaFm, "Esm/ib/src/smi/sm/sm_multicast.c", 913,
                     "routes nothing to the port of a send-only member")},
});

inline Rule kJoinShouldFit = Define({
    .id = "sa.join-should-fit",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "A join is also refused if its MLID, Scope or PacketLifeTime does not fit the group.",
    .section = "15.2.5.17",
    .sources = {Does(kOpenSm, "opensm/osm_sa_mcmember_record.c", 1355,
                     "lets a port join when all named components match, and is silent on the rest"),
                Does(kLinux, "drivers/infiniband/core/multicast.c", 308,
                     "refuses a second local join whose lifetime does not fit")},
    .evidence = "Neither OpenSM nor opa-fm compares these.",
});

}  // namespace ibconform::req
