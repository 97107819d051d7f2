// Changes that an administrator makes to an IPoIB interface while it runs.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kIpoibObeys = Define({
    .id = "ipoib.mode-and-mtu-as-set",
    .role = Role::kIpoib,
    .level = Level::kShould,
    .text =
        "A new mode holds for peers that are known already. In datagram mode the MTU is the "
        "lower of the link's and the administrator's, also after the link has been joined anew.",
    .sources = {Demands(kLinux, "Documentation/infiniband/ipoib.rst", 37,
                        "promises that the mode can be set, and the transport and MTU of each"),
                Does(kLinux, "drivers/infiniband/ulp/ipoib/ipoib_main.c", 536,
                     "forgets its paths when the mode changes"),
                Does(kLinux, "drivers/infiniband/ulp/ipoib/ipoib_multicast.c", 352,
                     "takes the lower MTU after each join")},
});

inline Rule kIpoibInterfacesApart = Define({
    .id = "ipoib.interfaces-apart",
    .role = Role::kIpoib,
    .level = Level::kShould,
    .text = "The interfaces of one port work side by side, each in its partition. One that is "
            "removed leaves its groups, and the others go on.",
    .sources = {Demands(kLinux, "Documentation/infiniband/ipoib.rst", 16,
                        "promises further interfaces for other P_Keys, which can be removed")},
});

inline Rule kIpoibFollowsKeys = Define({
    .id = "ipoib.follows-the-key-table",
    .role = Role::kIpoib,
    .level = Level::kShould,
    .text = "An interface works on when its port's P_Keys are put into another order.",
    .sources = {Does(kLinux, "drivers/infiniband/ulp/ipoib/ipoib_ib.c", 1192,
                     "starts a child's QP anew if its key has moved, and gives the main interface "
                     "the key that is now first")},
});

}  // namespace ibconform::req
