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
    .basis = Basis::kQuoted,
    .evidence = "OpenSM opensm/osm_sa_informinfo.c quotes it; opa-fm sa_InformInfo.c agrees.",
});

inline Rule kRefusalClearsSubscribe = Define({
    .id = "events.refusal-clears-subscribe",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "The answer to a refused Set(InformInfo) has an error status, and Subscribe 0.",
    .section = "13.4.8.3",
    .iba_ids = "o13-13.1.1",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM osm_sa_informinfo.c cites it; opa-fm sa_InformInfo.c clears Subscribe in "
                "each refusal.",
});

inline Rule kBadSubscriptionRefused = Define({
    .id = "events.bad-subscription-refused",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A Set(InformInfo) with Subscribe above 1, or with a GID that no port has, is refused.",
    .section = "13.4.8.3",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM osm_sa_informinfo.c; opa-fm sa_InformInfo.c.",
});

inline Rule kReservedBitsIgnored = Define({
    .id = "events.reserved-bits-ignored",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "The reserved bits of an InformInfo neither identify a subscription nor filter it.",
    .section = "13.4.8.3",
    .basis = Basis::kTwoSources,
    .evidence = "python-rdma iba_13_4.xml and OpenSolaris ib_mad.h mark these bits as reserved; "
                "opa-fm sa_InformInfo.c clears them on receipt.",
});

inline Rule kSubscriptionIdentity = Define({
    .id = "events.subscription-identity",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "Subscriptions are kept apart if they differ in subscriber, QP, GID, LID range (with "
            "no GID), IsGeneric, Type, TrapNumber or ProducerType. Otherwise they are one.",
    .section = "13.4.8.3",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM osm_inform.c compares all of these, and OpenSolaris ib_mad.h describes "
                "each as choosing the notices. opa-fm's key has the subscriber, QP, TrapNumber and "
                "ProducerType only.",
});

inline Rule kRespTimeNoIdentity = Define({
    .id = "events.resp-time-is-no-identity",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "RespTimeValue says how fast the subscriber answers. It does not tell subscriptions "
            "apart.",
    .section = "13.4.8.3",
    .basis = Basis::kInferred,
    .evidence = "Reasoned from the field's meaning in OpenSolaris ib_mad.h. OpenSM and opa-fm both "
                "compare it.",
});

inline Rule kSourceQpSubscribes = Define({
    .id = "events.source-qp-subscribes",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "Subscribing ignores the QPN field and takes the request's source QP. Cancelling names "
            "that QP in the field.",
    .section = "13.4.8.3",
    .iba_ids = "o13-2.1.1",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM osmtest/osmt_inform.c cites it; opa-fm sa_InformInfo.c and OpenSolaris "
                "ibmf_saa_events.c agree.",
});

inline Rule kCancelFromAnyQp = Define({
    .id = "events.cancel-from-any-qp",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "A port can cancel its subscription from another QP, by naming the first in QPN.",
    .section = "13.4.8.3",
    .basis = Basis::kInferred,
    .evidence =
        "opa-fm sa_InformInfo.c. The field would have no use if the source QP had to match.",
});

inline Rule kCancelEndsReports = Define({
    .id = "events.cancel-ends-reports",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "Subscribe 0 removes the one subscription that it names. If there is none, it is "
            "refused and nothing changes.",
    .section = "13.4.8.3",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM osm_sa_informinfo.c answers 0x0200; opa-fm sa_InformInfo.c answers 0x0300.",
});

inline Rule kSecurityTrapsNeedTrust = Define({
    .id = "events.security-traps-need-trust",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "Only a trusted request can subscribe to the security traps, 256 to 259.",
    .iba_ids = "C15-0.2-1.16 C15-0.2.2",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM osm_sa_informinfo.c and opa-fm sa_InformInfo.c both cite it.",
});

inline Rule kWildcardsHideSecurityTraps = Define({
    .id = "events.wildcards-hide-security-traps",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "An untrusted subscription to all trap numbers brings no security notices.",
    .basis = Basis::kInferred,
    .evidence = "Reasoned from C15-0.2.2: trap 256 carries an M_Key. opa-fm refuses the security "
                "Type, but forwards for a wildcard Type, as OpenSM does.",
});

inline Rule kSubscriberReachesSources = Define({
    .id = "events.subscriber-reaches-sources",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A subscription by GID or LID range is accepted only if the subscriber shares a "
            "partition with each port that it names. One for all LIDs is not checked.",
    .iba_ids = "o13-14.1.1",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM osm_sa_informinfo.c quotes it; opa-fm sa_InformInfo.c agrees.",
});

inline Rule kInformRecords = Define({
    .id = "events.inform-records",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "Each subscription has one InformInfoRecord, with its subscriber and its InformInfo.",
    .section = "15.2.5.12",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM osm_sa_informinfo.c; opa-fm sa_InformRecord.c.",
});

inline Rule kInformRecordEnum = Define({
    .id = "events.inform-record-enum",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "Enum tells apart the InformInfoRecords of one subscriber.",
    .section = "15.2.5.12",
    .basis = Basis::kInferred,
    .evidence = "opa-fm sa_InformInfo.c numbers them. OpenSM calls its constant 0 a hack.",
});

inline Rule kInformRecordHidesQpn = Define({
    .id = "events.inform-record-hides-qpn",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "An InformInfoRecord shows the subscriber's QPN to trusted requests, and 0 to others.",
    .section = "15.2.5.12",
    .iba_ids = "C15-0.1.23.4 C15-0.2-1.16 C15-0.2.2",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM osm_sa_informinfo.c and opa-fm sa_InformRecord.c both cite it.",
});

}  // namespace ibconform::req
