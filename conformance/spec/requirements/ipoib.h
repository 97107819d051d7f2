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
    .basis = Basis::kRfc,
    .evidence = "RFC 4391.",
});

inline Rule kIpoibJoinsBroadcast = Define({
    .id = "ipoib.joins-broadcast-group",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "An interface joins the broadcast group of its partition as a full member. That "
            "membership is what puts it on the link.",
    .section = "RFC 4391 5",
    .basis = Basis::kRfc,
    .evidence = "RFC 4391.",
});

inline Rule kIpoibFullKey = Define({
    .id = "ipoib.full-key-in-mgid",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "The broadcast group's MGID has the partition's key with the bit of full membership "
            "set.",
    .section = "RFC 4391 4.1",
    .basis = Basis::kRfc,
    .evidence = "RFC 4391.",
});

inline Rule kIpoibPartition = Define({
    .id = "ipoib.partition",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "An interface's packets carry the P_Key that it was configured with, and it has no "
            "link in a partition that its port is not in.",
    .section = "RFC 4391 9.1.2",
    .basis = Basis::kRfc,
    .evidence = "RFC 4391.",
});

inline Rule kIpoibControlledQKey = Define({
    .id = "ipoib.controlled-q-key",
    .role = Role::kIpoib,
    .level = Level::kShould,
    .text = "The broadcast group has a controlled Q_Key, with the highest bit set, and so all "
            "transmissions have.",
    .section = "RFC 4391 4.1",
    .basis = Basis::kRfc,
    .evidence = "RFC 4391. Section 13 says it again.",
    .untested = "The administrator chooses it. The tests run on a link with such a key, so an "
                "interface that cannot use one fails them.",
});

inline Rule kIpoibLocalScope = Define({
    .id = "ipoib.link-local-scope",
    .role = Role::kIpoib,
    .level = Level::kShould,
    .text = "By default the broadcast group has link-local scope.",
    .section = "RFC 4391 4.1",
    .basis = Basis::kRfc,
    .evidence = "RFC 4391.",
});

inline Rule kIpoibAdministeredGroup = Define({
    .id = "ipoib.administered-broadcast-group",
    .role = Role::kIpoib,
    .level = Level::kShould,
    .text = "The broadcast group is created and deleted under an administrator's control.",
    .section = "RFC 4391 5",
    .basis = Basis::kRfc,
    .evidence = "RFC 4391.",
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
    .basis = Basis::kRfc,
    .evidence = "RFC 4391.",
});

inline Rule kIpoibRarpType = Define({
    .id = "ipoib.rarp-type",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "The header of a RARP packet has the type 0x8035.",
    .section = "RFC 4391 6",
    .basis = Basis::kRfc,
    .evidence = "RFC 4391. RFC 4755 4 has no such type for connections.",
});

inline Rule kIpoibIgnoresReserved = Define({
    .id = "ipoib.header-reserved-ignored",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "The reserved bits of the header are ignored on receipt.",
    .section = "RFC 4391 6",
    .basis = Basis::kRfc,
    .evidence = "RFC 4391.",
});

inline Rule kIpoibGrh = Define({
    .id = "ipoib.grh-optional",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "An interface takes packets with a GRH and without one.",
    .section = "RFC 4391 6",
    .basis = Basis::kRfc,
    .evidence = "RFC 4391.",
});

inline Rule kIpoibMtu = Define({
    .id = "ipoib.mtu",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "The MTU in datagram mode is that of the broadcast group less 4. An interface "
            "supports 2044 by default.",
    .section = "RFC 4391 7",
    .basis = Basis::kRfc,
    .evidence = "RFC 4391.",
});

inline Rule kIpoibLinkLocal = Define({
    .id = "ipoib.link-local-from-guid",
    .role = Role::kIpoib,
    .level = Level::kShould,
    .text = "The link-local IPv6 address is made from the port's GUID.",
    .section = "RFC 4391 8",
    .basis = Basis::kRfc,
    .evidence = "RFC 4391.",
});

inline Rule kIpoibUBit = Define({
    .id = "ipoib.u-bit",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "In an interface identifier that is made from a GUID, the \"u\" bit is toggled unless"
            " it is toggled in the GUID already.",
    .section = "RFC 4391 8",
    .basis = Basis::kRfc,
    .evidence = "RFC 4391.",
});

inline Rule kIpoibAddressFlags = Define({
    .id = "ipoib.address-flags",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "The reserved flags of a link-layer address are sent as zero and ignored on receipt. "
            "Without connected mode, all eight are reserved.",
    .section = "RFC 4391 9.1.1",
    .basis = Basis::kRfc,
    .evidence = "RFC 4391. RFC 4755 3.1 defines two of them.",
});

inline Rule kIpoibQpn = Define({
    .id = "ipoib.address-qpn",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "Unicast datagrams, ARP replies among them, go to the QPN and the port that the "
            "peer's link-layer address names.",
    .section = "RFC 4391 9.1.1",
    .basis = Basis::kRfc,
    .evidence = "RFC 4391.",
});

inline Rule kIpoibPortGid = Define({
    .id = "ipoib.address-gid",
    .role = Role::kIpoib,
    .level = Level::kShould,
    .text = "The GID in an interface's link-layer address is the subnet prefix and the port's "
            "GUID.",
    .section = "RFC 4391 9.1.1",
    .basis = Basis::kRfc,
    .evidence = "RFC 4391.",
});

inline Rule kIpoibQKey = Define({
    .id = "ipoib.q-key",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "All datagrams of a link have the Q_Key that came with the join of the broadcast "
            "group.",
    .section = "RFC 4391 9.1.2",
    .basis = Basis::kRfc,
    .evidence = "RFC 4391.",
});

inline Rule kIpoibArp = Define({
    .id = "ipoib.arp",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "ARP has hardware type 32 and addresses of 20 bytes, and a request goes to the "
            "broadcast group.",
    .section = "RFC 4391 9.2",
    .basis = Basis::kRfc,
    .evidence = "RFC 4391.",
});

inline Rule kIpoibNd = Define({
    .id = "ipoib.neighbour-discovery",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "In neighbour discovery, a link-layer address option has length 3: two bytes of zero "
            "and then the 20 of the address.",
    .section = "RFC 4391 9.3",
    .basis = Basis::kRfc,
    .evidence = "RFC 4391.",
});

inline Rule kIpoibRevalidates = Define({
    .id = "ipoib.arp-cache-revalidated",
    .role = Role::kIpoib,
    .level = Level::kShould,
    .text = "ARP caches are revalidated from time to time, since a QPN may change with a reboot.",
    .section = "RFC 4391 9.4",
    .basis = Basis::kRfc,
    .evidence = "RFC 4391.",
    .untested = "No period is given, so no wait can show that it is not done.",
});

inline Rule kIpoibProtected = Define({
    .id = "ipoib.protected-set-up",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "The operating system keeps unprivileged software from the operations that set up a "
            "link.",
    .section = "RFC 4391 13",
    .basis = Basis::kRfc,
    .evidence = "RFC 4391.",
    .untested = "It concerns the host's access control, which does not show on the wire.",
});

}  // namespace ibconform::req
