// What an IPoIB driver owes its host, beyond what the RFCs say of the wire.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kIpoibRejoins = Define({
    .id = "ipoib.rejoins",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "An interface joins its groups again, and finds its paths anew, after a failed join, "
            "a link flap or a change of SM.",
    .sources = {Demands(kOpenSm, "opensm/osm_lid_mgr.c", 1055,
                        "relies on ClientReregister to get its members back"),
                Does(kLinux, "drivers/infiniband/ulp/ipoib/ipoib_verbs.c", 282,
                     "starts anew after that, a link flap or a new LID"),
                Does(kLinux, "drivers/infiniband/ulp/ipoib/ipoib_multicast.c", 436,
                     "tries a failed join again"),
                Does(kIllumos, "usr/src/uts/common/io/ib/clients/ibd/ibd.c", 1977,
                     "joins its groups again")},
});

inline Rule kIpoibCarrier = Define({
    .id = "ipoib.carrier",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "An interface has a carrier only while its port is up and it is in the broadcast "
            "group.",
    .sources = {Does(kLinux, "drivers/infiniband/ulp/ipoib/ipoib_multicast.c", 353,
                     "turns the carrier on once it has joined"),
                Does(kWinOfed, "ulp/ipoib/kernel/ipoib_adapter.cpp", 822,
                     "turns it off when the port goes down"),
                Does(kIpxe, "src/drivers/net/ipoib.c", 826, "has no link until it has joined")},
});

inline Rule kIpoibSilentWhenDown = Define({
    .id = "ipoib.silent-when-down",
    .role = Role::kIpoib,
    .level = Level::kShould,
    .text = "An interface that its host has taken down has no carrier, and passes no packets.",
    .sources = {Does(kLinux, "drivers/infiniband/ulp/ipoib/ipoib_main.c", 184,
                     "stops the queue and the QP")},
});

inline Rule kIpoibLeavesWhenDown = Define({
    .id = "ipoib.leaves-when-down",
    .role = Role::kIpoib,
    .level = Level::kPractice,
    .text = "An interface that goes down leaves its groups, and cancels any subscriptions.",
    .sources = {Does(kLinux, "drivers/infiniband/ulp/ipoib/ipoib_ib.c", 958, "leaves its groups"),
                Does(kIllumos, "usr/src/uts/common/io/ib/clients/ibd/ibd.c", 5727, "does so too")},
});

inline Rule kIpoibPaths = Define({
    .id = "ipoib.paths",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "An interface that asks the SA for the path to a peer uses the path that it is given.",
    .sources = {Demands(kOpenSm, "doc/current-routing.txt", 871,
                        "says that its routes are free of deadlock only if each sender takes the "
                        "SL of its path record"),
                Does(kLinux, "drivers/infiniband/ulp/ipoib/ipoib_main.c", 777,
                     "makes the address from the path record"),
                Does(kIllumos, "usr/src/uts/common/io/ib/clients/ibd/ibd.c", 1867, "does so too")},
});

inline Rule kIpoibAsksAgain = Define({
    .id = "ipoib.path-asked-again",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A path that is slow or refused does not keep an interface from that peer later.",
    .sources = {Does(kLinux, "drivers/infiniband/ulp/ipoib/ipoib_main.c", 1022,
                     "asks again for the next packet"),
                Does(kIpxe, "src/drivers/net/ipoib.c", 546, "looks for the path with each packet")},
});

inline Rule kIpoibPathsApart = Define({
    .id = "ipoib.paths-independent",
    .role = Role::kIpoib,
    .level = Level::kPractice,
    .text = "Packets that wait for one peer's path do not hold up those for other peers.",
    .sources = {Does(kLinux, "drivers/infiniband/ulp/ipoib/ipoib_main.c", 1080,
                     "has a queue for each path")},
    .evidence = "WinOFED has one for all, which stops at the first packet that must wait.",
});

inline Rule kIpoibQueuesForPath = Define({
    .id = "ipoib.path-queue",
    .role = Role::kIpoib,
    .level = Level::kPractice,
    .text = "A few packets wait for a path, and no more than a bounded number.",
    .sources = {Does(kLinux, "drivers/infiniband/ulp/ipoib/ipoib_main.c", 1080,
                     "keeps a few packets for each path")},
});

inline Rule kIpoibNoEcho = Define({
    .id = "ipoib.no-echo",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A host does not get its own multicast packets back from the interface, though the "
            "adapter loops them back.",
    .sources = {Rfc(1112, "7.3",
                    "says that a link's module must not hand up multicast that it has sent"),
                Does(kLinux, "drivers/infiniband/ulp/ipoib/ipoib_ib.c", 236,
                     "drops its own packets"),
                Does(kIllumos, "usr/src/uts/common/io/ib/clients/ibd/ibd.c", 7972, "does so too")},
});

