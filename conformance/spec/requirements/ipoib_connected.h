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
    .sources = {Rfc(4755, "7", "says that unicast MUST be accepted in each mode that is supported"),
                Rfc(4755, "2.2", "says that an interface MUST have both kinds of QP")},
});

inline Rule kIpoibAcceptsUc = Define({
    .id = "ipoib.accepts-uc",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "An interface that announces UC takes unicast packets over a UC connection.",
    .section = "RFC 4755 7",
    .sources = {Rfc(4755, "7",
                    "says that unicast MUST be accepted in each mode that is supported")},
});

inline Rule kIpoibMulticastByUd = Define({
    .id = "ipoib.multicast-by-datagram",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "Multicast and broadcast use the interface's UD QP in connected mode too.",
    .section = "RFC 4755 2.1",
    .sources = {Rfc(4755, "2.1", "says that multicast MUST use the UD QP")},
});

inline Rule kIpoibModeFlags = Define({
    .id = "ipoib.mode-flags",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A link-layer address says which connected modes its interface supports. A peer is "
            "sent datagrams if it supports none of ours.",
    .section = "RFC 4755 3.1",
    .sources = {Demands(kLinux, "drivers/infiniband/ulp/ipoib/ipoib.h", 641,
                        "connects only to a peer whose address has the flag"),
                Demands(kIpxe, "src/drivers/net/ipoib.c", 865,
                        "has only a UD QP, and so relies on datagrams")},
    .evidence = "RFC 4755 says so in sections 3.1 and 7, without a keyword.",
});

inline Rule kIpoibNoNeedlessReq = Define({
    .id = "ipoib.no-needless-request",
    .role = Role::kIpoib,
    .level = Level::kPractice,
    .text = "An interface sends no REQ to a peer with which it shares no connected mode.",
    .sources = {Does(kLinux, "drivers/infiniband/ulp/ipoib/ipoib.h", 641,
                     "connects only if both sides have the mode")},
});

inline Rule kIpoibPrivateData = Define({
    .id = "ipoib.private-data",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "Each CM message that sets up a connection, and each REJ, starts its private data "
            "with a zero byte, the sender's UD QPN and its Receive MTU.",
    .section = "RFC 4755 6",
    .sources = {Rfc(4755, "3.2", "says that each of these messages MUST have the UD QPN"),
                Rfc(4755, "6", "says that the private data MUST have this format")},
});

inline Rule kIpoibPrivateReserved = Define({
    .id = "ipoib.private-data-reserved-ignored",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "The reserved byte of the private data is ignored on receipt.",
    .section = "RFC 4755 6",
    .sources = {Rfc(4755, "6", "says that it MUST be ignored")},
});

inline Rule kIpoibKeepsRecord = Define({
    .id = "ipoib.connections-recorded",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "An interface keeps a record of its connections, and so knows which one a DREQ ends.",
    .section = "RFC 4755 3.2",
    .sources = {Rfc(4755, "3.2", "says that a node MUST keep that record")},
});

inline Rule kIpoibReusesConnection = Define({
    .id = "ipoib.connection-reused",
    .role = Role::kIpoib,
    .level = Level::kPractice,
    .text = "An interface sends over a connection that stands, and opens no further one to that "
            "peer.",
    .sources = {Does(kLinux, "drivers/infiniband/ulp/ipoib/ipoib_main.c", 1166,
                     "sends over the connection that is up")},
    .evidence = "RFC 4755 section 3.2 allows further connections.",
});

inline Rule kIpoibCrossing = Define({
    .id = "ipoib.crossing-requests",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "If REQs cross, the side whose link-layer address is smaller, flags aside, accepts. "
            "The other rejects with the reason Consumer Reject.",
    .section = "RFC 4755 3.3",
    .sources = {Rfc(4755, "3.3", "says that these rules MUST be followed")},
});

inline Rule kIpoibTearsDown = Define({
    .id = "ipoib.teardown",
    .role = Role::kIpoib,
    .level = Level::kShould,
    .text = "An interface that goes down ends its connections.",
    .section = "RFC 4755 3.4",
    .sources = {Rfc(4755, "3.4", "says that they SHOULD be torn down with the interface")},
});

inline Rule kIpoibServiceId = Define({
    .id = "ipoib.service-id",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A service id has a type of zero, reserved bits of zero, and the UD QPN of the "
            "interface that is called.",
    .section = "RFC 4755 3.5",
    .sources = {Rfc(4755, "3.5", "says what each of the three fields MUST be")},
});

inline Rule kIpoibServiceBlock = Define({
    .id = "ipoib.service-id-block",
    .role = Role::kIpoib,
    .level = Level::kShould,
    .text = "The first byte of a service id is 0x01.",
    .section = "RFC 4755 3.5",
    .sources = {Rfc(4755, "3.5",
                    "shows that byte in the format, and has a keyword only for the other fields"),
                Does(kIllumos, "usr/src/uts/common/sys/ib/clients/ibd/ibd.h", 503,
                     "has 0x01, and then calls 0x10 wrong")},
    .evidence = "Linux and the Windows driver know only 0x10.",
});

inline Rule kIpoibConnectedHeader = Define({
    .id = "ipoib.connected-header",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A message on a connection is the 4-byte header and then one IP packet.",
    .section = "RFC 4755 4",
    .sources = {Rfc(
        4755, "4",
        "puts the header before each packet, and says that its type SHALL name the protocol")},
});

inline Rule kIpoibMinimumMtu = Define({
    .id = "ipoib.connected-minimum-mtu",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A connection carries packets of the least MTU that IPv4 and IPv6 demand.",
    .section = "RFC 4755 5",
    .sources = {Rfc(4755, "5", "says that the link MUST support the protocols' least MTU")},
});

