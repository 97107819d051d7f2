// What an SM does over minutes, hours and days.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kMKeyLeaseIsRenewed = Define({
    .id = "sm.m-key-lease-renewed",
    .role = Role::kSm,
    .level = Level::kShould,
    .text = "When a wrong M_Key has started a port's lease, the master shows the right one before "
            "the lease ends and the port's protection with it.",
    .sources = {Demands(kOpenSm, "opensm/osm_subnet.c", 2185,
                        "makes sure that it sweeps more often than a lease lasts")},
});

inline Rule kLapsedPortsAreTaken = Define({
    .id = "sm.lapsed-ports-taken",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text =
        "An SM keeps trying a port that has another M_Key, and takes it over once its lease has "
        "ended and it shows that key.",
    .sources = {Does(kOpenSm, "opensm/osm_state_mgr.c", 850,
                     "asks a neighbour that it does not know again in each periodic sweep")},
});

inline Rule kStormsAreWeathered = Define({
    .id = "sm.trap-storms",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text =
        "An SM may ignore a trap that keeps coming, but it represses each, heeds all others, "
        "still finds changes, cuts no port off, and heeds that trap again when the storm is over.",
    .sources = {Demands(kOpenSm, "opensm/osm_subnet.c", 2585,
                        "says that only successive identical traps are suppressed"),
                Does(kOpenSm, "opensm/osm_trap_rcv.c", 534,
                     "counts each trap under its source and contents, until a timeout")},
});

inline Rule kNoisyPortsAreDisabled = Define({
    .id = "sm.noisy-ports",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "An SM that is told to disables a link after hundreds of error traps in a row, at the "
            "end that it can still reach afterwards.",
    .sources = {Does(kOpenSm, "opensm/osm_trap_rcv.c", 344, "disables the port after 250 traps"),
                Does(kOpenSm, "opensm/osm_trap_rcv.c", 226, "chooses the end that is nearer")},
});

inline Rule kIdleSubnetEndures = Define({
    .id = "sm.idle-subnet",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "However long nothing happens, the master sets and reports nothing, keeps what clients "
            "have registered, and goes on with its periodic sweeps.",
    .sources = {Demands(kOpenSm, "man/opensm.8.in", 277, "promises periodic sweeps by default"),
                Does(kOpenSm, "opensm/osm_state_mgr.c", 790, "only reads in such a sweep")},
});

inline Rule kPollsKeepTime = Define({
    .id = "sm.poll-timing",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "A standby polls at its configured interval, and takes over after about the configured "
            "number of lost polls.",
    .sources = {Demands(kOpenSm, "opensm/osm_subnet.c", 2755,
                        "documents the interval and the number")},
});

inline Rule kCountersAreKeptReadable = Define({
    .id = "sm.counters-cleared",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "An SM that is told to read the ports' counters clears each before it stops at its "
            "maximum.",
    .sources = {Does(kOpenSm, "opensm/osm_perfmgr.c", 1268,
                     "clears a port's counters when one is three quarters full")},
});

inline Rule kNothingWearsOut = Define({
    .id = "sm.nothing-wears-out",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "What has ended gives back its LID, its MLID or its place, so that the SM can do the "
            "same thing any number of times.",
    .sources = {Does(kOpenSm, "opensm/osm_sa_mcmember_record.c", 156,
                     "gives a new group an MLID that no group has now")},
    .evidence = "OpenSM keeps the LIDs of absent ports for ever.",
});

}  // namespace ibconform::req
