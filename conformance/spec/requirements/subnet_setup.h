// What a master SM makes of its subnet.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kPortsAreActive = Define({
    .id = "sm.ports-active",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "The master SM takes both ends of each working link that it can reach to Active, "
            "also after the subnet has changed or a sweep was disturbed.",
    .section = "14.2.5.6",
    .sources = {Demands(kOpenSm, "man/opensm.8.in", 83,
                        "promises to initialize the fabric, and to sweep for changes"),
                Demands(kLinux, "drivers/infiniband/ulp/ipoib/ipoib_multicast.c", 566,
                        "joins no group until its port is Active"),
                Does(kOpaFm, "Esm/ib/src/smi/sm/sm_activate.c", 525,
                     "sets each armed port to Active")},
});

inline Rule kLidsAreUnique = Define({
    .id = "sm.lids-unique",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "Each end port has a unicast base LID that is a multiple of 2^LMC, and no two ports "
            "share a LID.",
    .section = "14.2.5.6",
    .sources =
        {Demands(kOpenSm.At("6c9240f6f1dd"), "opensm/osm_lid_mgr.c", 309,
                 "this commit mends two ways to a duplicate LID"),
         Demands(
             kOpenSm, "doc/opensm_release_notes_openib-3.0.13.txt", 430,
             "says that its own tests plant duplicate and unaligned LIDs, and check the outcome"),
         Does(kOpaFm, "Esm/ib/src/smi/sm/sm_utility.c", 4351,
              "rejects a LID that is not aligned to the LMC")},
});

inline Rule kLidsFitTables = Define({
    .id = "sm.lids-fit-tables",
    .role = Role::kSm,
    .level = Level::kShould,
    .text = "A port whose LID lies beyond some switch's forwarding table is given another.",
    .section = "14.2.5.4",
    .sources = {Does(kOpenSm, "opensm/osm_sw_info_rcv.c", 235,
                     "keeps new LIDs below the smallest LinearFDBCap")},
    .evidence = "OpenSM lets such a port keep its LID, and opa-fm shuts the switch out instead.",
});

inline Rule kPortsKnowTheirSm = Define({
    .id = "sm.ports-know-master",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "Each end port has the master's LID as MasterSMLID, and the subnet's prefix as "
            "GIDPrefix.",
    .section = "14.2.5.6",
    .sources = {Demands(kLinux, "drivers/infiniband/core/sa_query.c", 2132,
                        "sends its SA requests to the port's MasterSMLID"),
                Does(kOpenSm, "opensm/osm_lid_mgr.c", 885,
                     "sets the prefix, and below it the master's LID"),
                Does(kOpaFm, "Esm/ib/src/smi/sm/sm_utility.c", 2196, "sets both too")},
});

inline Rule kSettingsReachPorts = Define({
    .id = "sm.settings-applied",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "The LMC, subnet timeout, management SL and SL-to-VL map that the SM was configured "
            "with reach the ports.",
    .section = "14.2.5.6",
    .sources = {Demands(kOpenSm, "opensm/osm_subnet.c", 2513,
                        "promises that its subnet timeout is set on all ports"),
                Demands(kOpenSm, "man/opensm.8.in", 754, "promises the configured SL-to-VL map"),
                Demands(kLinux, "drivers/infiniband/core/sa_query.c", 2133,
                        "sends its SA requests on the port's MasterSMSL"),
                Does(kOpaFm, "Esm/ib/src/smi/sm/sm_utility.c", 2231, "sets the configured LMC")},
});

inline Rule kLidsAreKept = Define({
    .id = "sm.lids-kept",
    .role = Role::kSm,
    .level = Level::kShould,
    .text = "A port keeps a valid LID that no other port has, since a change breaks its "
            "connections.",
    .sources = {Demands(kOpenSm, "man/opensm.8.in", 161,
                        "promises to keep the LIDs that it finds, where it can"),
                Does(kOpaFm, "Esm/ib/src/smi/sm/sm_utility.c", 4376,
                     "keeps a port's LID if it is usable")},
});

inline Rule kAbsentLidsAreSpared = Define({
    .id = "sm.absent-lids-spared",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "While other LIDs are free, that of an absent port is not given to a newcomer.",
    .sources = {Does(kOpenSm, "opensm/osm_lid_mgr.c", 437,
                     "keeps the LIDs that it has stored for ports out of the free ranges")},
});

