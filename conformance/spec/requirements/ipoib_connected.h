// IP over InfiniBand in connected mode.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kIpoibAcceptsAll = Define({
    .id = "ipoib.accepts-each-mode",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "An interface with connected mode takes unicast packets both over an RC connection and "
            "as datagrams.",
    .section = "RFC 4755 7",
    .basis = Basis::kRfc,
    .evidence = "RFC 4755. Sections 2 and 2.2 demand the QPs for it.",
});

inline Rule kIpoibAcceptsUc = Define({
    .id = "ipoib.accepts-uc",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "An interface that announces UC takes unicast packets over a UC connection.",
    .section = "RFC 4755 7",
    .basis = Basis::kRfc,
    .evidence = "RFC 4755.",
    .untested = "No target can have UC: a plug-in is given only RC QPs, and Linux announces only "
                "RC. So the scripted peers do not speak it.",
});

inline Rule kIpoibMulticastByUd = Define({
    .id = "ipoib.multicast-by-datagram",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "Multicast and broadcast use the interface's UD QP in connected mode too.",
    .section = "RFC 4755 2.1",
    .basis = Basis::kRfc,
    .evidence = "RFC 4755.",
});

inline Rule kIpoibModeFlags = Define({
    .id = "ipoib.mode-flags",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A link-layer address says which connected modes its interface supports. A peer is "
            "sent datagrams if it supports none of ours.",
    .section = "RFC 4755 3.1",
    .basis = Basis::kRfc,
    .evidence = "RFC 4755.",
});

inline Rule kIpoibPrivateData = Define({
    .id = "ipoib.private-data",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "Each CM message that sets up a connection, and each REJ, starts its private data "
            "with a zero byte, the sender's UD QPN and its Receive MTU.",
    .section = "RFC 4755 6",
    .basis = Basis::kRfc,
    .evidence = "RFC 4755. See also sections 3.2 and 5.1.",
});

inline Rule kIpoibPrivateReserved = Define({
    .id = "ipoib.private-data-reserved-ignored",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "The reserved byte of the private data is ignored on receipt.",
    .section = "RFC 4755 6",
    .basis = Basis::kRfc,
    .evidence = "RFC 4755.",
});

inline Rule kIpoibKeepsRecord = Define({
    .id = "ipoib.connections-recorded",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "An interface keeps a record of its connections, and so knows which one a DREQ ends.",
    .section = "RFC 4755 3.2",
    .basis = Basis::kRfc,
    .evidence = "RFC 4755.",
});

inline Rule kIpoibReusesConnection = Define({
    .id = "ipoib.connection-reused",
    .role = Role::kIpoib,
    .level = Level::kPractice,
    .text = "An interface sends over a connection that stands, and opens no further one to that "
            "peer.",
    .basis = Basis::kInferred,
    .evidence = "Linux drivers/infiniband/ulp/ipoib/ipoib_main.c. RFC 4755 3.2 allows further "
                "connections.",
});

inline Rule kIpoibCrossing = Define({
    .id = "ipoib.crossing-requests",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "If REQs cross, the side whose link-layer address is smaller, flags aside, accepts. "
            "The other rejects with the reason Consumer Reject.",
    .section = "RFC 4755 3.3",
    .basis = Basis::kRfc,
    .evidence = "RFC 4755.",
});

inline Rule kIpoibTearsDown = Define({
    .id = "ipoib.teardown",
    .role = Role::kIpoib,
    .level = Level::kShould,
    .text = "An interface that goes down ends its connections.",
    .section = "RFC 4755 3.4",
    .basis = Basis::kRfc,
    .evidence = "RFC 4755.",
});

inline Rule kIpoibServiceId = Define({
    .id = "ipoib.service-id",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A service id has a type of zero, reserved bits of zero, and the UD QPN of the "
            "interface that is called.",
    .section = "RFC 4755 3.5",
    .basis = Basis::kRfc,
    .evidence = "RFC 4755.",
});

