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
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM osm_sa_path_record.c and opa-fm sa_PathRecord.c both walk the route.",
});

inline Rule kPathIsBest = Define({
    .id = "sa.path-is-best",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "Unless the query asks for less, a path has the largest MTU and rate of its route, and "
            "a lifetime above zero.",
    .section = "15.2.5.16",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM osm_sa_path_record.c; opa-fm sa_PathRecord.c.",
});

inline Rule kPathEnds = Define({
    .id = "sa.path-ends",
    .role = Role::kSa,
    .level = Level::kMust,
    .text =
        "Each end of a path is named by GID, by LID or by both, and an open destination stands "
        "for all. No path is given for an unknown address, or for a GID and a LID of two ports.",
    .section = "15.2.5.16",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM osm_sa_path_record.c and commit 80ca4010; opa-fm sa_PathRecord.c, which "
                "does not compare GID and LID.",
});

inline Rule kPathCount = Define({
    .id = "sa.path-count",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A table has at most NumbPath different paths for each pair of ports. A Get has one.",
    .section = "15.2.5.16",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM osm_sa_path_record.c and opa-fm sa_PathRecord.c both cite the "
                "specification.",
});

inline Rule kPathsAsManyAsAsked = Define({
    .id = "sa.paths-as-many-as-asked",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "Each pair of a source's and a destination's LIDs is a path, up to NumbPath. The "
            "preferred come first.",
    .section = "15.2.5.16",
    .basis = Basis::kInferred,
    .evidence = "OpenSM osm_sa_path_record.c.",
});

inline Rule kSelectors = Define({
    .id = "sa.selectors",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "An MTU, rate or lifetime in an answer is greater than, less than or equal to the "
            "query's, as its selector says. Rates compare by speed, not by code.",
    .section = "15.2.5.16",
    .basis = Basis::kTwoSources,
    .evidence =
        "OpenSM osm_sa_path_record.c and opa-fm sa_PathRecord.c. For a group's lifetime, opa-fm "
        "sa_McMemberRecord.c applies the selector when it creates one; for a join, OpenSM "
        "osm_sa_mcmember_record.c quotes o15-0.2.4, by which each component has to match.",
});

inline Rule kPathCanBeLess = Define({
    .id = "sa.path-can-be-less",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "A query for a smaller MTU, or for less than a rate, gets the path with a lower value.",
    .section = "15.2.5.16",
    .basis = Basis::kInferred,
    .evidence = "OpenSM osm_sa_path_record.c.",
});

inline Rule kUndefinedCodesRefused = Define({
    .id = "sa.undefined-codes-refused",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A request that names an undefined MTU or rate code is refused as invalid.",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM commit 687e1f81 and its like for paths; opa-fm sa_PathRecord.c and "
                "sa_McMemberRecord.c.",
});

inline Rule kLoopbackLifetime = Define({
    .id = "sa.loopback-lifetime",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "The path from a port to itself has PacketLifeTime 0.",
    .section = "15.2.5.16",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM osm_sa_path_record.c cites the PathRecord table of release 1.2.",
});

inline Rule kWholeServiceId = Define({
    .id = "sa.whole-service-id",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A mask with just one of ServiceID's two bits gets ERR_INSUFFICIENT_COMPONENTS.",
    .section = "15.2.5.16",
    .basis = Basis::kInferred,
    .evidence = "OpenSM commits f929ac16 and fbe0d027.",
});

inline Rule kLinkLocalGids = Define({
    .id = "sa.link-local-gids",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "A port can be named by its link-local GID, whatever the subnet's prefix.",
    .basis = Basis::kInferred,
    .evidence = "OpenSM osm_sa_path_record.c, and commit 0a8d9392 for multicast.",
});

inline Rule kPathsStayInPartition = Define({
    .id = "sa.paths-stay-in-partition",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A path is given just if the requester, the source and the destination pairwise share "
            "a partition, and its ends share the one that the query names.",
    .iba_ids = "C15-0.1.21",
    .basis = Basis::kQuoted,
    .evidence = "opa-fm sa_PathRecord.c cites it; OpenSM osm_sa_path_record.c agrees.",
});

inline Rule kPathToGroup = Define({
    .id = "sa.path-to-group",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A path to an MGID has the group's MLID and parameters.",
    .section = "15.2.5.16",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM osm_sa_path_record.c; opa-fm sa_PathRecord.c.",
});

inline Rule kPathToGroupForMembers = Define({
    .id = "sa.path-to-group-for-members",
    .role = Role::kSa,
    .level = Level::kPractice,
    .text = "Only a member has a path to a group, since the switches route for no other port.",
    .basis = Basis::kInferred,
    .evidence = "OpenSM osm_sa_path_record.c.",
});

inline Rule kPathHasLane = Define({
    .id = "sa.path-has-lane",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A path has an SL that its route maps to a data lane, and not to VL15, which drops it.",
    .section = "15.2.5.16",
    .basis = Basis::kInferred,
    .evidence = "OpenSM osm_sa_path_record.c.",
});

inline Rule kPathThroughRouter = Define({
    .id = "sa.path-through-router",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "A path to a GID of another subnet keeps that GID, leads to the LID of a router for "
            "its prefix, and has a HopLimit above 1.",
    .section = "15.2.5.16",
    .basis = Basis::kInferred,
    .evidence = "OpenSM osm_sa_path_record.c.",
});

inline Rule kMultiPath = Define({
    .id = "sa.multipath",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "GetMulti is answered, under PathRecord's attribute id, with at most NumbPath paths "
            "from its sources to its destinations that meet its constraints.",
    .section = "15.2.5.20",
    .iba_ids = "o15-0.2.7 o15-0.2-1.11 C15-0.1.8.7 C15-0.1.19",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM osm_sa_multipath_record.c quotes it.",
});

inline Rule kMultiPathNeedsEnds = Define({
    .id = "sa.multipath-needs-ends",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A GetMulti without both counts, or with a count of 0, is refused.",
    .section = "15.2.5.20",
    .basis = Basis::kInferred,
    .evidence = "OpenSM osm_sa_multipath_record.c.",
});

inline Rule kMultiPathIndependent = Define({
    .id = "sa.multipath-independent",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "Two independent paths between two pairs of ports have no end in common.",
    .section = "15.2.5.20",
    .basis = Basis::kInferred,
    .evidence = "OpenSM osm_sa_multipath_record.c, for path migration.",
});

}  // namespace ibconform::req