inline Rule kLinkEndsAgree = Define({
    .id = "sm.link-ends-agree",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "The two ends of a link have one NeighborMTU and one OperationalVLs, which both are "
            "capable of.",
    .section = "14.2.5.6",
    .sources = {Demands(kOpenSm, "opensm/osm_port.c", 216,
                        "reports ends with different MTUs as a mismatch, and takes the smaller"),
                Demands(kOpenSm, "opensm/osm_port.c", 270, "does the same for their VLs"),
                Does(kOpaFm, "Esm/ib/src/smi/sm/sm_utility.c", 2148,
                     "gives a link the smaller number of VLs of its ends")},
});

inline Rule kLinksAreUsedFully = Define({
    .id = "sm.links-used-fully",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "Unless it is told otherwise, an SM gives a link the largest MTU of its ends, and "
            "leaves its best width and speed enabled.",
    .sources = {Does(kOpenSm, "opensm/osm_link_mgr.c", 432, "sets the MTU that both ends can have"),
                Demands(kOpenSm.At("a58c675e4e6c"), "opensm/osm_port_info_rcv.c", 765,
                        "this commit mends the loss of a device's extended speeds")},
});

inline Rule kAllPairsReachable = Define({
    .id = "sm.all-pairs-reachable",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "The forwarding tables lead from each host to each LID and from each switch to each "
            "host, and LinearFDBTop covers them.",
    .section = "14.2.5.10",
    .sources = {Demands(kRdmaCore, "infiniband-diags/ibtracert.c", 396,
                        "reports a LID that a switch has no valid route for"),
                Does(kOpenSm, "opensm/osm_ucast_mgr.c", 937,
                     "sets LinearFDBTop to the highest LID"),
                Does(kOpaFm, "Esm/ib/src/smi/sm/sm_routing.c", 528,
                     "computes a table for each switch")},
});

inline Rule kSwitchesReachEachOther = Define({
    .id = "sm.switches-reach-each-other",
    .role = Role::kSm,
    .level = Level::kShould,
    .text = "Switches without hosts can reach each other too, though only management traffic "
            "needs it.",
    .section = "14.2.5.10",
    .sources = {Quotes(kOpenSm, "man/opensm.8.in", 206,
                       "calls routes between the roots full compliance, and makes them optional "
                       "for up/down routing")},
});

inline Rule kNoForwardingLoop = Define({
    .id = "sm.no-forwarding-loop",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "No LID that is in use is routed in a circle.",
    .section = "14.2.5.10",
    .sources = {Demands(kRdmaCore, "infiniband-diags/ibtracert.c", 382,
                        "reports a route that has not arrived after the most hops"),
                Does(kOpenSm, "opensm/osm_ucast_mgr.c", 258,
                     "routes each LID by a port that leads nearer to it")},
});

inline Rule kUnusedLidsLeadNowhere = Define({
    .id = "sm.unused-lids-lead-nowhere",
    .role = Role::kSm,
    .level = Level::kShould,
    .text = "Entries that an earlier SM has left for unused LIDs do not lead in a circle.",
    .section = "14.2.5.10",
    .sources = {Does(kOpenSm, "opensm/osm_ucast_mgr.c", 373,
                     "starts each table with no route for any LID")},
});

inline Rule kNoCreditLoop = Define({
    .id = "sm.no-credit-loop",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "With a routing engine that promises it, the routes between hosts have no cycle of "
            "lanes that wait for each other's credits.",
    .sources = {Demands(kOpenSm, "doc/current-routing.txt", 150,
                        "promises this of its up/down engine"),
                Demands(kOpenSm, "man/opensm.8.in", 921,
                        "promises it of LASH, and below of DOR, Torus-2QoS, DFSSSP and Nue"),
                Demands(kOpenSm, "man/opensm.8.in", 1118, "promises it of its fat-tree engine"),
                Demands(kOpaFm, "Topology/route.c", 1815,
                        "checks a fabric's routes, and reports a credit loop as a deadlock")},
});

