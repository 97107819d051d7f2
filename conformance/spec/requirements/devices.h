// What a channel adapter says of itself, how fast it sends, and how it fails.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kDeviceIdentity = Define({
    .id = "verbs.device-identity",
    .role = Role::kVerbs,
    .level = Level::kShould,
    .text = "A device gives its programs the vendor id, device id and system image GUID that its "
            "NodeInfo gives the subnet.",
    .sources = {Demands(kRdmaCore, "libibverbs/man/ibv_query_device.3", 27,
                        "promises the system image GUID, and the vendor's IEEE id"),
                Does(kLinux, "drivers/infiniband/hw/mthca/mthca_provider.c", 82,
                     "takes all three from NodeInfo"),
                Does(kQib, "drivers/infiniband/hw/qib/qib_verbs.c", 1449,
                     "gives the vendor and the system image that its SMA does")},
});

inline Rule kStaticRate = Define({
    .id = "verbs.static-rate",
    .role = Role::kVerbs,
    .level = Level::kShould,
    .text = "An adapter sends no faster than the static rate of the address, which a QP keeps for "
            "each of its paths. It may round the rate down.",
    .sources = {Demands(kRdmaCore, "libibverbs/man/ibv_create_ah.3", 31,
                        "has the static rate as a maximum"),
                Does(kLinux, "drivers/infiniband/hw/mthca/mthca_av.c", 134,
                     "gives the adapter its code for the rate, or for a slower one"),
                Does(kIllumos, "usr/src/uts/common/io/ib/adapters/tavor/tavor_misc.c", 2119,
                     "has the same codes")},
});

inline Rule kFatalErrorIsTold = Define({
    .id = "verbs.fatal-error-told",
    .role = Role::kVerbs,
    .level = Level::kMust,
    .text = "A catastrophic error of the adapter is told to its programs by an event.",
    .sources = {Demands(kRdmaCore, "libibverbs/man/ibv_get_async_event.3", 95,
                        "promises the event"),
                Does(kLinux, "drivers/infiniband/hw/mthca/mthca_catas.c", 95,
                     "raises it when it finds the error"),
                Does(kIllumos, "usr/src/uts/common/io/ib/adapters/tavor/tavor_event.c", 891,
                     "does so too")},
});

inline Rule kDriverRecovers = Define({
    .id = "verbs.recovers-from-fatal-error",
    .role = Role::kVerbs,
    .level = Level::kPractice,
    .text = "After a catastrophic error the driver resets the adapter and starts it again, so "
            "that its ports return and new work can be done.",
    .sources = {Does(kLinux, "drivers/infiniband/hw/mthca/mthca_catas.c", 73,
                     "restarts the device")},
    .evidence = "illumos's driver only reports the error.",
});

}  // namespace ibconform::req
