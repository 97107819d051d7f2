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
    .sources = {Demands(kOpenSm, "osmtest/osmt_service.c", 1475,
                        "tests that a Set with the same identity replaces a service"),
                Demands(kOpenSolaris, "usr/src/uts/common/io/ib/mgt/ibcm/ibcm_ti.c", 2902,
                        "withdraws its service with a Delete"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_ServiceRecord.c", 109,
                     "tells services apart by these three fields")},
});

inline Rule kServiceDefaults = Define({
    .id = "sa.service-defaults",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "A service needs a ServiceID and a ServiceGID. With no lease it stays for ever, and "
            "with no P_Key it is in the default partition.",
    .section = "15.2.5.14",
    .sources = {Does(kOpenSm, "opensm/osm_sa_service_record.c", 541,
                     "makes a missing lease endless"),
                Does(kOpenSm, "opensm/osm_sa_service_record.c", 594,
                     "puts a service without a P_Key into the default partition")},
});

inline Rule kServiceLease = Define({
    .id = "sa.service-lease",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A service is removed when ServiceLease seconds have passed since its last Set, and no "
            "sooner. All ones means never.",
    .section = "15.2.5.14",
    .sources = {Demands(kOpenSm, "osmtest/osmt_service.c", 1582,
                        "tests that a service is gone when its lease has run out"),
                Demands(kOpenSolaris, "usr/src/uts/common/io/ib/mgt/ibcm/ibcm_ti.c", 3219,
                        "registers with all ones for a lease without end"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_ServiceRecord.c", 745,
                     "counts the lease in seconds from the Set")},
});

inline Rule kServiceKeyHidden = Define({
    .id = "sa.service-key-hidden",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "Queries show the ServiceKey to trusted requests, and 0 to others.",
    .section = "15.2.5.14",
    .iba_ids = "C15-0.2.2",
    .sources = {Quotes(kOpaFm, "Esm/ib/src/smi/sa/sa_ServiceRecord.c", 496,
                       "gives C15-0.2.2: an untrusted request does not get the real key"),
                Quotes(kOpenSm, "opensm/osm_sa_service_record.c", 200,
                       "gives the rule with the specification's page")},
});

inline Rule kServicesStayInPartition = Define({
    .id = "sa.services-stay-in-partition",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A service with a P_Key is created, changed or deleted only if the requester and the "
            "service's port hold that key, and shown only to ports that hold it.",
    .section = "15.2.5.14",
    .iba_ids = "C15-0.1.13 C15-0.2-1.3 C15-0.2-1.4",
    .sources = {Quotes(kOpenSm, "doc/opensm_release_notes-3.3.txt", 576,
                       "gives C15-0.1.13, on creating, changing and deleting"),
                Quotes(kOpaFm, "Esm/ib/src/smi/sa/sa_ServiceRecord.c", 478,
                       "gives C15-0.2-1.3, on showing it to an untrusted request"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_ServiceRecord.c", 704,
                     "cites C15-0.2-1.4 where it refuses a requester without the key")},
});

inline Rule kServiceAssociations = Define({
    .id = "sa.service-associations",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "The SA offers a way to tie a service name to a ServiceKey.",
    .iba_ids = "C15-0.1.14",
    .sources = {Quotes(kOpenSm, "doc/opensm_release_notes-3.3.txt", 581,
                       "gives C15-0.1.14, and lists it as unsupported")},
    .untested = "The way is each vendor's own, and no MAD sets one up.",
});

}  // namespace ibconform::req