inline Rule kRoutesAreShortAndSpread = Define({
    .id = "sm.routes-short-and-spread",
    .role = Role::kSm,
    .level = Level::kShould,
    .text = "Shortest-path routing takes the fewest hops, and spreads hosts and their LIDs over "
            "equal ways.",
    .sources = {Demands(kOpenSm, "man/opensm.8.in", 1019,
                        "promises to equalize the links of its shortest routes"),
                Does(kOpaFm, "Esm/ib/src/smi/sm/sm_routing_funcs.c", 231,
                     "balances the ports of equal cost")},
});

inline Rule kSaFollowsSubnet = Define({
    .id = "sm.sa-follows-subnet",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "After a change, the SA lists just the ports and links that the SM can reach.",
    .section = "15.2.5.2",
    .sources = {Demands(kOpenSm, "osmtest/osmtest.c", 3079,
                        "tests that the SA lists each node that is there"),
                Demands(kRdmaCore, "srp_daemon/srp_daemon.c", 1365,
                        "finds its targets by walking the table of NodeRecords"),
                Does(kOpenSm, "opensm/osm_drop_mgr.c", 293,
                     "forgets a port that a sweep has not found"),
                Does(kOpaFm, "Esm/ib/src/smi/sm/sm_topology.c", 2974,
                     "gives its SA the subnet of the last sweep")},
});

inline Rule kUntouchedPortsStayUp = Define({
    .id = "sm.untouched-ports-stay-up",
    .role = Role::kSm,
    .level = Level::kShould,
    .text = "A sweep does not take down ports that are in order.",
    .sources = {Demands(kOpenSm, "doc/opensm_release_notes_ibg2-2.0.1.txt", 271,
                        "lists needless requests to reregister among the mended bugs"),
                Does(kOpaFm, "Esm/ib/src/smi/sm/sm_activate.c", 504,
                     "leaves a port that is Active as it is")},
});

inline Rule kPortChangeIsCleared = Define({
    .id = "sm.port-change-cleared",
    .role = Role::kSm,
    .level = Level::kShould,
    .text = "The SM clears PortStateChange in a switch that it has looked at, so that it can see"
            " the next change.",
    .section = "14.2.5.4",
    .sources = {Does(kOpenSm, "opensm/osm_state_mgr.c", 665,
                     "clears the bit in each switch that has it"),
                Does(kOpaFm, "Esm/ib/src/smi/sm/sm_switch_info.c", 213,
                     "writes the bit back to clear it")},
});

inline Rule kClientsReregister = Define({
    .id = "sm.client-reregister",
    .role = Role::kSm,
    .level = Level::kShould,
    .text = "When the SA may have lost a port's subscriptions and memberships, the SM sets "
            "ClientReregister there, if the port supports it.",
    .section = "14.4.11",
    .sources = {Demands(kOpenSm, "opensm/osm_lid_mgr.c", 1040,
                        "cites 14.4.11 for setting the bit at a new master and for a new port"),
                Demands(
                    kLinux, "drivers/infiniband/core/multicast.c", 808,
                    "takes its memberships for lost at this event, so that its users join again"),
                Does(kOpaFm, "Esm/ib/src/smi/sm/sm_activate.c", 1026, "sets the bit")},
});

inline Rule kSmpsAreValid = Define({
    .id = "sm.smps-valid",
    .role = Role::kSm,
    .level = Level::kShould,
    .text = "An SM asks nothing of a correct SMA that is out of range, and uses no feature that "
            "a port lacks.",
    .section = "14.2.1",
    .sources = {Does(kOpenSm, "opensm/osm_qos.c", 244,
                     "sets a second block of arbitration only where the port has one"),
                Does(kOpenSm, "opensm/osm_lid_mgr.c", 1048,
                     "sets ClientReregister only where the port supports it")},
});

inline Rule kSmpsAreWellFormed = Define({
    .id = "sm.smps-well-formed",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "An SMP request has version 1, no status, and if directed, a clear D bit and at most"
            " 63 hops.",
    .section = "14.2.1",
    .iba_ids = "C14-6",
    .sources = {Demands(kLinux, "drivers/infiniband/core/mad.c", 1622,
                        "drops a MAD of another base version"),
                Demands(kLinux, "drivers/infiniband/core/smi.c", 165,
                        "cites C14-6, and drops an SMP with more than 63 hops"),
                Demands(kOpenSm, "opensm/osm_sminfo_rcv.c", 568,
                        "drops an SMInfo request that has a status"),
                Demands(kIbAccess, "IbAccess/Common/Inc/ib_mad.h", 188,
                        "says that a request's status is to be 0")},
});

