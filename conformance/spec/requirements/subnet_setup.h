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
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM opensm/osm_link_mgr.c; opa-fm sm_activate.c.",
});

inline Rule kLidsAreUnique = Define({
    .id = "sm.lids-unique",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "Each end port has a unicast base LID that is a multiple of 2^LMC, and no two ports "
            "share a LID.",
    .section = "14.2.5.6",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM opensm/osm_lid_mgr.c; opa-fm sm_utility.c.",
});

inline Rule kPortsKnowTheirSm = Define({
    .id = "sm.ports-know-master",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "Each end port has the master's LID as MasterSMLID, and the subnet's prefix as "
            "GIDPrefix.",
    .section = "14.2.5.6",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM opensm/osm_lid_mgr.c; opa-fm sm_utility.c.",
});

inline Rule kSettingsReachPorts = Define({
    .id = "sm.settings-applied",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "The LMC, subnet timeout, management SL and SL-to-VL map that the SM was configured "
            "with reach the ports.",
    .section = "14.2.5.6",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM opensm/osm_lid_mgr.c; opa-fm sm_utility.c.",
});

inline Rule kLidsAreKept = Define({
    .id = "sm.lids-kept",
    .role = Role::kSm,
    .level = Level::kShould,
    .text = "A port keeps a valid LID that no other port has, since a change breaks its "
            "connections.",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM opensm/osm_lid_mgr.c and its commit 01f40c4fe5d4; opa-fm "
                "sm_lid_assignment.c.",
});

inline Rule kAbsentLidsAreSpared = Define({
    .id = "sm.absent-lids-spared",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "While other LIDs are free, that of an absent port is not given to a newcomer.",
    .basis = Basis::kInferred,
    .evidence =
        "OpenSM opensm/osm_lid_mgr.c keeps the LIDs of its guid2lid file out of the free ranges.",
});

inline Rule kLinkEndsAgree = Define({
    .id = "sm.link-ends-agree",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "The two ends of a link have one NeighborMTU and one OperationalVLs, which both are "
            "capable of.",
    .section = "14.2.5.6",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM opensm/osm_port.c; opa-fm sm_utility.c.",
});

inline Rule kLinksAreUsedFully = Define({
    .id = "sm.links-used-fully",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "Unless it is told otherwise, an SM gives a link the largest MTU of its ends, and "
            "leaves its best width and speed enabled.",
    .basis = Basis::kInferred,
    .evidence = "OpenSM opensm/osm_link_mgr.c.",
});

inline Rule kAllPairsReachable = Define({
    .id = "sm.all-pairs-reachable",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "The forwarding tables lead from each host to each LID and from each switch to each "
            "host, and LinearFDBTop covers them.",
    .section = "14.2.5.10",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM opensm/osm_ucast_mgr.c; opa-fm sm_routing.c.",
});

inline Rule kSwitchesReachEachOther = Define({
    .id = "sm.switches-reach-each-other",
    .role = Role::kSm,
    .level = Level::kShould,
    .text = "Switches without hosts can reach each other too, though only management traffic "
            "needs it.",
    .section = "14.2.5.10",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM's manual calls this fully IBA compliant, and makes it optional for "
                "up/down routing (connect_roots).",
});

inline Rule kNoForwardingLoop = Define({
    .id = "sm.no-forwarding-loop",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "No LID is routed in a circle.",
    .section = "14.2.5.10",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM opensm/osm_ucast_mgr.c; opa-fm sm_routing_funcs.c.",
});

inline Rule kNoCreditLoop = Define({
    .id = "sm.no-credit-loop",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "With up/down routing, the routes between hosts have no cycle of links that wait for"
            " each other's credits.",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM doc/current-routing.txt promises this of its updn engine.",
});

inline Rule kRoutesAreShortAndSpread = Define({
    .id = "sm.routes-short-and-spread",
    .role = Role::kSm,
    .level = Level::kShould,
    .text = "Shortest-path routing takes the fewest hops, and spreads hosts and their LIDs over "
            "equal ways.",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM doc/current-routing.txt; opa-fm sm_shortestpath.c.",
});

inline Rule kSaFollowsSubnet = Define({
    .id = "sm.sa-follows-subnet",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "After a change, the SA lists just the ports and links that the SM can reach.",
    .section = "15.2.5.2",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM opensm/osm_drop_mgr.c; opa-fm sm_topology.c.",
});

inline Rule kUntouchedPortsStayUp = Define({
    .id = "sm.untouched-ports-stay-up",
    .role = Role::kSm,
    .level = Level::kShould,
    .text = "A sweep does not take down ports that are in order.",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM opensm/osm_link_mgr.c and opa-fm sm_activate.c act only on ports that "
                "are not Active.",
});

