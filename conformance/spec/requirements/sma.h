// What the subnet management agent of a node has to do.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kSmaAnswersGet = Define({
    .id = "sma.answers-get",
    .role = Role::kSma,
    .level = Level::kMust,
    .text =
        "An SMA answers a Get of each attribute that its node has, by directed route and by LID.",
    .sources =
        {Demands(kRdmaCore, "libibnetdisc/ibnetdisc.c", 606,
                 "discovers a subnet with Gets of NodeInfo, and likewise of the other attributes"),
         Does(kLinux, "drivers/infiniband/hw/qib/qib_mad.c", 1860,
              "answers a Get of each attribute of a host")},
});

inline Rule kSmaResponseHeader = Define({
    .id = "sma.response-header",
    .role = Role::kSma,
    .level = Level::kMust,
    .text = "A response is a GetResp that repeats the TID, attribute, modifier and route of its "
            "request, with the D bit set if it is directed.",
    .section = "14.2.1.2",
    .iba_ids = "C14-10 C14-10.1.1",
    .sources = {Demands(kIbAccess, "IbAccess/Common/Ibt/Sma/smacallb.c", 357,
                        "cites C14-10 for a GetResp with the D bit and the route copied"),
                Demands(kOpenSm.At("b7b1505ddfae"), "libvendor/osm_vendor_ibumad.c", 422,
                        "this commit discards a response with another attribute, modifier or TID"),
                Demands(kOpenSm.At("e000a2e06d65"), "opensm/osm_resp.c", 86,
                        "the message of this commit gives C14-10.1.1, on DrSLID and DrDLID"),
                Does(kLinux, "drivers/infiniband/hw/qib/qib_mad.c", 40,
                     "turns the request into its response")},
});

inline Rule kSmaRefusesUnsupported = Define({
    .id = "sma.refuses-unsupported",
    .role = Role::kSma,
    .level = Level::kMust,
    .text = "A class version, method, attribute or Set that the SMA does not support gets the "
            "status that says so.",
    .sources = {Does(kLinux, "drivers/infiniband/hw/qib/qib_mad.c", 1871,
                     "gives an unknown class version its status"),
                Does(kLinux, "drivers/infiniband/hw/qib/qib_mad.c", 1933,
                     "gives an unknown attribute its status")},
});

inline Rule kSmaReservedBits = Define({
    .id = "sma.reserved-bits",
    .role = Role::kSma,
    .level = Level::kMust,
    .text = "An SMA ignores reserved bits in a request, and they read as zero in an attribute.",
    .sources = {Does(kLinux, "drivers/infiniband/hw/qib/qib_mad.c", 490,
                     "clears the attribute before it fills it in")},
});

inline Rule kSmaIdentity = Define({
    .id = "sma.identity",
    .role = Role::kSma,
    .level = Level::kMust,
    .text = "NodeInfo and PortInfo describe the node and the port that the request came in by.",
    .section = "14.2.5.3",
    .sources = {Demands(kRdmaCore, "libibnetdisc/ibnetdisc.c", 535,
                        "links ports by the LocalPortNum of NodeInfo"),
                Does(kLinux, "drivers/infiniband/hw/qib/qib_mad.c", 305,
                     "gives the port that the request came in by")},
});

inline Rule kSmaReadOnly = Define({
    .id = "sma.read-only-fields",
    .role = Role::kSma,
    .level = Level::kMust,
    .text = "A Set changes no capability of a port or a switch, and not the first GUID of a port.",
    .sources = {Does(kLinux, "drivers/infiniband/hw/qib/qib_mad.c", 641,
                     "keeps its first GUID whatever is set"),
                Does(kLinux, "drivers/infiniband/hw/qib/qib_mad.c", 653,
                     "takes only the writable fields from a Set(PortInfo)")},
});

inline Rule kSmaKeepsSettings = Define({
    .id = "sma.keeps-settings",
    .role = Role::kSma,
    .level = Level::kMust,
    .text = "What a Set writes into a writable field or a table is in its response, and in later "
            "Gets. A 0 in a field of states or enabled values changes nothing.",
    .sources = {Demands(kOpenSm, "opensm/osm_port_info_rcv.c", 738,
                        "takes the response to a Set for the port's new state"),
                Demands(kRdmaCore, "infiniband-diags/ibportstate.c", 615,
                        "writes 0 into the states that it wants unchanged"),
                Does(kLinux, "drivers/infiniband/hw/qib/qib_mad.c", 882,
                     "answers a Set with a Get")},
});

