// IP over InfiniBand in datagram mode: the link, its frames and its addresses.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kIpoibDatagrams = Define({
    .id = "ipoib.datagrams",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "Every interface sends and receives IP packets as unreliable datagrams.",
    .section = "RFC 4391 2",
    .sources = {Rfc(4391, "2", "says that IP over UD MUST be supported")},
});

inline Rule kIpoibJoinsBroadcast = Define({
    .id = "ipoib.joins-broadcast-group",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "An interface joins the broadcast group of its partition as a full member. That "
            "membership is what puts it on the link.",
    .section = "RFC 4391 5",
    .sources = {Rfc(4391, "5", "says that each interface MUST join as a full member")},
});

inline Rule kIpoibFullKey = Define({
    .id = "ipoib.full-key-in-mgid",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "The broadcast group's MGID has the partition's key with the bit of full membership "
            "set.",
    .section = "RFC 4391 4.1",
    .sources = {Rfc(4391, "4.1", "says that a full member's P_Key MUST be used")},
});

inline Rule kIpoibPartition = Define({
    .id = "ipoib.partition",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "An interface's packets carry the P_Key that it was configured with, and it has no "
            "link in a partition that its port is not in.",
    .section = "RFC 4391 5",
    .sources = {Rfc(
        4391, "5", "says that the P_Key is configured, and that the port must have been given it")},
});

inline Rule kIpoibControlledQKey = Define({
    .id = "ipoib.controlled-q-key",
    .role = Role::kIpoib,
    .level = Level::kShould,
    .text = "The broadcast group has a controlled Q_Key, with the highest bit set, and so all "
            "transmissions have.",
    .section = "RFC 4391 4.1",
    .sources = {Rfc(4391, "4.1", "recommends it for the broadcast group"),
                Rfc(4391, "13", "says that all transmissions SHOULD have one")},
    .untested = "The administrator chooses it. The tests run on a link with such a key, so an "
                "interface that cannot use one fails them.",
});

inline Rule kIpoibLocalScope = Define({
    .id = "ipoib.link-local-scope",
    .role = Role::kIpoib,
    .level = Level::kShould,
    .text = "By default the broadcast group has link-local scope.",
    .section = "RFC 4391 4.1",
    .sources = {Rfc(4391, "4.1", "recommends that default")},
});

inline Rule kIpoibAdministeredGroup = Define({
    .id = "ipoib.administered-broadcast-group",
    .role = Role::kIpoib,
    .level = Level::kShould,
    .text = "The broadcast group is created and deleted under an administrator's control.",
    .section = "RFC 4391 5",
    .sources = {Rfc(4391, "5", "recommends it")},
    .untested = "It is advice to the administrator, and the same section lets the first interface"
                " create the group.",
});

inline Rule kIpoibHeader = Define({
    .id = "ipoib.header",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A packet is the 4-byte header and then the IP or ARP packet. The header has the "
            "EtherType of what follows, and 16 bits of zero.",
    .section = "RFC 4391 6",
    .sources = {Rfc(4391, "6",
                    "says that the type SHALL name the protocol, and the rest MUST be zero")},
});

inline Rule kIpoibRarpType = Define({
    .id = "ipoib.rarp-type",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "The header of a RARP packet has the type 0x8035.",
    .section = "RFC 4391 6",
    .sources = {Rfc(4391, "6", "says that the type SHALL be that of its table")},
    .evidence = "RFC 4755 section 4 has no such type for connections.",
});

inline Rule kIpoibIgnoresReserved = Define({
    .id = "ipoib.header-reserved-ignored",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "The reserved bits of the header are ignored on receipt.",
    .section = "RFC 4391 6",
    .sources = {Rfc(4391, "6", "says that they MUST be ignored")},
});

inline Rule kIpoibGrh = Define({
    .id = "ipoib.grh-optional",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "An interface takes packets with a GRH and without one.",
    .section = "RFC 4391 6",
    .sources = {Rfc(4391, "6", "says that both MUST be handled")},
});

inline Rule kIpoibMtu = Define({
    .id = "ipoib.mtu",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "The MTU in datagram mode is that of the broadcast group less 4. An interface "
            "supports 2044 by default.",
    .section = "RFC 4391 7",
    .sources = {Rfc(4391, "7",
                    "defines the link's MTU by the broadcast group, and says that the default must "
                    "support 2044")},
});

