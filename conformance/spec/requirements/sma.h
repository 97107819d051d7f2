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
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/hw/qib/qib_mad.c, process_subn; OpenSM reads each of "
                "them in a sweep.",
});

inline Rule kSmaResponseHeader = Define({
    .id = "sma.response-header",
    .role = Role::kSma,
    .level = Level::kMust,
    .text = "A response is a GetResp that repeats the TID, attribute, modifier and route of its "
            "request, with the D bit set if it is directed.",
    .section = "14.2.1.2",
    .iba_ids = "C14-10 C14-10.1.1",
    .basis = Basis::kTwoSources,
    .evidence = "opa-fm IbAccess/Common/Ibt/Sma/smacallb.c; OpenSM commit e000a2e0; Linux "
                "drivers/infiniband/hw/qib/qib_mad.c.",
});

inline Rule kSmaRefusesUnsupported = Define({
    .id = "sma.refuses-unsupported",
    .role = Role::kSma,
    .level = Level::kMust,
    .text = "A class version, method, attribute or Set that the SMA does not support gets the "
            "status that says so.",
    .basis = Basis::kInferred,
    .evidence = "Linux drivers/infiniband/hw/qib/qib_mad.c, process_subn.",
});

inline Rule kSmaReservedBits = Define({
    .id = "sma.reserved-bits",
    .role = Role::kSma,
    .level = Level::kMust,
    .text = "An SMA ignores reserved bits in a request, and they read as zero in an attribute.",
    .basis = Basis::kInferred,
    .evidence =
        "Linux drivers/infiniband/hw/qib/qib_mad.c clears each attribute before it fills it in.",
});

inline Rule kSmaIdentity = Define({
    .id = "sma.identity",
    .role = Role::kSma,
    .level = Level::kMust,
    .text = "NodeInfo and PortInfo describe the node and the port that the request came in by.",
    .section = "14.2.5.3",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/hw/qib/qib_mad.c, subn_get_nodeinfo; rdma-core "
                "libibnetdisc links ports by LocalPortNum.",
});

inline Rule kSmaReadOnly = Define({
    .id = "sma.read-only-fields",
    .role = Role::kSma,
    .level = Level::kMust,
    .text = "A Set changes no capability of a port or a switch, and not the first GUID of a port.",
    .basis = Basis::kInferred,
    .evidence =
        "Linux drivers/infiniband/hw/qib/qib_mad.c, subn_set_portinfo and subn_set_guidinfo.",
});

inline Rule kSmaKeepsSettings = Define({
    .id = "sma.keeps-settings",
    .role = Role::kSma,
    .level = Level::kMust,
    .text =
        "What a Set writes into a writable field or a table is in its response, and in later Gets.",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/hw/qib/qib_mad.c answers each Set with a Get; OpenSM "
                "takes the response as the new state.",
});

inline Rule kSmaChecksValues = Define({
    .id = "sma.checks-values",
    .role = Role::kSma,
    .level = Level::kMust,
    .text = "A Set(PortInfo) with a value that is reserved, or beyond what the port supports, gets "
            "status 0x001C.",
    .section = "14.2.5.6",
    .basis = Basis::kInferred,
    .evidence = "Linux drivers/infiniband/hw/qib/qib_mad.c, subn_set_portinfo.",
});

inline Rule kSmaChecksModifier = Define({
    .id = "sma.checks-modifier",
    .role = Role::kSma,
    .level = Level::kMust,
    .text = "A modifier that names a port or a block that the node lacks gets status 0x001C.",
    .basis = Basis::kInferred,
    .evidence = "Linux drivers/infiniband/hw/qib/qib_mad.c, subn_get_portinfo, subn_get_pkeytable "
                "and subn_get_vl_arb.",
});

inline Rule kSmaPortStates = Define({
    .id = "sma.port-states",
    .role = Role::kSma,
    .level = Level::kMust,
    .text = "An SM can disable a port, bring it back to Init, and take it through Armed to Active. "
            "It cannot skip Armed, or go back to it.",
    .section = "14.2.5.6",
    .iba_ids = "C14-24.2.1",
    .basis = Basis::kInferred,
    .evidence = "Linux drivers/infiniband/hw/hfi1/mad.c, logical_state_transitions.",
});

inline Rule kSmaEchoesReregister = Define({
    .id = "sma.echoes-client-reregister",
    .role = Role::kSma,
    .level = Level::kMust,
    .text = "A port that supports ClientReregister echoes the bit in its response to the Set.",
    .section = "14.2.5.6",
    .iba_ids = "o14-12.2.1",
    .basis = Basis::kInferred,
    .evidence = "Linux drivers/infiniband/hw/qib/qib_mad.c, subn_set_portinfo.",
});

