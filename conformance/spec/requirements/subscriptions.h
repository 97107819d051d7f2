// Rules for subscribing to events, and for cancelling.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kSubscriptionConfirmed = Define({
    .id = "events.subscription-confirmed",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A valid Set(InformInfo) is answered with good status and a copy of the InformInfo.",
    .section = "13.4.8.3",
    .iba_ids = "o13-12.1.1",
    .sources = {Quotes(kOpenSm, "opensm/osm_sa_informinfo.c", 204,
                       "gives o13-12.1.1, which says so"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_InformInfo.c", 314,
                     "answers with the request's fields")},
});

inline Rule kRefusalClearsSubscribe = Define({
    .id = "events.refusal-clears-subscribe",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "The answer to a refused Set(InformInfo) has an error status, and Subscribe 0.",
    .section = "13.4.8.3",
    .iba_ids = "o13-13.1.1",
    .sources = {Demands(kOpenSm, "opensm/osm_sa_informinfo.c", 525,
                        "cites o13-13.1.1 for clearing Subscribe in a refusal"),
                Demands(kOpenSm, "osmtest/osmt_inform.c", 313,
                        "tells success from refusal by Subscribe"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_InformInfo.c", 290,
                     "clears Subscribe in each refusal")},
});

inline Rule kBadSubscriptionRefused = Define({
    .id = "events.bad-subscription-refused",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A Set(InformInfo) with Subscribe above 1, or with a GID that no port has, is refused.",
    .section = "13.4.8.3",
    .sources = {Demands(kOpenSm, "doc/opensm_release_notes_openib-3.0.13.txt", 309,
                        "lists its handling of Subscribe among the mended breaches of conformance"),
                Does(kOpenSm, "opensm/osm_sa_informinfo.c", 457, "refuses Subscribe above 1"),
                Does(kOpenSm, "opensm/osm_sa_informinfo.c", 110, "refuses a GID that no port has"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_InformInfo.c", 286, "refuses Subscribe above 1"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_InformInfo.c", 422,
                     "refuses a GID that no port has")},
});

inline Rule kReservedBitsIgnored = Define({
    .id = "events.reserved-bits-ignored",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "The reserved bits of an InformInfo neither identify a subscription nor filter it.",
    .section = "13.4.8.3",
    .sources =
        {Demands(kIbAccess, "IbAccess/Common/Inc/ib_mad.h", 253,
                 "says that reserved components are to be ignored on receipt"),
         Demands(kOpenSm, "doc/opensm_release_notes_openib-3.0.13.txt", 315,
                 "lists the comparison of an InformInfo's reserved fields among the mended bugs"),
         Does(kOpaFm, "Esm/ib/src/smi/sa/sa_InformInfo.c", 367,
              "clears all three reserved fields on receipt"),
         Does(kPythonRdma, "codegen/iba_13_4.xml", 108,
              "lays the three bits after QPN out as reserved")},
});

