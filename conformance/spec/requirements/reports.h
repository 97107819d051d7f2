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
    .sources = {Demands(kOpenSm.At("6f8f70e8b84b"), "opensm/osm_trap_rcv.c", 442,
                        "this commit mends a TrapRepress that lacked the port's M_Key"),
                Demands(kLinux, "drivers/infiniband/hw/hfi1/mad.c", 202,
                        "repeats a trap until a TrapRepress has its TID"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_Trap.c", 503,
                     "returns each trap as a TrapRepress with the M_Key")},
});

inline Rule kNoticeForwarded = Define({
    .id = "events.notice-forwarded",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A notice goes once, unchanged but for its IssuerGID, to each subscription that it "
            "matches.",
    .section = "13.4.8.2",
    .sources = {Demands(kOpenSm, "osmtest/osmt_inform.c", 599,
                        "tests that a Report with the notice of a trap arrives"),
                Demands(kOpenSm, "opensm/osm_trap_rcv.c", 640,
                        "cites the specification for the IssuerGID that it fills in"),
                Demands(kRdmaCore, "srp_daemon/srp_handle_traps.c", 778,
                        "learns of new and changed ports from the notices of Reports"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_Trap.c", 543,
                     "forwards a trap to each subscription that it matches")},
});

inline Rule kLinkErrorsForwarded = Define({
    .id = "events.link-errors-forwarded",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "Traps 129 to 131 are forwarded like any other.",
    .sources = {Does(kOpaFm, "Esm/ib/src/smi/sa/sa_Trap.c", 507,
                     "looks for subscribers to every trap")},
    .evidence = "OpenSM leaves these out on purpose.",
});