inline Rule kIpoibReceiveMtu = Define({
    .id = "ipoib.receive-mtu",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "An interface takes messages of any size up to the Receive MTU that it has announced, "
            "header included.",
    .section = "RFC 4755 5.1",
    .sources = {Rfc(
        4755, "5.1",
        "defines it as the largest size that is accepted, and says that smaller ones MUST be too")},
});

inline Rule kIpoibPeersMtu = Define({
    .id = "ipoib.peers-mtu",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "An interface sends messages up to the size that its peer can take, and none larger: "
            "the peer's Receive MTU on a connection, and the link's MTU in a datagram.",
    .sources = {Demands(kWinOfed, "ulp/ipoib/kernel/ipoib_port.cpp", 2860,
                        "drops a packet above its MTU"),
                Does(kLinux, "drivers/infiniband/ulp/ipoib/ipoib_cm.c", 715,
                     "sends nothing above the connection's MTU"),
                Does(kLinux, "drivers/infiniband/ulp/ipoib/ipoib_ib.c", 586,
                     "sends no datagram above the link's")},
    .evidence =
        "RFC 4755 section 5.1 says that both peers use the smaller Receive MTU, without a keyword.",
});

inline Rule kIpoibResolvesByUd = Define({
    .id = "ipoib.resolution-by-datagram",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "ARP replies and neighbour advertisements are datagrams, also where there is a "
            "connection.",
    .section = "RFC 4755 7",
    .sources = {Rfc(4755, "7", "says that these MUST always be datagrams")},
});

inline Rule kIpoibOfedService = Define({
    .id = "ipoib.service-id-of-ofed",
    .role = Role::kIpoib,
    .level = Level::kPractice,
    .text = "An interface also calls and answers under a service id that starts with 0x10, which "
            "is the only one that Linux and the Windows driver know.",
    .sources = {Demands(kLinux, "drivers/infiniband/ulp/ipoib/ipoib_cm.c", 888,
                        "listens only under 0x10"),
                Demands(kWinOfed, "ulp/ipoib/kernel/ipoib_driver.h", 74,
                        "has only 0x10, to work with OFED"),
                Does(kIllumos, "usr/src/uts/common/sys/ib/clients/ibd/ibd.h", 510,
                     "knows 0x10 too, for the same reason")},
});

inline Rule kIpoibReconnects = Define({
    .id = "ipoib.reconnects",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text =
        "A connection that is refused or broken does not cut the peer off: later packets reach it.",
    .sources = {Does(kLinux, "drivers/infiniband/ulp/ipoib/ipoib_cm.c", 1281,
                     "forgets the neighbour, so that the next packet connects anew"),
                Does(kWinOfed, "ulp/ipoib/kernel/ipoib_cm.cpp", 1021,
                     "marks the peer as not connected")},
});

inline Rule kIpoibOutlivesTeardown = Define({
    .id = "ipoib.outlives-teardown",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "Packets still reach a peer that has ended its connection with a DREQ.",
    .sources =
        {Demands(
             kIllumos, "usr/src/uts/common/io/ib/clients/ibd/ibd.c", 1598,
             "ends a connection whenever it needs the room, and so relies on its peer to go on"),
         Does(kLinux, "drivers/infiniband/ulp/ipoib/ipoib_cm.c", 1281,
              "forgets the neighbour, so that the next packet connects anew")},
    .evidence = "RFC 4755 section 3.4 lets either peer end a connection at any time.",
});

inline Rule kIpoibTooBig = Define({
    .id = "ipoib.too-big",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A packet that fits the interface but not the way to its destination is fragmented, "
            "if it may be, or its sender is told the MTU. It is neither cut short nor lost in "
            "silence.",
    .sources = {Demands(kLinux, "Documentation/infiniband/ipoib.rst", 52,
                        "promises that the sender is told the MTU of a datagram"),
                Does(kIllumos, "usr/src/uts/common/io/ib/clients/ibd/ibd_cm.c", 182,
                     "tells the sender too"),
                Does(kWinOfed, "ulp/ipoib/kernel/ipoib_port.cpp", 9356, "fragments")},
});

inline Rule kIpoibUsesConnections = Define({
    .id = "ipoib.connections-are-used",
    .role = Role::kIpoib,
    .level = Level::kPractice,
    .text = "An interface in connected mode sends over a connection to a peer that takes one.",
    .sources = {Does(kLinux, "drivers/infiniband/ulp/ipoib/ipoib_main.c", 1166,
                     "sends over the connection that is up")},
    .evidence = "RFC 4755 section 3.1 leaves it free to send datagrams.",
});

inline Rule kIpoibKeepsBusyConnections = Define({
    .id = "ipoib.busy-connection-stays",
    .role = Role::kIpoib,
    .level = Level::kPractice,
    .text = "An interface does not end a connection that is in use.",
    .sources = {Does(kLinux, "drivers/infiniband/ulp/ipoib/ipoib_cm.c", 1489,
                     "ends only those that have long been idle")},
});

inline Rule kIpoibFreesConnections = Define({
    .id = "ipoib.ended-connections-freed",
    .role = Role::kIpoib,
    .level = Level::kShould,
    .text = "Connections that have ended do not use up an interface's room for new ones.",
    .sources = {Does(kLinux, "drivers/infiniband/ulp/ipoib/ipoib_cm.c", 904, "frees them")},
    .evidence = "RFC 4755 section 3.2 allows a REQ to be rejected.",
});

}  // namespace ibconform::req