inline Rule kSubscriptionIdentity = Define({
    .id = "events.subscription-identity",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "Subscriptions are kept apart if they differ in subscriber, QP, TrapNumber or "
            "ProducerType. One that is repeated stays one.",
    .section = "13.4.8.3",
    .sources = {Demands(kRdmaCore, "srp_daemon/srp_handle_traps.c", 821,
                        "holds a subscription for each of two trap numbers"),
                Demands(kOpenSolaris, "usr/src/uts/common/io/ib/mgt/ibmf/ibmf_saa_events.c", 296,
                        "holds one for each ProducerType"),
                Does(kOpenSm, "opensm/osm_inform.c", 114,
                     "compares the subscriber's address, and below it these fields"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_InformInfo.c", 109, "compares the same")},
});

inline Rule kFiltersKeepApart = Define({
    .id = "events.filters-keep-apart",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "Subscriptions are also kept apart if they differ in GID, LID range (with no GID), "
            "IsGeneric or Type.",
    .section = "13.4.8.3",
    .sources = {Demands(kOpenSm.At("6d10e3acf64c"), "opensm/osm_inform.c", 124,
                        "this commit mends the comparison of GIDs and LID ranges"),
                Does(kOpenSm, "opensm/osm_inform.c", 136, "compares Type and IsGeneric too")},
    .evidence = "opa-fm compares none of these, so a second such subscription replaces the first.",
});

inline Rule kRespTimeNoIdentity = Define({
    .id = "events.resp-time-is-no-identity",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "RespTimeValue says how fast the subscriber answers. It does not tell subscriptions "
            "apart.",
    .section = "13.4.8.3",
    .sources = {Does(kOpenSolaris, "usr/src/uts/common/sys/ib/mgt/ib_mad.h", 228,
                     "describes the field as a response time, and not as a filter")},
    .evidence = "OpenSM and opa-fm both compare it.",
});

inline Rule kSourceQpSubscribes = Define({
    .id = "events.source-qp-subscribes",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "Subscribing ignores the QPN field and takes the request's source QP. Cancelling names "
            "that QP in the field.",
    .section = "13.4.8.3",
    .iba_ids = "o13-2.1.1",
    .sources = {Quotes(kOpenSm, "doc/opensm_release_notes_openib-3.0.13.txt", 319,
                       "gives the specification's text for QPN, which says so"),
                Demands(kOpenSm, "osmtest/osmt_inform.c", 219,
                        "cites o13-2.1.1 for filling QPN in to cancel"),
                Demands(kOpenSolaris, "usr/src/uts/common/io/ib/mgt/ibmf/ibmf_saa_events.c", 290,
                        "fills QPN in only to cancel"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_InformInfo.c", 365,
                     "takes the source QP when it subscribes")},
});

inline Rule kCancelFromAnyQp = Define({
    .id = "events.cancel-from-any-qp",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "A port can cancel its subscription from another QP, by naming the first in QPN.",
    .section = "13.4.8.3",
    .sources = {Does(kOpaFm, "Esm/ib/src/smi/sa/sa_InformInfo.c", 716,
                     "finds the subscription by the QPN field, whatever the source QP")},
    .evidence = "The field would have no use if the source QP had to match.",
});

inline Rule kCancelEndsReports = Define({
    .id = "events.cancel-ends-reports",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "Subscribe 0 removes the one subscription that it names. If there is none, it is "
            "refused and nothing changes.",
    .section = "13.4.8.3",
    .sources = {Demands(kOpenSm, "doc/opensm_release_notes_openib-3.0.13.txt", 322,
                        "gives the specification's text: with no such subscription nothing is "
                        "done, and the status is an error"),
                Demands(kOpenSm, "osmtest/osmtest.c", 5931,
                        "tests that cancelling an unknown subscription fails"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_InformInfo.c", 726,
                     "removes the one subscription, or answers ERR_NO_RECORDS")},
});

inline Rule kSecurityTrapsNeedTrust = Define({
    .id = "events.security-traps-need-trust",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "Only a trusted request can subscribe to the security traps, 256 to 259.",
    .iba_ids = "C15-0.2-1.16 C15-0.2.2",
    .sources = {Quotes(kOpenSm, "opensm/osm_sa_informinfo.c", 469,
                       "gives C15-0.2-1.16, which says so"),
                Quotes(kOpaFm, "Esm/ib/src/smi/sa/sa_InformInfo.c", 270,
                       "gives C15-0.2.2, which says so of the security Type")},
});

inline Rule kWildcardsHideSecurityTraps = Define({
    .id = "events.wildcards-hide-security-traps",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "An untrusted subscription to all trap numbers brings no security notices.",
    .sources = {Does(kOpaFm, "Esm/ib/src/smi/sa/sa_InformInfo.c", 272,
                     "refuses an untrusted subscription to the security Type")},
    .evidence = "Trap 256 carries an M_Key, and traps 257 to 259 a P_Key or Q_Key. OpenSM and "
                "opa-fm both forward them for a wildcard.",
});

inline Rule kSubscriberReachesSources = Define({
    .id = "events.subscriber-reaches-sources",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A subscription by GID or LID range is accepted only if the subscriber shares a "
            "partition with each port that it names. One for all LIDs is not checked.",
    .iba_ids = "o13-14.1.1",
    .sources = {Quotes(kOpenSm, "opensm/osm_sa_informinfo.c", 82,
                       "gives o13-14.1.1, with its exception for all LIDs"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_InformInfo.c", 468,
                     "refuses unless the subscriber has access to each LID of the range")},
});

inline Rule kInformRecords = Define({
    .id = "events.inform-records",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "Each subscription has one InformInfoRecord, with its subscriber and its InformInfo.",
    .section = "15.2.5.12",
    .sources = {Demands(kOpenSm, "osmtest/osmtest.c", 6015,
                        "reads the records as it subscribes and cancels"),
                Demands(kRdmaCore, "infiniband-diags/saquery.c", 1264,
                        "lists the subscriptions by these records"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_InformRecord.c", 237,
                     "gives a record for each subscription")},
});

inline Rule kInformRecordEnum = Define({
    .id = "events.inform-record-enum",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "Enum tells apart the InformInfoRecords of one subscriber.",
    .section = "15.2.5.12",
    .sources = {Does(kOpaFm, "Esm/ib/src/smi/sa/sa_InformInfo.c", 598,
                     "numbers the subscriptions")},
    .evidence = "OpenSM calls its constant 0 a hack.",
});

inline Rule kInformRecordHidesQpn = Define({
    .id = "events.inform-record-hides-qpn",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "An InformInfoRecord shows the subscriber's QPN to trusted requests, and 0 to others.",
    .section = "15.2.5.12",
    .iba_ids = "C15-0.1.23.4 C15-0.2-1.16 C15-0.2.2",
    .sources = {Quotes(kOpenSm, "opensm/osm_sa_informinfo.c", 298,
                       "gives C15-0.2-1.16, which says so"),
                Quotes(kOpenSm, "doc/opensm_release_notes-3.3.txt", 540,
                       "gives C15-0.1.23.4, which says so"),
                Quotes(kOpaFm, "Esm/ib/src/smi/sa/sa_InformRecord.c", 241,
                       "gives C15-0.2.2: an untrusted request does not get the real QP")},
});

}  // namespace ibconform::req