inline Rule kSmTidsDiffer = Define({
    .id = "sm.tids-differ",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "Two different requests of one management class that await an answer have different "
            "TIDs.",
    .iba_ids = "C13-19.1.1",
    .sources = {Demands(kPythonRdma, "rdma/madtransactor.py", 115,
                        "cites C13-19.1.1 for knowing a transaction by its class and TID"),
                Demands(kLinux, "drivers/infiniband/core/user_mad.c", 474,
                        "refuses a request with the class and TID of one that is under way"),
                Demands(kOpenSm.At("a4f2689178e2"), "libvendor/osm_vendor_ibumad.c", 176,
                        "this commit matches responses by class as well as by TID")},
});

inline Rule kSlToVlIsUsable = Define({
    .id = "sm.sl-to-vl-usable",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "Where an SM programs QoS, SL 0 maps to a VL that is operational and that "
            "arbitration serves.",
    .section = "14.2.5.8",
    .sources = {Demands(kRdmaCore, "srp_daemon/srp_daemon.c", 806,
                        "gives its MADs no SL, and so sends them on SL 0"),
                Does(kOpenSm, "opensm/osm_qos.c", 269,
                     "limits its map to the port's operational VLs")},
});

inline Rule kOtherSlsAreUsable = Define({
    .id = "sm.other-sls-usable",
    .role = Role::kSm,
    .level = Level::kShould,
    .text = "Each other SL maps to a VL that is operational, or to VL15, which drops its packets.",
    .sources = {Does(kOpenSm, "opensm/osm_qos.c", 269,
                     "limits its map to the port's operational VLs")},
    .evidence = "No source demands it of an SL that no path uses.",
});

inline Rule kHighLimitFits = Define({
    .id = "sm.vl-high-limit",
    .role = Role::kSm,
    .level = Level::kShould,
    .text = "VLHighLimit fits the port's arbitration tables: a VL that only the low-priority "
            "table serves is not starved.",
    .section = "14.2.5.9",
    .iba_ids = "C14-62.1.1.11",
    .sources = {Quotes(kOpenSm, "doc/opensm_release_notes_ibg2-2.0.1.txt", 181,
                       "gives C14-62.1.1.11: VLHighLimit is to match the port's arbitration")},
});

inline Rule kRandomForwarding = Define({
    .id = "sm.random-forwarding",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "On a switch with a random forwarding table, the SM programs that table and "
            "DefaultPort.",
    .section = "14.2.5.11",
    .iba_ids = "C14-62.1.1.24 C14-62.1.1.32",
    .sources = {Quotes(kOpenSm, "doc/opensm_release_notes-3.3.txt", 559,
                       "gives C14-62.1.1.24, on DefaultPort"),
                Quotes(kOpenSm, "doc/opensm_release_notes-3.3.txt", 562,
                       "gives C14-62.1.1.32, on the table")},
    .untested = "The simulated switches have linear tables only.",
});

inline Rule kDescriptionIsReadAgain = Define({
    .id = "sm.description-read-again",
    .role = Role::kSm,
    .level = Level::kShould,
    .text = "After a trap 144 that tells of a new NodeDescription, or a trap 145 of a new system "
            "image, the SA shows the new one.",
    .sources = {Does(kOpenSm, "opensm/osm_trap_rcv.c", 551,
                     "reads the description again at such a trap"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_Trap.c", 661,
                     "marks the node, to read it again")},
});

inline Rule kLeftoversAreReplaced = Define({
    .id = "sm.leftovers-replaced",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "An SM gives lifetimes, error thresholds, enabled widths and speeds and the settings "
            "of end ports values of its own, whatever an earlier SM has left.",
    .sources = {Does(kOpenSm, "opensm/osm_link_mgr.c", 315,
                     "sets a lifetime of its own on each switch port"),
                Does(kOpenSm, "opensm/osm_lid_mgr.c", 929,
                     "sets its own subnet timeout on each end port")},
});

}  // namespace ibconform::req
