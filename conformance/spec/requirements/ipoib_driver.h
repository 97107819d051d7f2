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
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/ulp/ipoib/ipoib_ib.c and ipoib_multicast.c; WinOFED "
                "ulp/ipoib/kernel/ipoib_adapter.cpp.",
});

inline Rule kIpoibCarrier = Define({
    .id = "ipoib.carrier",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "An interface has a carrier only while its port is up and it is in the broadcast "
            "group.",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/ulp/ipoib/ipoib_multicast.c; WinOFED "
                "ulp/ipoib/kernel/ipoib_adapter.cpp.",
});

inline Rule kIpoibSilentWhenDown = Define({
    .id = "ipoib.silent-when-down",
    .role = Role::kIpoib,
    .level = Level::kShould,
    .text = "An interface that its host has taken down has no carrier, and passes no packets.",
    .basis = Basis::kInferred,
    .evidence = "Linux drivers/infiniband/ulp/ipoib/ipoib_main.c, ipoib_stop.",
});

inline Rule kIpoibLeavesWhenDown = Define({
    .id = "ipoib.leaves-when-down",
    .role = Role::kIpoib,
    .level = Level::kPractice,
    .text = "An interface that goes down leaves its groups, and cancels any subscriptions.",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/ulp/ipoib/ipoib_multicast.c; WinOFED "
                "ulp/ipoib/kernel/ipoib_endpoint.cpp.",
});

inline Rule kIpoibPaths = Define({
    .id = "ipoib.paths",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "An interface reaches a peer by the path that the SA gives. A path that is slow or "
            "refused does not keep it from that peer later.",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/ulp/ipoib/ipoib_main.c; WinOFED "
                "ulp/ipoib/kernel/ipoib_port.cpp.",
});

inline Rule kIpoibPathsApart = Define({
    .id = "ipoib.paths-independent",
    .role = Role::kIpoib,
    .level = Level::kPractice,
    .text = "Packets that wait for one peer's path do not hold up those for other peers.",
    .basis = Basis::kInferred,
    .evidence = "Linux drivers/infiniband/ulp/ipoib/ipoib_main.c has a queue for each path. "
                "WinOFED ulp/ipoib/kernel/ipoib_port.cpp has one for all, which stops at the first "
                "packet that must wait.",
});

inline Rule kIpoibQueuesForPath = Define({
    .id = "ipoib.path-queue",
    .role = Role::kIpoib,
    .level = Level::kPractice,
    .text = "A few packets wait for a path, and no more than a bounded number.",
    .basis = Basis::kInferred,
    .evidence = "Linux drivers/infiniband/ulp/ipoib/ipoib_main.c.",
});

inline Rule kIpoibNoEcho = Define({
    .id = "ipoib.no-echo",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A host does not get its own multicast packets back from the interface, though the "
            "adapter loops them back.",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/ulp/ipoib/ipoib_ib.c; WinOFED "
                "ulp/ipoib/kernel/ipoib_port.cpp.",
});

inline Rule kIpoibSurvives = Define({
    .id = "ipoib.malformed-packets",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A malformed packet is dropped, and the interface goes on.",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/ulp/ipoib/ipoib_ib.c; WinOFED "
                "ulp/ipoib/kernel/ipoib_port.cpp.",
});

inline Rule kIpoibAnyFragments = Define({
    .id = "ipoib.any-fragments",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "However a frame is cut into fragments, and whether they are gathered or copied, the "
            "IPoIB header takes the place of the Ethernet header and the rest goes out unchanged.",
    .section = "RFC 4391 6",
    .basis = Basis::kRfc,
    .evidence = "RFC 4391 allows nothing between the header and the packet. WinOFED "
                "ulp/ipoib/kernel/ipoib_port.cpp has both paths.",
});

inline Rule kIpoibSegments = Define({
    .id = "ipoib.segmentation",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "If a driver offers large TCP sends, each goes out as segments of at most the MSS, "
            "with right headers, whose payloads make up that of the frame.",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/ulp/ipoib/ipoib_ib.c; WinOFED "
                "ulp/ipoib/kernel/ipoib_port.cpp. Both leave the segmenting to the device.",
});

inline Rule kIpoibShortFrames = Define({
    .id = "ipoib.short-frames",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A frame that is shorter than its headers is refused.",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/ulp/ipoib/ipoib_ib.c; WinOFED "
                "ulp/ipoib/kernel/ipoib_port.cpp.",
});

inline Rule kIpoibReleases = Define({
    .id = "ipoib.buffers-released-once",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "Each frame that a driver takes is released exactly once, whatever becomes of it.",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/ulp/ipoib/ipoib_ib.c and ipoib_cm.c; WinOFED "
                "ulp/ipoib/kernel/ipoib_port.cpp.",
});

inline Rule kIpoibFlowControl = Define({
    .id = "ipoib.queue-stops-and-wakes",
    .role = Role::kIpoib,
    .level = Level::kPractice,
    .text = "A driver whose send queue is full holds its host back until there is room.",
    .basis = Basis::kInferred,
    .evidence = "Linux drivers/infiniband/ulp/ipoib/ipoib_ib.c and ipoib_cm.c. WinOFED "
                "ulp/ipoib/kernel/ipoib_port.cpp does not: it takes each frame, and keeps it in a "
                "list.",
});

inline Rule kIpoibLosesNothing = Define({
    .id = "ipoib.full-queue-loses-nothing",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "Frames that find the send queue full go out, in order, when there is room.",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/ulp/ipoib/ipoib_ib.c stops and wakes its host; WinOFED "
                "ulp/ipoib/kernel/ipoib_port.cpp resumes from its list of pending frames.",
});

