// Rules for PathRecord and MultiPathRecord queries.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kPathHolds = Define({
    .id = "sa.path-holds",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "Ports that can reach each other have a path. It gives their GIDs and LIDs, a key that "
            "both hold, and an exact MTU and rate that each link of the real route can carry.",
    .section = "15.2.5.16",
    .sources = {Demands(kLinux, "drivers/infiniband/core/cm.c", 1547,
                        "takes a connection's MTU from the path"),
                Demands(kOpenSolaris, "usr/src/uts/common/io/ib/mgt/ibcm/ibcm_path.c", 2017,
                        "rejects a path whose MTU is no valid code"),
                Demands(kOpenSm.At("6fdd84495fdf"), "opensm/osm_sa_path_record.c", 382,
                        "this commit mends the rate taken from a switch port on the route"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_PathRecord.c", 908,
                     "lowers the MTU to that of each port on the route")},
});

inline Rule kPathIsBest = Define({
    .id = "sa.path-is-best",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "Unless the query asks for less, a path has the largest MTU and rate of its route, and "
            "a lifetime above zero.",
    .section = "15.2.5.16",
    .sources = {Demands(kOpenSm.At("6fdd84495fdf"), "opensm/osm_sa_path_record.c", 382,
                        "this commit mends a rate that was lower than the route's"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_PathRecord.c", 802,
                     "gives the largest MTU that both ends of a link have")},
});

inline Rule kPathEnds = Define({
    .id = "sa.path-ends",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "Each end of a path is named by GID, by LID or by both, and an open destination "
            "stands for all. No path is given for an unknown address.",
    .section = "15.2.5.16",
    .sources = {Demands(kRdmaCore, "infiniband-diags/saquery.c", 1049,
                        "asks for paths by either end's GID or LID"),
                Demands(kOpenSm, "osmtest/osmtest.c", 783,
                        "tests a query that leaves one end open"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_PathRecord.c", 359,
                     "gives the paths to all ports when no destination is named"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_PathRecord.c", 383,
                     "gives no path to an unknown GUID")},
});

inline Rule kPathCount = Define({
    .id = "sa.path-count",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A table has at most NumbPath different paths for each pair of ports. A Get for one "
            "pair has one.",
    .section = "15.2.5.16",
    .sources = {Demands(kOpaFm, "Esm/ib/src/smi/sa/sa_PathRecord.c", 271,
                        "cites the specification for a NumbPath of 1 in any Get"),
                Demands(kLinux, "drivers/infiniband/core/cma.c", 2921,
                        "asks with a Get for one path between two ports"),
                Does(kOpenSm, "opensm/osm_sa_path_record.c", 1184,
                     "stops at NumbPath paths for a pair")},
});

inline Rule kOpenGetPicksOne = Define({
    .id = "sa.open-get-picks-one",
    .role = Role::kSa,
    .level = Level::kPractice,
    .text = "A Get of a path that leaves one end open is answered with one of the paths.",
    .sources = {Does(kOpenSm, "opensm/osm_sa_path_record.c", 1519,
                     "ends its search at the first path when the method is Get")},
    .evidence = "opa-fm answers ERR_TOO_MANY_RECORDS.",
});

inline Rule kPathsAsManyAsAsked = Define({
    .id = "sa.paths-as-many-as-asked",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "Each pair of a source's and a destination's LIDs is a path, up to NumbPath. The "
            "preferred come first, and a GetMulti gives no pair twice.",
    .section = "15.2.5.16",
    .sources = {Does(kOpenSm, "opensm/osm_sa_path_record.c", 1124,
                     "orders the pairs of LIDs by preference"),
                Does(kOpenSm, "opensm/osm_sa_multipath_record.c", 1525,
                     "takes the pairs of ports in turn, until it has NumbPath paths")},
});

inline Rule kSelectors = Define({
    .id = "sa.selectors",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "An MTU or rate in an answer, or a path's lifetime, is greater than, less than or "
            "equal to the request's, as its selector says. Rates compare by speed, not by code.",
    .section = "15.2.5.16",
    .sources = {Demands(kOpenSm, "doc/opensm_release_notes_openib-3.0.13.txt", 238,
                        "lists ignored selectors of paths among the mended bugs"),
                Demands(kOpenSm, "osmtest/osmt_multicast.c", 2005,
                        "tests that a join whose rate does not fit is refused"),
                Demands(kOpenSolaris, "usr/src/uts/common/io/ib/mgt/ibcm/ibcm_path.c", 1314,
                        "limits a path's lifetime with a selector"),
                Demands(kLinux, "drivers/infiniband/core/multicast.c", 255,
                        "applies the three selectors to a second local join"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_McMemberRecord.c", 573,
                     "applies the selector to rates by their speed")},
});

inline Rule kPathCanBeLess = Define({
    .id = "sa.path-can-be-less",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "A query for a smaller MTU, or for less than a rate, gets the path with a lower value.",
    .section = "15.2.5.16",
    .sources = {Does(kOpenSm, "opensm/osm_sa_path_record.c", 488,
                     "lowers the path's MTU to meet the selector")},
});

inline Rule kUndefinedCodesRefused = Define({
    .id = "sa.undefined-codes-refused",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A query for a path that names an undefined MTU or rate code is refused as invalid.",
    .sources = {Demands(kOpenSm.At("76f5b0991101"), "opensm/osm_sa_path_record.c", 1664,
                        "this commit refuses an undefined MTU code"),
                Demands(kOpenSm.At("485d0686abdf"), "opensm/osm_sa_path_record.c", 1654,
                        "this commit refuses an undefined rate code"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_PathRecord.c", 1078,
                     "refuses an MTU code out of range"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_PathRecord.c", 1105,
                     "refuses a rate code out of range")},
});