inline Rule kPortChangeIsCleared = Define({
    .id = "sm.port-change-cleared",
    .role = Role::kSm,
    .level = Level::kShould,
    .text = "The SM clears PortStateChange in a switch that it has looked at, so that it can see"
            " the next change.",
    .section = "14.2.5.4",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM opensm/osm_state_mgr.c; opa-fm sm_switch_info.c.",
});

inline Rule kClientsReregister = Define({
    .id = "sm.client-reregister",
    .role = Role::kSm,
    .level = Level::kShould,
    .text = "When the SA may have lost a port's subscriptions and memberships, the SM sets "
            "ClientReregister there, if the port supports it.",
    .section = "14.4.11",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM opensm/osm_lid_mgr.c and its commit d26423dcdaf0; opa-fm sm_activate.c.",
});

inline Rule kSmpsAreValid = Define({
    .id = "sm.smps-valid",
    .role = Role::kSm,
    .level = Level::kShould,
    .text = "An SM asks nothing of a correct SMA that is out of range, and uses no feature that "
            "a port lacks.",
    .section = "14.2.1",
    .basis = Basis::kInferred,
    .evidence = "OpenSM checks capabilities and table sizes before it sends (opensm/osm_qos.c, "
                "osm_pkey_mgr.c).",
});

inline Rule kSmpsAreWellFormed = Define({
    .id = "sm.smps-well-formed",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "An SMP request has version 1, no status, and if directed, a clear D bit and at most"
            " 63 hops.",
    .section = "14.2.1",
    .iba_ids = "C14-6 C13-3",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/core/smi.c and mad.c drop others; so does opa-fm "
                "IbAccess/Common/Ibt/Sma/smacallb.c.",
});

inline Rule kSmTidsDiffer = Define({
    .id = "sm.tids-differ",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "Two different requests that await an answer have different TIDs.",
    .iba_ids = "C13-18.1.1",
    .basis = Basis::kQuoted,
    .evidence = "The linux-rdma list quotes the statement (2018).",
});

inline Rule kSlToVlIsUsable = Define({
    .id = "sm.sl-to-vl-usable",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "Where an SM programs QoS, SL 0 maps to a VL that is operational and that "
            "arbitration serves.",
    .section = "14.2.5.8",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM opensm/osm_qos.c; opa-fm sm_qos.c.",
});

inline Rule kOtherSlsAreUsable = Define({
    .id = "sm.other-sls-usable",
    .role = Role::kSm,
    .level = Level::kShould,
    .text = "Each other SL maps to a VL that is operational, or to VL15, which drops its packets.",
    .basis = Basis::kInferred,
    .evidence = "OpenSM opensm/osm_qos.c, sl2vl_update_table, masks its map to the port's VLs. No "
                "source demands it of an SL that no path uses.",
});

inline Rule kHighLimitFits = Define({
    .id = "sm.vl-high-limit",
    .role = Role::kSm,
    .level = Level::kShould,
    .text = "VLHighLimit fits the port's arbitration tables: a VL that only the low-priority "
            "table serves is not starved.",
    .section = "14.2.5.9",
    .iba_ids = "C14-62.1.1.11",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM doc/opensm_release_notes_ibg2-2.0.1.txt.",
});

inline Rule kRandomForwarding = Define({
    .id = "sm.random-forwarding",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "On a switch with a random forwarding table, the SM programs that table and "
            "DefaultPort.",
    .section = "14.2.5.11",
    .iba_ids = "C14-62.1.1.24 C14-62.1.1.32",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM doc/opensm_release_notes-3.3.txt.",
    .untested = "The simulated switches have linear tables only.",
});

inline Rule kDescriptionIsReadAgain = Define({
    .id = "sm.description-read-again",
    .role = Role::kSm,
    .level = Level::kShould,
    .text = "After a trap 144 that tells of a new NodeDescription, the SA shows the new one.",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM opensm/osm_trap_rcv.c and opa-fm sa_Trap.c both read it again. Neither "
                "says that an SM must.",
});

inline Rule kLeftoversAreReplaced = Define({
    .id = "sm.leftovers-replaced",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "An SM gives lifetimes, error thresholds, enabled widths and speeds and the settings "
            "of end ports values of its own, whatever an earlier SM has left.",
    .basis = Basis::kInferred,
    .evidence = "OpenSM opensm/osm_link_mgr.c, osm_lid_mgr.c and osm_ucast_mgr.c.",
});

}  // namespace ibconform::req
