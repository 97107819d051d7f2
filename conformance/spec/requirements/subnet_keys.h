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
    .sources = {Quotes(kOpenSm, "doc/opensm_release_notes_ibg2-2.0.1.txt", 248,
                       "gives the statement, which says so"),
                Demands(kLinux, "drivers/infiniband/core/sa_query.c", 2127,
                        "needs one of the two keys to address the SA")},
});

inline Rule kPartitionsAreApplied = Define({
    .id = "sm.partitions-applied",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "An end port holds the keys of its configured partitions, with the configured "
            "membership, and no others.",
    .section = "14.2.5.7",
    .sources = {Demands(kOpenSm, "doc/partition-config.txt", 75,
                        "promises each listed port its membership"),
                Does(kOpaFm, "Esm/ib/src/smi/sm/sm_partMgr.c", 475,
                     "sets a port's table to its configured keys")},
});

inline Rule kSwitchesEnforcePartitions = Define({
    .id = "sm.switches-enforce-partitions",
    .role = Role::kSm,
    .level = Level::kShould,
    .text = "A switch port that faces a host, and can enforce partitions, is given the host's "
            "keys and told to enforce them.",
    .section = "14.2.5.7",
    .sources = {Demands(kOpenSm.At("e24ff397a9e4"), "opensm/osm_pkey_mgr.c", 610,
                        "this commit mends switch ports that were left without enforcement"),
                Does(kOpaFm, "Esm/ib/src/smi/sm/sm_partMgr.c", 512,
                     "gives a switch port that can enforce partitions a table")},
});

inline Rule kNoTableNoEnforcement = Define({
    .id = "sm.no-table-no-enforcement",
    .role = Role::kSm,
    .level = Level::kShould,
    .text = "The external ports of a switch with PartitionEnforcementCap 0 have no P_Key table, "
            "so the SM programs none.",
    .section = "14.2.5.7",
    .iba_ids = "C10-120",
    .sources = {Quotes(kOpaFm, "Esm/ib/src/smi/sm/sm_partMgr.c", 507,
                       "gives C10-120, which says so")},
});

inline Rule kPKeyIndexIsKept = Define({
    .id = "sm.pkey-index-kept",
    .role = Role::kSm,
    .level = Level::kShould,
    .text = "A key that a port already holds stays at its index, because QPs refer to it by "
            "that.",
    .sources = {Does(kOpenSm, "opensm/osm_pkey_mgr.c", 432,
                     "leaves a key that the port has at its block and index")},
});

inline Rule kMKeyIsApplied = Define({
    .id = "sm.m-key-applied",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "Each end port gets an M_Key, and the protection level and lease that the SM was "
            "configured with. The SM can still manage it.",
    .section = "14.2.5.6",
    .iba_ids = "C14-62.1.1.13",
    .sources =
        {Demands(
             kOpenSm, "man/opensm.8.in", 835,
             "promises to give all ports the configured key, and likewise the level and the lease"),
         Does(kOpenSm, "doc/opensm_release_notes-3.3.txt", 556,
              "gives C14-62.1.1.13: the level follows a policy"),
         Does(kOpaFm, "Esm/ib/src/smi/sm/sm_utility.c", 2186,
              "sets the key, the lease and the level")},
});

inline Rule kMKeyInOneSet = Define({
    .id = "sm.m-key-in-one-set",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "M_Key, its protection level and its lease period are written in a single Set.",
    .section = "14.2.5.6",
    .iba_ids = "C14-22",
    .sources = {Quotes(kOpenSm, "doc/opensm_release_notes-3.3.txt", 530,
                       "gives C14-22, which says so"),
                Does(kOpaFm, "Esm/ib/src/smi/sm/sm_utility.c", 2186,
                     "puts the three into one Set")},
});