inline Rule kIpoibSurvives = Define({
    .id = "ipoib.malformed-packets",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A malformed packet is dropped, and does not take the interface off its link.",
    .sources = {Does(kWinOfed, "ulp/ipoib/kernel/ipoib_port.cpp", 2850,
                     "drops a packet that is shorter than its header"),
                Does(kIpxe, "src/drivers/net/ipoib.c", 637, "does so too")},
});

inline Rule kIpoibAnyFragments = Define({
    .id = "ipoib.any-fragments",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "However a frame is cut into fragments, and whether they are gathered or copied, the "
            "IPoIB header takes the place of the Ethernet header and the rest goes out unchanged.",
    .section = "RFC 4391 6",
    .sources = {Rfc(4391, "6",
                    "has nothing between the header and the packet that its type SHALL name"),
                Quotes(kPluginInterface, "reference/ipoib/plugin/ibconform_ipoib.h", 64,
                       "lets a frame have any fragments, also empty ones")},
});

inline Rule kIpoibSegments = Define({
    .id = "ipoib.segmentation",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "If a driver offers large TCP sends, each goes out as segments of at most the MSS, "
            "with right headers, whose payloads make up that of the frame.",
    .sources = {Quotes(kPluginInterface, "reference/ipoib/plugin/ibconform_ipoib.h", 70,
                       "has a frame with an MSS leave in segments"),
                Quotes(kPluginInterface, "reference/ipoib/plugin/ibconform_ipoib.h", 99,
                       "says what a segment consists of")},
});

inline Rule kIpoibShortFrames = Define({
    .id = "ipoib.short-frames",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A frame that is shorter than its headers is refused.",
    .sources = {Does(kLinux, "drivers/infiniband/ulp/ipoib/ipoib_ib.c", 578,
                     "drops a large send that is shorter than its headers"),
                Does(kWinOfed, "ulp/ipoib/kernel/ipoib_port.cpp", 4293,
                     "refuses a frame that is shorter than an Ethernet header")},
});

inline Rule kIpoibReleases = Define({
    .id = "ipoib.buffers-released-once",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "Each frame that a driver takes is released exactly once, whatever becomes of it.",
    .sources = {Quotes(kPluginInterface, "reference/ipoib/plugin/ibconform_ipoib.h", 196,
                       "has each frame released once, whether it is sent or not")},
});

inline Rule kIpoibFlowControl = Define({
    .id = "ipoib.queue-stops-and-wakes",
    .role = Role::kIpoib,
    .level = Level::kPractice,
    .text = "A driver whose send queue is full holds its host back until there is room.",
    .sources = {Does(kLinux, "drivers/infiniband/ulp/ipoib/ipoib_ib.c", 642,
                     "stops its host's queue")},
    .evidence = "WinOFED does not: it takes each frame, and keeps it in a list.",
});

inline Rule kIpoibLosesNothing = Define({
    .id = "ipoib.full-queue-loses-nothing",
    .role = Role::kIpoib,
    .level = Level::kShould,
    .text = "Frames that find the send queue full go out, in order, when there is room.",
    .sources = {Does(kLinux, "drivers/infiniband/ulp/ipoib/ipoib_ib.c", 416,
                     "wakes its host when there is room"),
                Does(kWinOfed, "ulp/ipoib/kernel/ipoib_port.cpp", 4683,
                     "keeps the frames in a list")},
    .evidence = "IP lets a link drop packets, and so does the plug-in interface.",
});

inline Rule kIpoibEthernet = Define({
    .id = "ipoib.ethernet-frames",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A driver that shows an Ethernet interface hands up frames with the right type and "
            "destination, with one unicast source address for each peer, and with such addresses "
            "in ARP and neighbour discovery.",
    .sources = {Does(kWinOfed, "ulp/ipoib/kernel/ipoib_port.cpp", 3107,
                     "makes the Ethernet header from the two endpoints")},
});

inline Rule kIpoibDhcp = Define({
    .id = "ipoib.dhcp",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A DHCP request has hardware type 32, a hardware address length of 0, and zeros for "
            "that address.",
    .section = "RFC 4390 2.1",
    .sources = {Quotes(kSystemd, "src/libsystemd-network/dhcp-packet.c", 37,
                       "quotes these three rules of RFC 4390 section 2.1")},
    .evidence = "WinOFED has a length of 8.",
});