inline Rule kIpoibLinkLocal = Define({
    .id = "ipoib.link-local-from-guid",
    .role = Role::kIpoib,
    .level = Level::kShould,
    .text = "The link-local IPv6 address is made from the port's GUID.",
    .section = "RFC 4391 8",
    .sources = {Rfc(4391, "8", "recommends it")},
});

inline Rule kIpoibUBit = Define({
    .id = "ipoib.u-bit",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "In an interface identifier that is made from a GUID, the \"u\" bit is toggled unless"
            " it is toggled in the GUID already.",
    .section = "RFC 4391 8",
    .sources = {Rfc(4391, "8", "says when the bit MUST be toggled, and when it MUST NOT")},
});

inline Rule kIpoibAddressFlags = Define({
    .id = "ipoib.address-flags",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "The reserved flags of a link-layer address are sent as zero and ignored on receipt. "
            "Without connected mode, all eight are reserved.",
    .section = "RFC 4391 9.1.1",
    .sources = {Rfc(4391, "9.1.1", "says that they MUST be sent as zero and ignored"),
                Rfc(4755, "3.1", "defines two of them, and says the same of the others")},
});

inline Rule kIpoibQpn = Define({
    .id = "ipoib.address-qpn",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "Unicast datagrams, ARP replies among them, go to the QPN and the port that the "
            "peer's link-layer address names.",
    .section = "RFC 4391 9.1.1",
    .sources = {Rfc(4391, "9.1.1", "says that all traffic MUST go to that QPN")},
});

inline Rule kIpoibPortGid = Define({
    .id = "ipoib.address-gid",
    .role = Role::kIpoib,
    .level = Level::kShould,
    .text = "The GID in an interface's link-layer address is the subnet prefix and the port's "
            "GUID.",
    .section = "RFC 4391 9.1.1",
    .sources = {Rfc(4391, "9.1.1", "recommends that GID")},
});

inline Rule kIpoibQKey = Define({
    .id = "ipoib.q-key",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "All datagrams of a link have the Q_Key that came with the join of the broadcast "
            "group.",
    .section = "RFC 4391 9.1.2",
    .sources = {Rfc(4391, "9.1.2", "says that this Q_Key MUST be used")},
});

inline Rule kIpoibArp = Define({
    .id = "ipoib.arp",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "ARP has hardware type 32 and addresses of 20 bytes, and a request goes to the "
            "broadcast group.",
    .section = "RFC 4391 9.2",
    .sources = {Demands(kWinOfed, "ulp/ipoib/kernel/ipoib_port.cpp", 3388,
                        "drops ARP with another hardware type or address length"),
                Does(kLinux, "drivers/infiniband/ulp/ipoib/ipoib_main.c", 2129,
                     "gives its interface that hardware type")},
    .evidence = "RFC 4391 says all of it in sections 5 and 9.2, without a keyword.",
});

inline Rule kIpoibNd = Define({
    .id = "ipoib.neighbour-discovery",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "In neighbour discovery, a link-layer address option has length 3: two bytes of zero "
            "and then the 20 of the address.",
    .section = "RFC 4391 9.3",
    .sources = {Rfc(4391, "9.3", "gives the length, and says that two zeros MUST come first")},
});

inline Rule kIpoibRevalidates = Define({
    .id = "ipoib.arp-cache-revalidated",
    .role = Role::kIpoib,
    .level = Level::kShould,
    .text = "ARP caches are revalidated from time to time, since a QPN may change with a reboot.",
    .section = "RFC 4391 9.4",
    .sources = {Rfc(4391, "9.4", "recommends it")},
    .untested = "No period is given, so no wait can show that it is not done.",
});

inline Rule kIpoibProtected = Define({
    .id = "ipoib.protected-set-up",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "The operating system keeps unprivileged software from the operations that set up a "
            "link.",
    .section = "RFC 4391 13",
    .sources = {Rfc(4391, "13", "says that these operations MUST be protected")},
    .untested = "It concerns the host's access control, which does not show on the wire.",
});

}  // namespace ibconform::req
