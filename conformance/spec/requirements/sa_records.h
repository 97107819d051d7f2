// Rules for the SA's records of nodes, ports, links and tables, and for who may see them.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kRecordsAreTrue = Define({
    .id = "sa.records-are-true",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "Each node, port, link and table block in use has one record, which holds what its "
            "agent holds. What has left the subnet has none.",
    .section = "15.2.5",
    .sources = {Demands(kOpenSm, "doc/opensm_release_notes_openib-2.0.5.txt", 313,
                        "says that osmtest verifies the records of all ports, nodes and links"),
                Demands(kOpenSm.At("fb1cb54ea7ab"), "opensm/osm_sa_lft_record.c", 100,
                        "this commit mends the byte order of a block's number"),
                Demands(kRdmaCore, "srp_daemon/srp_daemon.c", 1365,
                        "finds its targets by walking the table of NodeRecords"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_LinkRecord.c", 155,
                     "fills a LinkRecord from the swept subnet")},
});

inline Rule kRecordsReserveZeros = Define({
    .id = "sa.reserved-fields-zero",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "The reserved fields of a record are zero, and so are the port numbers in a host's "
            "SL-to-VL record.",
    .sources =
        {Demands(
             kIbAccess, "IbAccess/Common/Inc/ib_mad.h", 253,
             "says that reserved components are to be sent as zero, unless they echo the request"),
         Does(kOpenSm, "opensm/osm_sa_node_record.c", 95, "clears a record before it fills it")},
});

inline Rule kBaseLids = Define({
    .id = "sa.base-lids",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "Any LID of a port finds the records of its node, its PortInfo and its tables. Each "
            "record shows the base LID.",
    .iba_ids = "C15-0.1.11",
    .sources = {Demands(kOpenSm, "doc/opensm_release_notes_ibg2-2.0.1.txt", 208,
                        "gives C15-0.1.11: responses have base LIDs only"),
                Demands(kOpenSm, "osmtest/osmtest.c", 5701,
                        "tests that a port's second LID finds its PortInfoRecord"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_NodeRecord.c", 641,
                     "finds a NodeRecord by any LID of the port"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_PartitionRecord.c", 174,
                     "finds a port's table by any of its LIDs")},
});

inline Rule kLinksByAnyLid = Define({
    .id = "sa.links-by-any-lid",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "Any LID of a port finds its LinkRecords.",
    .section = "15.2.5.13",
    .sources = {Does(kOpenSm, "opensm/osm_sa_link_record.c", 177,
                     "masks the LID of the query with the LMC")},
    .evidence = "opa-fm compares the base LID only.",
});

inline Rule kLegacySpeeds = Define({
    .id = "sa.legacy-speeds",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "A port at an extended speed shows QDR in the old speed fields of its PortInfoRecord, "
            "unless the query's Options ask for PortInfo as it is.",
    .section = "15.2.5.3",
    .sources = {Does(kOpenSm, "opensm/osm_sa_portinfo_record.c", 118,
                     "adds QDR to the old fields unless Options asks otherwise")},
});

inline Rule kMKeyHidden = Define({
    .id = "sa.m-key-hidden",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "PortInfoRecords show the M_Key to trusted requests, and 0 to others.",
    .section = "15.2.5.3",
    .iba_ids = "C15-0.1.23.1 C15-0.2.2",
    .sources = {Quotes(kOpenSm, "doc/opensm_release_notes_ibg2-2.0.1.txt", 149,
                       "gives C15-0.1.23.1, which says so"),
                Quotes(kOpaFm, "Esm/ib/src/smi/sa/sa_PortInfoRecord.c", 171,
                       "gives C15-0.2.2: the M_Key is zero for an untrusted request")},
});

inline Rule kSmKeyHidden = Define({
    .id = "sa.sm-key-hidden",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "SMInfoRecords show SM_Key 0 to untrusted requests.",
    .section = "15.2.5.10",
    .sources = {Does(kOpenSm, "opensm/osm_sa_sminfo_record.c", 106,
                     "fills in each field of the SMInfo but the key")},
    .evidence = "The key would let a host command the SM.",
});