inline Rule kSmaStateChange = Define({
    .id = "sma.port-state-change",
    .role = Role::kSma,
    .level = Level::kMust,
    .text =
        "A switch sets PortStateChange when a link goes down or comes up. Writing a one clears it.",
    .section = "14.2.5.4",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM opensm/osm_state_mgr.c; opa-fm Esm/ib/src/smi/sm/sm_discovery.c.",
});

inline Rule kSmaMKey = Define({
    .id = "sma.m-key",
    .role = Role::kSma,
    .level = Level::kMust,
    .text = "With a wrong M_Key a Set is dropped. A Get is answered at protection level 0, "
            "answered without the key at level 1, and dropped at levels 2 and 3.",
    .iba_ids = "C14-16",
    .basis = Basis::kTwoSources,
    .evidence = "opa-fm Esm/ib/src/smi/sm/sm_mkey.c; Linux drivers/infiniband/hw/qib/qib_mad.c, "
                "check_mkey.",
});

inline Rule kSmaMKeyLease = Define({
    .id = "sma.m-key-lease",
    .role = Role::kSma,
    .level = Level::kMust,
    .text = "A violation starts the lease period, and the right key ends it. If it runs out, the "
            "protection level becomes 0. A period of 0 never runs out.",
    .basis = Basis::kInferred,
    .evidence = "Linux drivers/infiniband/hw/qib/qib_mad.c, check_mkey.",
});

inline Rule kSmaCountsViolations = Define({
    .id = "sma.counts-violations",
    .role = Role::kSma,
    .level = Level::kMust,
    .text = "A packet that is dropped for its M_Key, P_Key or Q_Key is counted in PortInfo.",
    .section = "14.2.5.6",
    .basis = Basis::kInferred,
    .evidence = "Linux drivers/infiniband/hw/qib/qib_mad.c, check_mkey and qib_bad_pkey.",
});

inline Rule kSmaTrapContent = Define({
    .id = "sma.trap-content",
    .role = Role::kSma,
    .level = Level::kMust,
    .text = "A port that advertises a trap sends it to its master SM, with its own LID as the "
            "issuer and the details of the event.",
    .section = "14.2.5.1",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/hw/qib/qib_mad.c; OpenSM opensm/osm_trap_rcv.c reads the "
                "same fields.",
});

inline Rule kSmaTrapMKey = Define({
    .id = "sma.trap-m-key",
    .role = Role::kSma,
    .level = Level::kMust,
    .text = "A trap has an M_Key of zero.",
    .iba_ids = "o14-1",
    .basis = Basis::kQuoted,
    .evidence = "Linux drivers/infiniband/hw/qib/qib_mad.c, qib_send_trap; OpenSM commit 2490de58.",
});

inline Rule kSmaTrapRepeats = Define({
    .id = "sma.trap-repeats",
    .role = Role::kSma,
    .level = Level::kMust,
    .text = "A trap that is repeated keeps its TID, comes no faster than SubnetTimeOut allows, and "
            "stops once it is repressed.",
    .iba_ids = "o13-5 o14-2",
    .basis = Basis::kInferred,
    .evidence = "Linux drivers/infiniband/hw/hfi1/mad.c.",
});

inline Rule kSmaRepressUnanswered = Define({
    .id = "sma.repress-unanswered",
    .role = Role::kSma,
    .level = Level::kMust,
    .text = "An SMA does not answer a valid TrapRepress.",
    .iba_ids = "o14-3.a4",
    .basis = Basis::kQuoted,
    .evidence = "Linux drivers/infiniband/hw/qib/qib_mad.c, subn_trap_repress.",
});

inline Rule kSmaTrapsWhenActive = Define({
    .id = "sma.traps-only-when-active",
    .role = Role::kSma,
    .level = Level::kMust,
    .text = "An SMA sends no trap while its port is not Active.",
    .iba_ids = "o14-3.2.1",
    .basis = Basis::kInferred,
    .evidence = "Linux drivers/infiniband/hw/qib/qib_mad.c and hfi1/mad.c, which share their code.",
});

inline Rule kSmaTrapsByLid = Define({
    .id = "sma.traps-lid-routed",
    .role = Role::kSma,
    .level = Level::kMust,
    .text = "Only an SM originates directed routes, so a trap is LID-routed.",
    .iba_ids = "C14-5",
    .basis = Basis::kQuoted,
    .evidence = "WinOFED core/al/kernel/al_smi.c.",
});

}  // namespace ibconform::req