inline Rule kIpoibDhcpTranslated = Define({
    .id = "ipoib.dhcp-translated",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A driver that shows an Ethernet interface gives DHCP requests a client identifier "
            "and the broadcast flag, and hands up replies with its host's Ethernet address.",
    .sources = {Does(kWinOfed, "ulp/ipoib/kernel/ipoib_port.cpp", 5623,
                     "sets the broadcast flag, and then the identifier"),
                Does(kWinOfed, "ulp/ipoib/kernel/ipoib_port.cpp", 3311,
                     "gives a reply an Ethernet address")},
});

inline Rule kIpoibDhcpIdentifier = Define({
    .id = "ipoib.dhcp-identifier",
    .role = Role::kIpoib,
    .level = Level::kPractice,
    .text = "The client identifier that a driver makes ends with the port's GUID, by which a "
            "server's administrator knows the host.",
    .sources = {Does(kWinOfed, "ulp/ipoib/kernel/ipoib_port.cpp", 5679,
                     "ends the identifier with the port's GUID")},
});

inline Rule kIpoibDhcpKeepsTheRest = Define({
    .id = "ipoib.dhcp-keeps-the-rest",
    .role = Role::kIpoib,
    .level = Level::kShould,
    .text = "Translating a DHCP message changes only what names its client's hardware, and "
            "does not shorten it. A client identifier of another kind stays.",
    .sources = {Does(kWinOfed, "ulp/ipoib/kernel/ipoib_port.cpp", 5532,
                     "edits the message in place, and replaces only an identifier that is its own "
                     "Ethernet address")},
});

inline Rule kIpoibKeepsDamage = Define({
    .id = "ipoib.damage-is-not-mended",
    .role = Role::kIpoib,
    .level = Level::kShould,
    .text = "A driver that rewrites a packet does not hand up one with a wrong checksum as a "
            "sound one, and takes UDP without a checksum.",
    .sources = {Does(kWinOfed, "ulp/ipoib/kernel/ipoib_port.cpp", 5709,
                     "sends DHCP without a checksum")},
    .evidence = "Reasoned: the host could not tell the damage any more. WinOFED clears a reply's "
                "checksum unchecked.",
});

inline Rule kIpoibCachesPaths = Define({
    .id = "ipoib.paths-cached",
    .role = Role::kIpoib,
    .level = Level::kPractice,
    .text = "An interface does not ask the SA for each unicast packet.",
    .sources = {Does(kLinux, "drivers/infiniband/ulp/ipoib/ipoib_main.c", 694,
                     "keeps each path until an event marks it as invalid")},
});

inline Rule kIpoibQueuesForJoin = Define({
    .id = "ipoib.join-queue",
    .role = Role::kIpoib,
    .level = Level::kPractice,
    .text = "The first packet for a group waits until the interface has joined it.",
    .sources = {Does(kLinux, "drivers/infiniband/ulp/ipoib/ipoib_multicast.c", 783,
                     "keeps a few packets for each group")},
});

inline Rule kIpoibAnswersReports = Define({
    .id = "ipoib.reports-answered",
    .role = Role::kIpoib,
    .level = Level::kShould,
    .text = "An interface that has subscribed to traps answers each Report with a ReportResp.",
    .sources = {Demands(kOpenSm, "opensm/osm_inform.c", 361,
                        "sends a Report as a request that awaits its answer")},
    .evidence = "Reasoned from events.report-repeated: the SA repeats a Report until it has one.",
});

inline Rule kIpoibFragmentsRightly = Define({
    .id = "ipoib.fragment-headers",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A driver that fragments does so as a router does: later fragments keep just the "
            "options that are marked to be copied, and the pieces of a fragment keep their "
            "place in the whole.",
    .sources = {Rfc(791, "3.1",
                    "says which options must be copied, and that an offset counts from the start "
                    "of the whole"),
                Does(kWinOfed, "ulp/ipoib/kernel/ipoib_port.cpp", 9773, "heeds the copied flag")},
});

inline Rule kIpoibFollowsPeers = Define({
    .id = "ipoib.follows-moved-peer",
    .role = Role::kIpoib,
    .level = Level::kPractice,
    .text = "An ARP packet from a known peer at another LID makes the interface find the path"
            " to it anew.",
    .sources = {Does(kWinOfed, "ulp/ipoib/kernel/ipoib_port.cpp", 9233,
                     "updates a peer whose LID has changed")},
});

inline Rule kIpoibFlushes = Define({
    .id = "ipoib.waiting-frames-flushed",
    .role = Role::kIpoib,
    .level = Level::kPractice,
    .text = "Frames that wait for a path or a join are released when the interface or its "
            "link goes down.",
    .sources = {Does(kLinux, "drivers/infiniband/ulp/ipoib/ipoib_ib.c", 958,
                     "frees what waits for a join, and then for a path")},
});

}  // namespace ibconform::req
