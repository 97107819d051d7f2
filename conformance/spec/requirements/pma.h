// What the performance management agent of a node has to do.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kPmaAnswersGet = Define({
    .id = "pma.answers-get",
    .role = Role::kPma,
    .level = Level::kMust,
    .text = "A PMA answers a Get of ClassPortInfo, of PortCounters, and of the extended counters "
            "if it advertises them.",
    .section = "16.1.3.5",
    .sources = {Demands(kRdmaCore, "infiniband-diags/perfquery.c", 942,
                        "ends if ClassPortInfo is not answered"),
                Demands(kRdmaCore, "infiniband-diags/perfquery.c", 429,
                        "reads the extended counters where they are advertised"),
                Does(kLinux, "drivers/infiniband/hw/qib/qib_mad.c", 2012,
                     "answers these attributes")},
});

inline Rule kPmaRefusesUnsupported = Define({
    .id = "pma.refuses-unsupported",
    .role = Role::kPma,
    .level = Level::kMust,
    .text = "A class version, method, attribute or port that the PMA does not have gets the status "
            "that says so.",
    .sources = {Does(kLinux, "drivers/infiniband/hw/qib/qib_mad.c", 2021,
                     "gives an unknown class version its status"),
                Does(kLinux, "drivers/infiniband/hw/qib/qib_mad.c", 2051,
                     "gives an unknown attribute its status")},
});

inline Rule kPmaReservedBits = Define({
    .id = "pma.reserved-bits",
    .role = Role::kPma,
    .level = Level::kMust,
    .text = "A PMA ignores reserved bits in a request, and they read as zero in an attribute.",
    .sources = {Does(kLinux, "drivers/infiniband/hw/qib/qib_mad.c", 1461,
                     "clears the attribute before it fills it in")},
});

inline Rule kPmaCountsTraffic = Define({
    .id = "pma.counts-traffic",
    .role = Role::kPma,
    .level = Level::kMust,
    .text = "The packet counters count each packet, and the data counters count its words of four "
            "bytes.",
    .section = "16.1.3.5",
    .sources = {Demands(kRdmaCore, "infiniband-diags/man/perfquery.8.in.rst", 30,
                        "says that the data counters count octets divided by 4"),
                Does(kLinux, "drivers/infiniband/hw/qib/qib_mad.c", 1506,
                     "fills the data and packet counters from the port's")},
});

inline Rule kPmaClearsSelected = Define({
    .id = "pma.clears-selected",
    .role = Role::kPma,
    .level = Level::kMust,
    .text = "A Set clears the counters that CounterSelect names, and no others. A Get clears none.",
    .section = "16.1.3.5",
    .sources = {Demands(kRdmaCore, "infiniband-diags/man/perfquery.8.in.rst", 175,
                        "promises that a mask resets only the counters that it names"),
                Demands(kOpenSm, "opensm/osm_perfmgr.c", 1335,
                        "selects the error counters alone, so that the others go on"),
                Does(kLinux, "drivers/infiniband/hw/qib/qib_mad.c", 1720,
                     "clears each counter whose bit is set")},
});

inline Rule kPmaSaturates = Define({
    .id = "pma.saturates",
    .role = Role::kPma,
    .level = Level::kMust,
    .text = "A counter of PortCounters stops at its maximum.",
    .section = "16.1.3.5",
    .sources = {Demands(kRdmaCore, "infiniband-diags/perfquery.c", 110,
                        "says that InfiniBand's counters stop at their limit"),
                Does(kLinux, "drivers/infiniband/hw/qib/qib_mad.c", 1467,
                     "gives the maximum for a count beyond it")},
});

inline Rule kPmaAllPorts = Define({
    .id = "pma.all-ports",
    .role = Role::kPma,
    .level = Level::kMust,
    .text = "If a PMA advertises AllPortSelect, port 255 gives the sums over all ports.",
    .section = "16.1.3.5",
    .sources = {Demands(
        kRdmaCore, "infiniband-diags/perfquery.c", 948,
        "leaves the sums to a PMA that advertises this, and otherwise adds them up itself")},
});

}  // namespace ibconform::req
