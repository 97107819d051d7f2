// Answers that carry no record, and bytes that carry no meaning.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kSpecificStatus = Define({
    .id = "sa.specific-status",
    .role = Role::kSa,
    .level = Level::kPractice,
    .text = "Where a status names the cause of a refusal, the SA gives that one: an invalid GID, "
            "no records, too many, too few components, or a method that the attribute lacks.",
    .sources = {Does(kOpenSm, "opensm/osm_sa_multipath_record.c", 1267, "names an invalid GID"),
                Does(kOpenSm, "opensm/osm_sa_node_record.c", 311,
                     "names a method that the attribute lacks")},
    .evidence = "SAs differ in these, and a client can do without them.",
});

inline Rule kBareResponseHeader = Define({
    .id = "sa.bare-response",
    .role = Role::kSa,
    .level = Level::kPractice,
    .text =
        "A refusal or an empty table has the request's modifier and component mask, and an RMPP "
        "header of its own. A table without records has AttributeOffset 0.",
    .sources = {Does(kOpenSm, "opensm/osm_sa.c", 397,
                     "copies the header into a refusal, and clears the offset of a table"),
                Does(kOpenSm, "opensm/osm_sa.c", 498, "gives an empty table the offset 0")},
});

inline Rule kSmResponseHeader = Define({
    .id = "sm.response-header",
    .role = Role::kSm,
    .level = Level::kShould,
    .text = "The SM's answer to a request or a trap has that one's header, but for the method and "
            "the status. Also when it refuses a command, it gives its own SMInfo.",
    .sources = {Does(kOpenSm, "opensm/osm_resp.c", 71,
                     "makes each answer from a copy of the request"),
                Does(kOpenSm, "opensm/osm_sminfo_rcv.c", 185,
                     "refuses a command with its own SMInfo")},
});

inline Rule kStrangersGetNothing = Define({
    .id = "sa.unknown-requester",
    .role = Role::kSa,
    .level = Level::kPractice,
    .text =
        "An untrusted request from a LID that no port has is given no record, since nothing says "
        "which partitions it may see. The SM goes on with its work.",
    .sources = {Does(kOpenSm, "opensm/osm_sa_node_record.c", 324,
                     "drops a request whose port it cannot find")},
});

inline Rule kUnusedBytesAreZero = Define({
    .id = "sm.unused-bytes",
    .role = Role::kSm,
    .level = Level::kShould,
    .text =
        "The SM and the SA send zeros in reserved fields, after the last hop of a route, and in "
        "the padding after an attribute, and so nothing of their memory.",
    .sources = {Does(kOpenSm, "opensm/osm_sminfo_rcv.c", 93,
                     "clears the whole payload before it fills in an SMInfo"),
                Does(kOpenSm, "opensm/osm_req.c", 399, "and the whole of a trap")},
    .evidence = "Receivers ignore these bytes. The harm is in what they give away.",
});

}  // namespace ibconform::req