inline Rule kSmaChecksValues = Define({
    .id = "sma.checks-values",
    .role = Role::kSma,
    .level = Level::kMust,
    .text = "A Set(PortInfo) with a value that is reserved, or beyond what the port supports, gets "
            "status 0x001C.",
    .section = "14.2.5.6",
    .sources = {Does(kLinux, "drivers/infiniband/hw/qib/qib_mad.c", 697,
                     "gives this status to a LID that is not unicast, and to other bad values")},
});

inline Rule kSmaChecksModifier = Define({
    .id = "sma.checks-modifier",
    .role = Role::kSma,
    .level = Level::kMust,
    .text = "A modifier that names a port or a block that the node lacks gets status 0x001C.",
    .sources = {Does(kLinux, "drivers/infiniband/hw/qib/qib_mad.c", 470,
                     "gives this status for a port that the node lacks")},
});

inline Rule kSmaPortStates = Define({
    .id = "sma.port-states",
    .role = Role::kSma,
    .level = Level::kMust,
    .text = "An SM can disable a port, bring it back to Init, and take it through Armed to Active. "
            "It cannot skip Armed, or go back to it.",
    .section = "14.2.5.6",
    .sources = {Does(kLinux, "drivers/infiniband/hw/hfi1/mad.c", 1097,
                     "has a table of the allowed steps between states")},
});

inline Rule kSmaEchoesReregister = Define({
    .id = "sma.echoes-client-reregister",
    .role = Role::kSma,
    .level = Level::kMust,
    .text = "A port that supports ClientReregister echoes the bit in its response to the Set.",
    .section = "14.2.5.6",
    .iba_ids = "o14-12.2.1",
    .sources = {Does(kLinux, "drivers/infiniband/hw/qib/qib_mad.c", 874,
                     "cites o14-12.2.1 where it puts the bit back")},
});

inline Rule kSmaStateChange = Define({
    .id = "sma.port-state-change",
    .role = Role::kSma,
    .level = Level::kMust,
    .text =
        "A switch sets PortStateChange when a link goes down or comes up. Writing a one clears it.",
    .section = "14.2.5.4",
    .sources = {Demands(kOpenSm, "opensm/osm_sw_info_rcv.c", 316,
                        "learns from the bit that a switch's ports have changed"),
                Demands(kOpaFm, "Esm/ib/src/smi/sm/sm_switch_info.c", 213,
                        "writes the bit back to clear it")},
});

inline Rule kSmaMKey = Define({
    .id = "sma.m-key",
    .role = Role::kSma,
    .level = Level::kMust,
    .text = "With a wrong M_Key a Set is dropped. A Get is answered at protection level 0, "
            "answered without the key at level 1, and dropped at levels 2 and 3.",
    .iba_ids = "C14-16",
    .sources = {Demands(kOpenSm, "man/opensm.8.in", 850,
                        "says what a Get and a Set without the key do at each level"),
                Does(kOpaFm, "Esm/ib/src/smi/sm/sm_mkey.c", 98,
                     "cites C14-16 where it treats the levels so"),
                Does(kLinux, "drivers/infiniband/hw/qib/qib_mad.c", 430, "treats them so too")},
});

inline Rule kSmaMKeyLease = Define({
    .id = "sma.m-key-lease",
    .role = Role::kSma,
    .level = Level::kMust,
    .text = "A violation starts the lease period, and the right key ends it. If it runs out, the "
            "protection level becomes 0. A period of 0 never runs out.",
    .sources = {Demands(kOpenSm, "man/opensm.8.in", 863,
                        "says how a violation starts the lease, the key stops it, and its end "
                        "clears the level"),
                Does(kLinux, "drivers/infiniband/hw/qib/qib_mad.c", 411,
                     "ends the protection when the lease has run out")},
});

