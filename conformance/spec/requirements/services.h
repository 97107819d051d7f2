// Rules for service records.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kServicesKept = Define({
    .id = "sa.services-kept",
    .role = Role::kSa,
    .level = Level::kMust,
    .text =
        "ServiceID, ServiceGID and ServiceP_Key identify a service. Set creates or replaces it, "
        "and Delete removes it.",
    .section = "15.2.5.14",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM osm_sa_service_record.c; opa-fm sa_ServiceRecord.c.",
});

inline Rule kServiceDefaults = Define({
    .id = "sa.service-defaults",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "A service needs a ServiceID and a ServiceGID. With no lease it stays for ever, and "
            "with no P_Key it is in the default partition.",
    .section = "15.2.5.14",
    .basis = Basis::kInferred,
    .evidence = "OpenSM osm_sa_service_record.c.",
});

inline Rule kServiceLease = Define({
    .id = "sa.service-lease",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A service is removed when ServiceLease seconds have passed since its last Set, and no "
            "sooner. All ones means never.",
    .section = "15.2.5.14",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM osm_sa_service_record.c; opa-fm sa_ServiceRecord.c.",
});

inline Rule kServiceKeyHidden = Define({
    .id = "sa.service-key-hidden",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "Queries show the ServiceKey to trusted requests, and 0 to others.",
    .section = "15.2.5.14",
    .iba_ids = "C15-0.2.2",
    .basis = Basis::kQuoted,
    .evidence = "opa-fm sa_ServiceRecord.c cites it; OpenSM osm_sa_service_record.c agrees.",
});

inline Rule kServicesStayInPartition = Define({
    .id = "sa.services-stay-in-partition",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A service with a P_Key is created, changed or deleted only if the requester and the "
            "service's port hold that key, and shown only to ports that hold it.",
    .section = "15.2.5.14",
    .iba_ids = "C15-0.1.13 C15-0.2-1.3 C15-0.2-1.4",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM doc/opensm_release_notes-3.3.txt and opa-fm sa_ServiceRecord.c state them.",
});

inline Rule kServiceAssociations = Define({
    .id = "sa.service-associations",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "The SA offers a way to tie a service name to a ServiceKey.",
    .iba_ids = "C15-0.1.14",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM doc/opensm_release_notes-3.3.txt states it, and that OpenSM lacks it.",
    .untested = "The way is each vendor's own, and no MAD sets one up.",
});

}  // namespace ibconform::req