inline Rule kPKeyTablesHidden = Define({
    .id = "sa.p-key-tables-hidden",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "P_KeyTableRecords go to trusted requests only.",
    .section = "15.2.5.11",
    .iba_ids = "C15-0.1.23.2 C15-0.2.2",
    .sources = {Quotes(kOpenSm, "doc/opensm_release_notes_ibg2-2.0.1.txt", 154,
                       "gives C15-0.1.23.2, which says so"),
                Quotes(kOpaFm, "Esm/ib/src/smi/sa/sa_PartitionRecord.c", 147,
                       "gives C15-0.2.2, which says so")},
});

inline Rule kRecordsStayInPartition = Define({
    .id = "sa.records-stay-in-partition",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "An untrusted request sees the records of just those ports that it shares a partition "
            "with.",
    .iba_ids = "C15-0.1.21",
    .sources =
        {Demands(
             kOpaFm, "Esm/ib/src/smi/sa/sa_PortInfoRecord.c", 481,
             "cites C15-0.1.21 for the pairwise check of keys before it gives a PortInfoRecord"),
         Does(kOpaFm, "Esm/ib/src/smi/sa/sa_NodeRecord.c", 631,
              "makes that check for a NodeRecord"),
         Does(kOpenSm, "opensm/osm_sa_node_record.c", 153, "makes it for a NodeRecord"),
         Does(kOpenSm, "opensm/osm_sa_link_record.c", 146, "makes it for a LinkRecord")},
});

inline Rule kAliasGuids = Define({
    .id = "sa.alias-guids",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "Set and Delete of a GUIDInfoRecord change the named entries of the port's GUID table, "
            "and no others. A GUID of 0 lets the SA choose. The answer shows the result, with 0 "
            "for a GUID that is taken. An alias names its port as the first GUID does.",
    .section = "15.2.5.18",
    .iba_ids = "C14-24.1.1.5 C14-62.1.1.22",
    .sources = {Demands(kLinux, "drivers/infiniband/hw/mlx4/alias_GUID.c", 354,
                        "takes a GUID of 0 in the answer for one that the SA has declined"),
                Demands(kLinux, "drivers/infiniband/hw/mlx4/alias_GUID.c", 535,
                        "sets and deletes the entries that its mask names"),
                Demands(kOpenSm, "doc/opensm_release_notes_ibg2-2.0.1.txt", 174,
                        "gives the two statements by which an SM lets GUIDInfo be assigned"),
                Does(kOpenSm, "opensm/osm_sa_guidinfo_record.c", 677,
                     "answers 0 for a GUID that is taken")},
});

inline Rule kAliasRefusals = Define({
    .id = "sa.alias-refusals",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A change of GUIDs is refused if it lacks LID or BlockNum, names an unknown port or "
            "block, touches the port's own GUID, or deletes an alias that is in a multicast group. "
            "A port outside the partition changes nothing.",
    .section = "15.2.5.18",
    .sources = {Demands(kOpenSm.At("6c6e4cced86f"), "opensm/osm_sa_guidinfo_record.c", 399,
                        "this commit refuses the block after the last"),
                Does(kOpenSm, "opensm/osm_sa_guidinfo_record.c", 420,
                     "refuses to delete the port's own GUID"),
                Does(kOpenSm, "opensm/osm_sa_guidinfo_record.c", 434,
                     "refuses to delete an alias that is in a group")},
});

inline Rule kAliasEndsWithPort = Define({
    .id = "sa.alias-ends-with-port",
    .role = Role::kSa,
    .level = Level::kPractice,
    .text = "The aliases of a port that has left the subnet are free for others, also once it"
            " is back.",
    .sources = {Does(kOpenSm, "opensm/osm_drop_mgr.c", 240, "forgets the aliases of a lost port")},
});

inline Rule kAliasesAreListed = Define({
    .id = "sa.aliases-listed",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "A query for the paths to all destinations gives those to aliases too.",
    .sources = {Does(kOpenSm, "opensm/osm_sa_path_record.c", 1507,
                     "walks all aliases for an open end")},
});

}  // namespace ibconform::req
