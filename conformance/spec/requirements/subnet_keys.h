// The M_Keys and P_Keys that an SM gives out.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kDefaultPartition = Define({
    .id = "sm.default-partition",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "Each end port holds 0xFFFF or 0x7FFF, and so can talk to the SA.",
    .section = "14.2.5.7",
    .iba_ids = "C14-62.1.1",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM doc/opensm_release_notes_ibg2-2.0.1.txt.",
});

inline Rule kPartitionsAreApplied = Define({
    .id = "sm.partitions-applied",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "An end port holds the keys of its configured partitions, with the configured "
            "membership, and no others.",
    .section = "14.2.5.7",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM opensm/osm_pkey_mgr.c; opa-fm sm_partMgr.c.",
});

inline Rule kSwitchesEnforcePartitions = Define({
    .id = "sm.switches-enforce-partitions",
    .role = Role::kSm,
    .level = Level::kShould,
    .text = "A switch port that faces a host, and can enforce partitions, is given the host's "
            "keys and told to enforce them.",
    .section = "14.2.5.7",
    .iba_ids = "o18-14",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM opensm/osm_pkey_mgr.c and its commit e24ff397a9e4; opa-fm sm_partMgr.c.",
});

inline Rule kNoTableNoEnforcement = Define({
    .id = "sm.no-table-no-enforcement",
    .role = Role::kSm,
    .level = Level::kShould,
    .text = "The external ports of a switch with PartitionEnforcementCap 0 have no P_Key table, "
            "so the SM programs none.",
    .section = "14.2.5.7",
    .iba_ids = "C10-120",
    .basis = Basis::kQuoted,
    .evidence = "opa-fm sm_partMgr.c.",
});

inline Rule kPKeyIndexIsKept = Define({
    .id = "sm.pkey-index-kept",
    .role = Role::kSm,
    .level = Level::kShould,
    .text = "A key that a port already holds stays at its index, because QPs refer to it by "
            "that.",
    .basis = Basis::kInferred,
    .evidence = "OpenSM opensm/osm_pkey_mgr.c.",
});

inline Rule kMKeyIsApplied = Define({
    .id = "sm.m-key-applied",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "Each end port gets an M_Key, and the protection level and lease that the SM was "
            "configured with. The SM can still manage it.",
    .section = "14.2.5.6",
    .iba_ids = "C14-62.1.1.13",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM opensm/osm_lid_mgr.c; opa-fm sm_utility.c.",
});

inline Rule kMKeyInOneSet = Define({
    .id = "sm.m-key-in-one-set",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "M_Key, its protection level and its lease period are written in a single Set.",
    .section = "14.2.5.6",
    .iba_ids = "C14-22",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM doc/opensm_release_notes-3.3.txt.",
});

inline Rule kSmChecksMKey = Define({
    .id = "sm.sm-info-m-key",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "An SM whose port has an M_Key drops SMInfo requests with another. With none, it "
            "checks nothing.",
    .section = "14.2.5.13",
    .iba_ids = "C14-66 C14-67",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM doc/opensm_release_notes-3.3.txt; opa-fm sm_mkey.c.",
});

inline Rule kRandomMKeys = Define({
    .id = "sm.random-m-keys",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "The SM gives each node a random M_Key of its own.",
    .iba_ids = "C14-62.1.1.12",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM doc/opensm_release_notes-3.3.txt.",
    .untested = "Which keys to use is a site's policy, and no setting asks an SM for random "
                "ones.",
});

inline Rule kMissingMKeyIsReported = Define({
    .id = "sm.missing-m-key-reported",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "An SM that lacks the M_Key to configure a node tells a higher-level entity.",
    .iba_ids = "C14-44",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM doc/opensm_release_notes-3.3.txt.",
    .untested = "The report does not appear on the wire. sm.m_key.foreign_key_spares_the_rest "
                "tests what does.",
});

inline Rule kPartitionFileSyntax = Define({
    .id = "sm.partition-file",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "An SM that takes a partitions.conf reads it as OpenSM documents: keys, "
            "memberships and their defaults, definitions that merge, comments, and groups "
            "with their flags.",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM doc/partition-config.txt; for the SL of paths, "
                "opensm/osm_sa_path_record.c.",
});

inline Rule kMistakesGrantNothing = Define({
    .id = "sm.mistakes-grant-nothing",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "A member or a membership that the SM cannot read makes no port a full member of "
            "that partition.",
    .basis = Basis::kInferred,
    .evidence = "OpenSM opensm/osm_prtn_config.c. Its doc/partition-config.txt says so of a "
                "membership.",
});

}  // namespace ibconform::req