inline Rule kNoticeFiltered = Define({
    .id = "events.notice-filtered",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A notice matches a subscription if IsGeneric is the same, and Type, TrapNumber and "
            "ProducerType (or DeviceID and VendorID) are each the same or all ones.",
    .section = "13.4.8.3",
    .sources = {Demands(kOpenSolaris, "usr/src/uts/common/io/ib/mgt/ibmf/ibmf_saa_events.c", 293,
                        "subscribes with all ones for Type and TrapNumber, and one ProducerType"),
                Demands(kRdmaCore, "srp_daemon/srp_handle_traps.c", 790,
                        "takes a trap number that it has not subscribed to for an error"),
                Does(kOpenSm, "opensm/osm_inform.c", 485,
                     "lists these rules of matching, also for vendors' notices"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_Trap.c", 516, "compares the same four fields")},
});

inline Rule kIssuerFiltered = Define({
    .id = "events.issuer-filtered",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A subscription with a GID takes notices from that port only. One without takes them "
            "from its LID range, ends included, or from all if LIDRangeBegin is 0xFFFF.",
    .section = "13.4.8.3",
    .sources =
        {Demands(
             kTopspin, "drivers/infiniband/include/ts_ib_sa_client.h", 386,
             "promises notices for one GID, or else for a range of LIDs, or for all with 0xFFFF"),
         Does(kOpenSm, "opensm/osm_inform.c", 498,
              "compares the issuer with the GID, or else with the range")},
    .evidence = "opa-fm checks these fields when it accepts a subscription, and does not filter "
                "by them.",
});

inline Rule kRangeOfOneLid = Define({
    .id = "events.range-of-one-lid",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "LIDRangeEnd 0 stands for the one LID in LIDRangeBegin.",
    .section = "13.4.8.3",
    .sources = {Demands(kTopspin, "drivers/infiniband/include/ts_ib_sa_client.h", 391,
                        "tells its callers to give 0 as the end if they want no range"),
                Does(kOpenSm, "opensm/osm_sa_informinfo.c", 145,
                     "reads an end of 0 as the one LID when it accepts the subscription"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_InformInfo.c", 462, "reads it so too")},
});

inline Rule kSubjectFiltered = Define({
    .id = "events.subject-filtered",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "For traps 64 to 67, a subscription's GID or LID range is compared with the port or "
            "group that the notice is about.",
    .sources = {Demands(kTopspin, "drivers/infiniband/include/ts_ib_sa_client.h", 386,
                        "lets its callers subscribe to trap 64 for one GID or a range of LIDs")},
    .evidence = "RFC 4392 1.3.2.3 says the same of groups. Otherwise no subscription could name "
                "one port.",
});

inline Rule kReportFormat = Define({
    .id = "events.report-format",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A Report is an SA request of class version 2 that carries a Notice, SM_Key 0 and a "
            "TID of its own.",
    .sources = {Demands(kOpenSolaris, "usr/src/uts/common/io/ib/mgt/ibmf/ibmf_saa_events.c", 1149,
                        "drops what is not a Report of a Notice"),
                Does(kOpenSm, "opensm/osm_inform.c", 350,
                     "builds a Report of class version 2 with a new TID and no key"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_Trap.c", 857, "gives each Report a new TID")},
});

inline Rule kReportAddress = Define({
    .id = "events.report-address",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "Reports go to the LID and QP that the subscription came from, in its partition.",
    .iba_ids = "C13-32.1.2",
    .sources = {Demands(kOpenSm, "opensm/osm_sa_informinfo.c", 433,
                        "cites C13-32.1.2 for taking the address from the request"),
                Demands(kRdmaCore, "srp_daemon/srp_handle_traps.c", 765,
                        "awaits Reports on the QP of its own that it subscribed from"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_Trap.c", 863,
                     "sends a Report to the subscriber's LID and QP, with its P_Key")},
});

inline Rule kReportRepeated = Define({
    .id = "events.report-repeated",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "A Report is repeated with the same TID until a ReportResp comes.",
    .sources = {Does(kOpenSm, "opensm/osm_inform.c", 360,
                     "sends a Report as a request that awaits a response"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_Trap.c", 921,
                     "sends it as a request with retries")},
});

inline Rule kPortsReported = Define({
    .id = "events.ports-reported",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "The SM issues trap 64 with the GID of each end port that it finds, and trap 65 with "
            "the GID of each that it loses.",
    .section = "14.2.5.1",
    .iba_ids = "C14-72.1.1 C14-72.1.2",
    .sources = {Demands(kOpenSm.At("a6ac5e37a4b3"), "opensm/osm_drop_mgr.c", 248,
                        "this commit mends a trap 65 that was never forwarded"),
                Demands(kOpenSolaris, "usr/src/uts/common/io/ib/mgt/ibmf/ibmf_saa_events.c", 722,
                        "reads the port's GID from traps 64 and 65"),
                Does(kOpenSm, "opensm/osm_state_mgr.c", 1057,
                     "cites C14-72.1.1 where it puts the GID into trap 64"),
                Does(kOpenSm, "opensm/osm_drop_mgr.c", 202,
                     "cites C14-72.1.2 where it puts the GID into trap 65"),
                Does(kOpaFm, "Esm/ib/src/smi/sm/sm_topology.c", 2541,
                     "issues trap 64 for a new port")},
});

inline Rule kGroupsReported = Define({
    .id = "events.groups-reported",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "The SM issues trap 66 with the MGID of each multicast group that is created, and trap "
            "67 with that of each that is deleted.",
    .section = "14.2.5.1",
    .iba_ids = "o14-12.1.11 o15-0.2-1.9",
    .sources = {Demands(kOpenSolaris, "usr/src/uts/common/io/ib/clients/ibd/ibd.c", 4111,
                        "follows the groups of its link by these two traps"),
                Demands(kOpenSm, "osmtest/osmt_multicast.c", 441,
                        "lists the wait for trap 67 in its test of o15-0.1.14"),
                Does(kOpenSm, "opensm/osm_multicast.c", 200,
                     "cites o14-12.1.11 where it puts the MGID into the notice"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_McMemberRecord.c", 1206,
                     "issues trap 66 for a new group")},
    .evidence = "RFC 4392 1.3.2.3 describes the same, without a keyword.",
});

inline Rule kReportsStayInPartition = Define({
    .id = "events.reports-stay-in-partition",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A port's notice goes only to subscribers that share a partition with that port.",
    .iba_ids = "o13-17.1.1",
    .sources = {Quotes(kOpenSm, "opensm/osm_inform.c", 408,
                       "gives o13-17.1.1 as the need for a matching P_Key"),
                Demands(kOpenSm, "doc/opensm_release_notes-3.3.txt", 545,
                        "gives o13-17.1.2, by which nothing is forwarded without permission")},
});

inline Rule kSubjectsStayInPartition = Define({
    .id = "events.subjects-stay-in-partition",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "Traps 64 to 67 go only to subscribers that share a partition with the port or group "
            "that they are about.",
    .sources = {Demands(
                    kOpenSm.At("593547e891cb"), "opensm/osm_inform.c", 395,
                    "this commit holds traps 66 and 67 back from ports without the group's key"),
                Does(kOpenSm, "opensm/osm_inform.c", 382,
                     "takes the port in the details for the source of traps 64 and 65")},
    .evidence = "opa-fm forwards them to every subscriber.",
});

inline Rule kForbiddenSubscriptionDropped = Define({
    .id = "events.forbidden-subscription-dropped",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "When partitions forbid a Report, its subscription is removed, unless it is for all "
            "LIDs.",
    .iba_ids = "o13-17.1.2",
    .sources = {Quotes(kOpenSm, "opensm/osm_inform.c", 447,
                       "gives o13-17.1.2, with its exception for all LIDs"),
                Quotes(kOpenSm, "doc/opensm_release_notes-3.3.txt", 545, "gives o13-17.1.2 too")},
});

}  // namespace ibconform::req