inline Rule kIpoibEthernet = Define({
    .id = "ipoib.ethernet-frames",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A driver that shows an Ethernet interface hands up frames with the right type and "
            "destination, and with one unicast source address for each peer.",
    .basis = Basis::kInferred,
    .evidence = "WinOFED ulp/ipoib/kernel/ipoib_port.cpp.",
});

inline Rule kIpoibDhcp = Define({
    .id = "ipoib.dhcp",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A DHCP request has hardware type 32, a hardware address length of 0, and zeros for "
            "that address.",
    .section = "RFC 4390 2.1",
    .basis = Basis::kQuoted,
    .evidence = "systemd's DHCP client quotes the rule. WinOFED ulp/ipoib/kernel/ipoib_port.cpp "
                "has a length of 8.",
});

inline Rule kIpoibDhcpTranslated = Define({
    .id = "ipoib.dhcp-translated",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A driver that shows an Ethernet interface gives DHCP requests a client identifier "
            "and the broadcast flag, and hands up replies with its host's Ethernet address.",
    .basis = Basis::kInferred,
    .evidence = "WinOFED ulp/ipoib/kernel/ipoib_port.cpp.",
});

inline Rule kIpoibDhcpIdentifier = Define({
    .id = "ipoib.dhcp-identifier",
    .role = Role::kIpoib,
    .level = Level::kPractice,
    .text = "The client identifier that a driver makes ends with the port's GUID, by which a "
            "server's administrator knows the host.",
    .basis = Basis::kInferred,
    .evidence = "WinOFED ulp/ipoib/kernel/ipoib_port.cpp, __send_mgr_filter_dhcp.",
});

inline Rule kIpoibDhcpKeepsTheRest = Define({
    .id = "ipoib.dhcp-keeps-the-rest",
    .role = Role::kIpoib,
    .level = Level::kShould,
    .text = "Translating a DHCP message changes only what names its client's hardware, and "
            "does not shorten it. A client identifier of another kind stays.",
    .basis = Basis::kInferred,
    .evidence = "WinOFED ulp/ipoib/kernel/ipoib_port.cpp edits the message in place, and replaces"
                " only an identifier that is its own Ethernet address.",
});

inline Rule kIpoibKeepsDamage = Define({
    .id = "ipoib.damage-is-not-mended",
    .role = Role::kIpoib,
    .level = Level::kShould,
    .text = "A driver that rewrites a packet does not hand up one with a wrong checksum as a "
            "sound one, and takes UDP without a checksum.",
    .basis = Basis::kInferred,
    .evidence = "Reasoned: the host could not tell the damage any more. WinOFED "
                "ulp/ipoib/kernel/ipoib_port.cpp sends DHCP without a checksum, and clears that "
                "of a reply unchecked.",
});

inline Rule kIpoibCachesPaths = Define({
    .id = "ipoib.paths-cached",
    .role = Role::kIpoib,
    .level = Level::kPractice,
    .text = "An interface does not ask the SA for each unicast packet.",
    .basis = Basis::kInferred,
    .evidence = "Linux drivers/infiniband/ulp/ipoib/ipoib_main.c keeps each path until "
                "ipoib_mark_paths_invalid.",
});

inline Rule kIpoibQueuesForJoin = Define({
    .id = "ipoib.join-queue",
    .role = Role::kIpoib,
    .level = Level::kPractice,
    .text = "The first packet for a group waits until the interface has joined it.",
    .basis = Basis::kInferred,
    .evidence = "Linux drivers/infiniband/ulp/ipoib/ipoib_multicast.c, ipoib_mcast_send.",
});

inline Rule kIpoibAnswersReports = Define({
    .id = "ipoib.reports-answered",
    .role = Role::kIpoib,
    .level = Level::kShould,
    .text = "An interface that has subscribed to traps answers each Report with a ReportResp.",
    .basis = Basis::kInferred,
    .evidence = "Reasoned from events.report-repeated: the SA repeats a Report until it has one.",
});

inline Rule kIpoibFragmentsRightly = Define({
    .id = "ipoib.fragment-headers",
    .role = Role::kIpoib,
    .level = Level::kMust,
    .text = "A driver that fragments does so as a router does: later fragments keep just the "
            "options that are marked to be copied, and the pieces of a fragment keep their "
            "place in the whole.",
    .basis = Basis::kQuoted,
    .evidence = "RFC 791, on the copied flag and in its procedure for fragmenting. WinOFED "
                "ulp/ipoib/kernel/ipoib_port.cpp heeds the flag in __copy_ip_options.",
});

inline Rule kIpoibFollowsPeers = Define({
    .id = "ipoib.follows-moved-peer",
    .role = Role::kIpoib,
    .level = Level::kPractice,
    .text = "An ARP packet from a known peer at another LID makes the interface find the path"
            " to it anew.",
    .basis = Basis::kInferred,
    .evidence = "WinOFED ulp/ipoib/kernel/ipoib_port.cpp, __endpt_update.",
});

inline Rule kIpoibFlushes = Define({
    .id = "ipoib.waiting-frames-flushed",
    .role = Role::kIpoib,
    .level = Level::kPractice,
    .text = "Frames that wait for a path or a join are released when the interface or its "
            "link goes down.",
    .basis = Basis::kInferred,
    .evidence = "Linux drivers/infiniband/ulp/ipoib/ipoib_main.c, ipoib_flush_paths, and "
                "ipoib_multicast.c, ipoib_mcast_dev_flush.",
});

}  // namespace ibconform::req
