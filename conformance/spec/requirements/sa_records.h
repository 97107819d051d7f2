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
    .basis = Basis::kTwoSources,
    .evidence = "python-rdma iba_15.xml and OpenSolaris sa_recs.h describe the records; OpenSM and "
                "opa-fm fill them from their sweeps.",
});

inline Rule kRecordsReserveZeros = Define({
    .id = "sa.reserved-fields-zero",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "The reserved fields of a record are zero, and so are the port numbers in a host's "
            "SL-to-VL record.",
    .basis = Basis::kInferred,
    .evidence = "OpenSM clears each record before it fills it.",
});

inline Rule kBaseLids = Define({
    .id = "sa.base-lids",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "Any LID of a port finds its records, and they show its base LID.",
    .iba_ids = "C15-0.1.11",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM doc/opensm_release_notes_ibg2-2.0.1.txt states the second half. Its "
                "handlers and opa-fm sa_NodeRecord.c accept each LID of the range.",
});

inline Rule kLegacySpeeds = Define({
    .id = "sa.legacy-speeds",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "A port at an extended speed shows QDR in the old speed fields of its PortInfoRecord, "
            "unless the query's Options ask for PortInfo as it is.",
    .section = "15.2.5.3",
    .basis = Basis::kInferred,
    .evidence = "OpenSM osm_sa_portinfo_record.c.",
});

inline Rule kMKeyHidden = Define({
    .id = "sa.m-key-hidden",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "PortInfoRecords show the M_Key to trusted requests, and 0 to others.",
    .section = "15.2.5.3",
    .iba_ids = "C15-0.1.23.1 C15-0.2.2",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM osm_sa_portinfo_record.c; opa-fm sa_PortInfoRecord.c.",
});

inline Rule kSmKeyHidden = Define({
    .id = "sa.sm-key-hidden",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "SMInfoRecords show SM_Key 0 to untrusted requests.",
    .section = "15.2.5.10",
    .basis = Basis::kInferred,
    .evidence = "OpenSM osm_sa_sminfo_record.c never shows it. The key would let a host command "
                "the SM.",
});

inline Rule kPKeyTablesHidden = Define({
    .id = "sa.p-key-tables-hidden",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "P_KeyTableRecords go to trusted requests only.",
    .section = "15.2.5.11",
    .iba_ids = "C15-0.1.23.2 C15-0.2.2",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM osm_sa_pkey_record.c; opa-fm sa_PartitionRecord.c.",
});

inline Rule kRecordsStayInPartition = Define({
    .id = "sa.records-stay-in-partition",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "An untrusted request sees the records of just those ports that it shares a partition "
            "with.",
    .iba_ids = "C15-0.1.21",
    .basis = Basis::kQuoted,
    .evidence = "opa-fm sa_PortInfoRecord.c cites it; each of OpenSM's handlers checks it.",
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
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM osm_sa_guidinfo_record.c; Linux drivers/infiniband/hw/mlx4/alias_GUID.c is "
                "a client that relies on it.",
});

inline Rule kAliasRefusals = Define({
    .id = "sa.alias-refusals",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A change of GUIDs is refused if it lacks LID or BlockNum, names an unknown port or "
            "block, touches the port's own GUID, or deletes an alias that is in a multicast group. "
            "A port outside the partition changes nothing.",
    .section = "15.2.5.18",
    .basis = Basis::kInferred,
    .evidence = "OpenSM osm_sa_guidinfo_record.c, and its commits 6c6e4cce and e6ec61fd.",
});

inline Rule kAliasEndsWithPort = Define({
    .id = "sa.alias-ends-with-port",
    .role = Role::kSa,
    .level = Level::kPractice,
    .text = "The aliases of a port that has left the subnet are free for others, also once it"
            " is back.",
    .basis = Basis::kInferred,
    .evidence = "OpenSM opensm/osm_drop_mgr.c.",
});

inline Rule kAliasesAreListed = Define({
    .id = "sa.aliases-listed",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "A query for the paths to all destinations gives those to aliases too.",
    .basis = Basis::kInferred,
    .evidence = "OpenSM opensm/osm_sa_path_record.c, osm_pr_process_half.",
});

}  // namespace ibconform::req
