// Rules for repressing traps, and for forwarding notices to subscribers.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kTrapRepressed = Define({
    .id = "events.trap-repressed",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "The SM answers each trap, also a repeated one, with a TrapRepress to its sender that "
            "has the trap's TID and notice, and the sender's M_Key.",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM osm_trap_rcv.c; opa-fm sa_Trap.c.",
});

inline Rule kNoticeForwarded = Define({
    .id = "events.notice-forwarded",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A notice goes once, unchanged but for its IssuerGID, to each subscription that it "
            "matches.",
    .section = "13.4.8.2",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM osm_trap_rcv.c and osm_inform.c; opa-fm sa_Trap.c.",
});

inline Rule kLinkErrorsForwarded = Define({
    .id = "events.link-errors-forwarded",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "Traps 129 to 131 are forwarded like any other.",
    .basis = Basis::kInferred,
    .evidence = "opa-fm sa_Trap.c forwards them. OpenSM leaves them out on purpose.",
});

inline Rule kNoticeFiltered = Define({
    .id = "events.notice-filtered",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A notice matches a subscription if IsGeneric is the same, and Type, TrapNumber and "
            "ProducerType (or DeviceID and VendorID) are each the same or all ones.",
    .section = "13.4.8.3",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM osm_inform.c; opa-fm sa_Trap.c; OpenSolaris ib_mad.h.",
});

inline Rule kIssuerFiltered = Define({
    .id = "events.issuer-filtered",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A subscription with a GID takes notices from that port only. One without takes them "
            "from its LID range, ends included, or from all if LIDRangeBegin is 0xFFFF.",
    .section = "13.4.8.3",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM osm_inform.c; OpenSolaris ib_mad.h describes the fields so.",
});

inline Rule kRangeOfOneLid = Define({
    .id = "events.range-of-one-lid",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "LIDRangeEnd 0 stands for the one LID in LIDRangeBegin.",
    .section = "13.4.8.3",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM osm_sa_informinfo.c and opa-fm sa_InformInfo.c both read it so when they "
                "accept the subscription.",
});

inline Rule kSubjectFiltered = Define({
    .id = "events.subject-filtered",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "For traps 64 to 67, a subscription's GID or LID range is compared with the port or "
            "group that the notice is about.",
    .basis = Basis::kInferred,
    .evidence = "OpenSM osm_inform.c treats that GID as the source when it checks partitions. "
                "Otherwise no subscription could name one port.",
});

inline Rule kReportFormat = Define({
    .id = "events.report-format",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A Report is an SA request of class version 2 that carries a Notice, SM_Key 0 and a "
            "TID of its own.",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM osm_inform.c; opa-fm sa_Trap.c.",
});

inline Rule kReportAddress = Define({
    .id = "events.report-address",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "Reports go to the LID and QP that the subscription came from, in its partition.",
    .iba_ids = "C13-32.1.2",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM osm_sa_informinfo.c cites it; opa-fm sa_Trap.c agrees.",
});

inline Rule kReportRepeated = Define({
    .id = "events.report-repeated",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "A Report is repeated with the same TID until a ReportResp comes.",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM osm_inform.c and opa-fm sa_Trap.c both send it as a request with retries.",
});

inline Rule kPortsReported = Define({
    .id = "events.ports-reported",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "The SM issues trap 64 with the GID of each end port that it finds, and trap 65 with "
            "the GID of each that it loses.",
    .section = "14.2.5.1",
    .iba_ids = "C14-72.1.1 C14-72.1.2",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM osm_state_mgr.c and osm_drop_mgr.c cite them; opa-fm sm_topology.c; "
                "OpenSolaris ibmf_saa_events.c.",
});

inline Rule kGroupsReported = Define({
    .id = "events.groups-reported",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "The SM issues trap 66 with the MGID of each multicast group that is created, and trap "
            "67 with that of each that is deleted.",
    .section = "14.2.5.1",
    .iba_ids = "o14-12.1.11 o15-0.2-1.9",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM osm_multicast.c cites them; OpenSolaris ibmf_saa_events.c reads them so.",
});

inline Rule kReportsStayInPartition = Define({
    .id = "events.reports-stay-in-partition",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A notice goes only to subscribers that share a partition with the port or group that "
            "it is about.",
    .iba_ids = "o13-17.1.1",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM osm_inform.c cites it.",
});

inline Rule kForbiddenSubscriptionDropped = Define({
    .id = "events.forbidden-subscription-dropped",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "When partitions forbid a Report, its subscription is removed, unless it is for all "
            "LIDs.",
    .iba_ids = "o13-17.1.2",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM osm_inform.c and doc/opensm_release_notes-3.3.txt state it.",
});

}  // namespace ibconform::req