inline Rule kIpoibServiceBlock = Define({
    .id = "ipoib.service-id-block",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "The first byte of a service id is 0x01.",
    .section = "RFC 4755 3.5",
    .basis = Basis::kRfc,
    .evidence = "RFC 4755. illumos sys/ib/clients/ibd/ibd.h has that too, and calls the 0x10 of "
                "Linux wrong.",
});

inline Rule kIpoibConnectedHeader = Define({
    .id = "ipoib.connected-header",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A message on a connection is the 4-byte header and then one IP packet.",
    .section = "RFC 4755 4",
    .basis = Basis::kRfc,
    .evidence = "RFC 4755.",
});

inline Rule kIpoibMinimumMtu = Define({
    .id = "ipoib.connected-minimum-mtu",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A connection carries packets of the least MTU that IPv4 and IPv6 demand.",
    .section = "RFC 4755 5",
    .basis = Basis::kRfc,
    .evidence = "RFC 4755.",
});

inline Rule kIpoibReceiveMtu = Define({
    .id = "ipoib.receive-mtu",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "An interface takes messages of any size up to the Receive MTU that it has announced,"
            " header included, and sends none larger than its peer's.",
    .section = "RFC 4755 5.1",
    .basis = Basis::kRfc,
    .evidence = "RFC 4755.",
});

inline Rule kIpoibResolvesByUd = Define({
    .id = "ipoib.resolution-by-datagram",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "ARP replies and neighbour advertisements are datagrams, also where there is a "
            "connection.",
    .section = "RFC 4755 7",
    .basis = Basis::kRfc,
    .evidence = "RFC 4755.",
});

inline Rule kIpoibOfedService = Define({
    .id = "ipoib.service-id-of-ofed",
    .role = Role::kIpoib,
    .level = Level::kPractice,
    .text = "An interface also calls and answers under a service id that starts with 0x10, which "
            "is the only one that Linux and the Windows driver know.",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/ulp/ipoib/ipoib_cm.c; WinOFED "
                "ulp/ipoib/kernel/ipoib_driver.h; illumos sys/ib/clients/ibd/ibd.h.",
});

inline Rule kIpoibReconnects = Define({
    .id = "ipoib.reconnects",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A connection that is ended, refused or broken does not cut the peer off: later "
            "packets reach it.",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/ulp/ipoib/ipoib_cm.c; WinOFED "
                "ulp/ipoib/kernel/ipoib_cm.cpp.",
});

inline Rule kIpoibTooBig = Define({
    .id = "ipoib.too-big",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A packet that fits the interface but not the way to its destination is fragmented, "
            "if it may be, or its sender is told the MTU. It is neither cut short nor lost in "
            "silence.",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/ulp/ipoib/ipoib_cm.c tells the sender; WinOFED "
                "ulp/ipoib/kernel/ipoib_port.cpp fragments.",
});

inline Rule kIpoibUsesConnections = Define({
    .id = "ipoib.connections-are-used",
    .role = Role::kIpoib,
    .level = Level::kPractice,
    .text = "An interface in connected mode sends over a connection to a peer that takes one.",
    .basis = Basis::kInferred,
    .evidence = "Linux drivers/infiniband/ulp/ipoib/ipoib_main.c. RFC 4755 leaves it free to send"
                " datagrams.",
});

inline Rule kIpoibKeepsBusyConnections = Define({
    .id = "ipoib.busy-connection-stays",
    .role = Role::kIpoib,
    .level = Level::kPractice,
    .text = "An interface does not end a connection that is in use.",
    .basis = Basis::kInferred,
    .evidence = "Linux drivers/infiniband/ulp/ipoib/ipoib_cm.c ends only those that have long "
                "been idle.",
});

inline Rule kIpoibFreesConnections = Define({
    .id = "ipoib.ended-connections-freed",
    .role = Role::kIpoib,
    .level = Level::kShould,
    .text = "Connections that have ended do not use up an interface's room for new ones.",
    .basis = Basis::kInferred,
    .evidence = "Linux drivers/infiniband/ulp/ipoib/ipoib_cm.c reaps them. RFC 4755 3.2 allows a "
                "REQ to be rejected.",
});

}  // namespace ibconform::req
