// How a CM names its own end of a connection.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kCmNamesItsCa = Define({
    .id = "cm.names-its-ca",
    .role = Role::kCm,
    .level = Level::kMust,
    .text = "A REQ and a REP have the GUID of their sender's CA, by which the peer tells that CA's "
            "ids and QPNs from another's.",
    .sources = {Demands(kLinux, "drivers/infiniband/core/cm.c", 764,
                        "tells the QPNs of its peers apart by that GUID"),
                Does(kLinux, "drivers/infiniband/core/cm.c", 1342, "puts the node's GUID in a REQ"),
                Does(kLinux, "drivers/infiniband/core/cm.c", 2254, "puts the node's GUID in a REP"),
                Demands(kWinOfed, "core/al/kernel/al_cm_cep.c", 1116,
                        "finds a repeated REQ by its id and that GUID"),
                Does(kWinOfed, "core/al/kernel/al_cm_cep.c", 4719, "puts the CA's GUID in a REQ")},
});

}  // namespace ibconform::req