inline Rule kSmaCountsViolations = Define({
    .id = "sma.counts-violations",
    .role = Role::kSma,
    .level = Level::kMust,
    .text = "A packet that is dropped for its M_Key, P_Key or Q_Key is counted in PortInfo.",
    .section = "14.2.5.6",
    .sources = {Does(kLinux, "drivers/infiniband/hw/qib/qib_mad.c", 439, "counts a bad M_Key"),
                Does(kLinux, "drivers/infiniband/hw/qib/qib_mad.c", 145, "counts a bad P_Key")},
});

inline Rule kSmaTrapContent = Define({
    .id = "sma.trap-content",
    .role = Role::kSma,
    .level = Level::kMust,
    .text = "A port that advertises traps tells its master SM of a changed link, of changed "
            "capabilities and of a bad M_Key, with its own LID as the issuer and the details of "
            "the event.",
    .section = "14.2.5.1",
    .sources = {Demands(kOpenSm, "man/opensm.8.in", 863,
                        "says that a port warns the SM of a bad M_Key with trap 256"),
                Demands(kOpenSm, "opensm/osm_trap_rcv.c", 614,
                        "learns of changes from traps 128 and 144, and sweeps"),
                Does(kLinux, "drivers/infiniband/hw/qib/qib_mad.c", 175,
                     "sends trap 256 with the request's details"),
                Does(kLinux, "drivers/infiniband/hw/qib/qib_mad.c", 216,
                     "sends trap 144 with the new capabilities")},
});

inline Rule kSmaKeyTraps = Define({
    .id = "sma.key-traps",
    .role = Role::kSma,
    .level = Level::kMust,
    .text = "A port that advertises traps also tells of a packet that it drops for its P_Key or "
            "Q_Key, with that key and the packet's addresses.",
    .section = "14.2.5.1",
    .sources = {Does(kLinux, "drivers/infiniband/hw/qib/qib_mad.c", 151,
                     "sends trap 257 with these details")},
});

inline Rule kSmaTrapMKey = Define({
    .id = "sma.trap-m-key",
    .role = Role::kSma,
    .level = Level::kMust,
    .text = "A trap has an M_Key of zero.",
    .iba_ids = "o14-1",
    .sources = {Quotes(kOpenSm.At("2490de587450"), "opensm/osm_req.c", 260,
                       "the message of this commit gives o14-1, which says so"),
                Does(kLinux, "drivers/infiniband/hw/qib/qib_mad.c", 100,
                     "cites o14-1 for a trap's M_Key of zero")},
});

inline Rule kSmaTrapRepeats = Define({
    .id = "sma.trap-repeats",
    .role = Role::kSma,
    .level = Level::kMust,
    .text = "A trap that is repeated keeps its TID, comes no faster than SubnetTimeOut allows, and "
            "stops once it is repressed.",
    .iba_ids = "o13-5 o14-2",
    .sources = {Does(kLinux, "drivers/infiniband/hw/hfi1/mad.c", 316,
                     "cites o13-5 where it keeps the TID"),
                Does(kLinux, "drivers/infiniband/hw/hfi1/mad.c", 168,
                     "cites o14-2 where it waits before a repeat")},
});

inline Rule kSmaRepressUnanswered = Define({
    .id = "sma.repress-unanswered",
    .role = Role::kSma,
    .level = Level::kMust,
    .text = "An SMA does not answer a valid TrapRepress.",
    .iba_ids = "o14-3.a4",
    .sources = {Quotes(kLinux, "drivers/infiniband/hw/qib/qib_mad.c", 1145,
                       "gives o14-3.a4, which says so")},
});

inline Rule kSmaTrapsWhenActive = Define({
    .id = "sma.traps-only-when-active",
    .role = Role::kSma,
    .level = Level::kMust,
    .text = "An SMA sends no trap while its port is not Active.",
    .iba_ids = "o14-3.2.1",
    .sources = {Does(kLinux, "drivers/infiniband/hw/qib/qib_mad.c", 77,
                     "cites o14-3.2.1 where it sends no trap before Active")},
});

inline Rule kSmaTrapsByLid = Define({
    .id = "sma.traps-lid-routed",
    .role = Role::kSma,
    .level = Level::kMust,
    .text = "Only an SM originates directed routes, so a trap is LID-routed.",
    .iba_ids = "C14-5",
    .sources = {Quotes(kWinOfed, "core/al/kernel/al_smi.c", 3167,
                       "gives C14-5, and drops a trap that is not LID-routed")},
});

}  // namespace ibconform::req