inline Rule kSmChecksMKey = Define({
    .id = "sm.sm-info-m-key",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "An SM whose port has an M_Key drops a Set(SMInfo) with another, and from protection "
            "level 2 a Get too. With none, it checks nothing.",
    .section = "14.2.5.13",
    .iba_ids = "C14-66 C14-67",
    .sources = {Quotes(kOpenSm, "doc/opensm_release_notes-3.3.txt", 535,
                       "gives C14-67: SMInfo requests with another M_Key are dropped"),
                Quotes(kOpaFm, "Esm/ib/src/smi/sm/sm_mkey.c", 81,
                       "gives C14-66: with an M_Key of 0 nothing is checked"),
                Does(kOpenSm, "opensm/osm_sminfo_rcv.c", 619, "drops such a Get from level 2")},
});

inline Rule kSmKeyNeedsMKey = Define({
    .id = "sm.sm-key-needs-m-key",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "At protection level 1, a Get(SMInfo) with a wrong M_Key is shown SM_Key 0.",
    .section = "14.2.5.13",
    .sources = {Demands(kOpenSm.At("aa7d21a23ba6"), "opensm/osm_sminfo_rcv.c", 631,
                        "this commit, which mends the handling of the SM_Key, hides it then"),
                Does(kOpaFm, "Esm/ib/src/smi/sm/sm_fsm.c", 243, "hides it then too")},
    .untested = "No test of its own: the traffic checkers judge it in every test.",
});

inline Rule kKeysStaySecret = Define({
    .id = "sm.keys-stay-secret",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "No response or Report shows an M_Key, the SA's key or a ServiceKey to a port that "
            "has not proved to be trusted, in whatever field.",
    .sources = {Demands(kOpaFm, "Esm/ib/src/smi/sa/sa_PortInfoRecord.c", 171,
                        "cites C15-0.2.2 for hiding the M_Key from an untrusted request"),
                Demands(kOpenSm, "opensm/osm_sa_service_record.c", 200,
                        "cites the specification for hiding the ServiceKey"),
                Demands(kOpenSm, "opensm/osm_sa.c", 402,
                        "cites C15-0.1.5 for never returning the SA's key"),
                Demands(kOpenSm.At("2490de587450"), "opensm/osm_req.c", 260,
                        "this commit mends a leak of the M_Key by another way, a trap")},
    .evidence = "The statements name the fields that are meant for these keys. A key is no less "
                "lost in another field.",
    .untested = "No test of its own: the traffic checkers judge it in every test.",
});

inline Rule kGroupKeysHidden = Define({
    .id = "sa.group-keys-hidden",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "An untrusted request is shown no group, and so no P_Key or Q_Key, of a partition "
            "that its port is not in.",
    .section = "15.2.5.17",
    .sources = {Demands(
                    kOpaFm, "Esm/ib/src/smi/sa/sa_McMemberRecord.c", 1793,
                    "refuses an untrusted requester the groups of partitions that it is not in"),
                Does(kOpenSm, "opensm/osm_sa_mcmember_record.c", 1526,
                     "leaves out a group whose key the requester lacks")},
});

inline Rule kRandomMKeys = Define({
    .id = "sm.random-m-keys",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "The SM gives each node a random M_Key of its own.",
    .iba_ids = "C14-62.1.1.12",
    .sources = {Quotes(kOpenSm, "doc/opensm_release_notes-3.3.txt", 553,
                       "gives C14-62.1.1.12, and lists it as unsupported")},
    .untested = "Which keys to use is a site's policy, and no setting asks an SM for random "
                "ones.",
});

inline Rule kMissingMKeyIsReported = Define({
    .id = "sm.missing-m-key-reported",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "An SM that lacks the M_Key to configure a node tells a higher-level entity.",
    .iba_ids = "C14-44",
    .sources = {Quotes(kOpenSm, "doc/opensm_release_notes-3.3.txt", 549,
                       "gives C14-44, and lists it as unsupported")},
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
    .sources = {Demands(kOpenSm, "doc/partition-config.txt", 26, "defines the format"),
                Does(kOpenSm, "opensm/osm_sa_path_record.c", 779,
                     "gives a path the SL of its partition")},
});

inline Rule kMistakesGrantNothing = Define({
    .id = "sm.mistakes-grant-nothing",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "A member or a membership that the SM cannot read makes no port a full member of "
            "that partition.",
    .sources = {Demands(kOpenSm, "doc/partition-config.txt", 76,
                        "promises limited membership for one that it does not recognize")},
});

}  // namespace ibconform::req