inline Rule kLoopbackLifetime = Define({
    .id = "sa.loopback-lifetime",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "The path from a port to itself has PacketLifeTime 0.",
    .section = "15.2.5.16",
    .sources = {Quotes(kOpenSm, "opensm/osm_sa_path_record.c", 471,
                       "gives the rule from the PathRecord table of release 1.2"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_PathRecord.c", 700,
                     "gives such a path lifetime 0")},
});

inline Rule kWholeServiceId = Define({
    .id = "sa.whole-service-id",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A mask with just one of ServiceID's two bits gets ERR_INSUFFICIENT_COMPONENTS.",
    .section = "15.2.5.16",
    .sources = {Demands(kOpenSm.At("f929ac163eb9"), "opensm/osm_sa_path_record.c", 1758,
                        "this commit refuses half a ServiceID")},
});

inline Rule kLinkLocalGids = Define({
    .id = "sa.link-local-gids",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "A port can be named by its link-local GID, whatever the subnet's prefix.",
    .sources = {Demands(kOpenSm.At("0a8d9392b649"), "opensm/osm_sa_mcmember_record.c", 1186,
                        "this commit lets a link-local PortGID join"),
                Does(kOpenSm, "opensm/osm_sa_path_record.c", 1335,
                     "takes a link-local GID as the end of a path")},
});

inline Rule kPathsStayInPartition = Define({
    .id = "sa.paths-stay-in-partition",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A path is given just if the requester, the source and the destination pairwise share "
            "a partition, and its ends share the one that the query names.",
    .iba_ids = "C15-0.1.21",
    .sources = {Quotes(kOpaFm, "Esm/ib/src/smi/sa/sa_PathRecord.c", 439,
                       "gives C15-0.1.21 as a pairwise check of the keys of requester, source and "
                       "destination"),
                Does(kOpenSm, "opensm/osm_sa_path_record.c", 1076, "checks the same three pairs")},
});

inline Rule kPathToGroup = Define({
    .id = "sa.path-to-group",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A path to an MGID has the group's MLID and parameters.",
    .section = "15.2.5.16",
    .sources = {Demands(kOpenSm, "osmtest/osmtest.c", 5549,
                        "asks for the path to the broadcast group"),
                Demands(kOpenSm, "doc/opensm_release_notes_openib-3.0.13.txt", 234,
                        "lists the byte order of such a path's HopLimit among the mended bugs"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_PathRecord.c", 600,
                     "copies the group's parameters into the path, all but TClass")},
});

inline Rule kPathToGroupForMembers = Define({
    .id = "sa.path-to-group-for-members",
    .role = Role::kSa,
    .level = Level::kPractice,
    .text = "Only a member has a path to a group, since the switches route for no other port.",
    .sources = {Does(kOpenSm, "opensm/osm_sa_path_record.c", 1583,
                     "gives no path to a group for a source that is no member")},
});

inline Rule kPathHasLane = Define({
    .id = "sa.path-has-lane",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A path has an SL that its route maps to a data lane, and not to VL15, which drops it.",
    .section = "15.2.5.16",
    .sources = {Does(kOpenSm, "opensm/osm_sa_path_record.c", 386,
                     "rules out each SL that a switch on the route maps to VL15")},
});

inline Rule kPathThroughRouter = Define({
    .id = "sa.path-through-router",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "A path to a GID of another subnet keeps that GID, leads to the LID of a router for "
            "its prefix, and has a HopLimit above 1.",
    .section = "15.2.5.16",
    .sources = {Does(kOpenSm, "opensm/osm_sa_path_record.c", 1392,
                     "looks for a router for a GID of another subnet")},
});

inline Rule kMultiPath = Define({
    .id = "sa.multipath",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "GetMulti is answered, under PathRecord's attribute id, with at most NumbPath paths "
            "from its sources to its destinations that meet its constraints.",
    .section = "15.2.5.20",
    .iba_ids = "o15-0.2.7 o15-0.2-1.11 C15-0.1.8.7 C15-0.1.19",
    .sources = {Quotes(kOpenSm, "opensm/osm_sa_multipath_record.c", 1677,
                       "gives o15-0.2.7: the answer has PathRecord's id and the paths that meet "
                       "the constraints"),
                Demands(kOpenSolaris, "usr/src/uts/common/io/ib/mgt/ibcm/ibcm_path.c", 1683,
                        "asks with a MultiPathRecord, and reads PathRecords")},
});

inline Rule kMultiPathNeedsEnds = Define({
    .id = "sa.multipath-needs-ends",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A GetMulti without both counts, or with a count of 0, is refused.",
    .section = "15.2.5.20",
    .sources = {Does(kOpenSm, "opensm/osm_sa_multipath_record.c", 1591,
                     "refuses a request without both counts")},
});

inline Rule kMultiPathIndependent = Define({
    .id = "sa.multipath-independent",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "Two independent paths between two pairs of ports have no end in common.",
    .section = "15.2.5.20",
    .sources = {Does(kOpenSm, "opensm/osm_sa_multipath_record.c", 1667,
                     "treats two paths between two pairs of ports apart, for path migration")},
});

}  // namespace ibconform::req
