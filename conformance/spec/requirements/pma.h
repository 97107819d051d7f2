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
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/hw/qib/qib_mad.c, process_perf; OpenSM "
                "opensm/osm_perfmgr.c and rdma-core perfquery rely on it.",
});

inline Rule kPmaRefusesUnsupported = Define({
    .id = "pma.refuses-unsupported",
    .role = Role::kPma,
    .level = Level::kMust,
    .text = "A class version, method, attribute or port that the PMA does not have gets the status "
            "that says so.",
    .basis = Basis::kInferred,
    .evidence = "Linux drivers/infiniband/hw/qib/qib_mad.c, process_perf and pma_get_portcounters.",
});

inline Rule kPmaReservedBits = Define({
    .id = "pma.reserved-bits",
    .role = Role::kPma,
    .level = Level::kMust,
    .text = "A PMA ignores reserved bits in a request, and they read as zero in an attribute.",
    .basis = Basis::kInferred,
    .evidence = "Linux drivers/infiniband/hw/qib/qib_mad.c, pma_get_portcounters.",
});

inline Rule kPmaCountsTraffic = Define({
    .id = "pma.counts-traffic",
    .role = Role::kPma,
    .level = Level::kMust,
    .text = "The packet counters count each packet, and the data counters count its words of four "
            "bytes.",
    .section = "16.1.3.5",
    .basis = Basis::kTwoSources,
    .evidence =
        "Linux drivers/infiniband/hw/qib/qib_mad.c; the manual page of rdma-core perfquery.",
});

inline Rule kPmaClearsSelected = Define({
    .id = "pma.clears-selected",
    .role = Role::kPma,
    .level = Level::kMust,
    .text = "A Set clears the counters that CounterSelect names, and no others. A Get clears none.",
    .section = "16.1.3.5",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/hw/qib/qib_mad.c, pma_set_portcounters; OpenSM "
                "opensm/osm_perfmgr.c; rdma-core perfquery.",
});

inline Rule kPmaSaturates = Define({
    .id = "pma.saturates",
    .role = Role::kPma,
    .level = Level::kMust,
    .text = "A counter of PortCounters stops at its maximum.",
    .section = "16.1.3.5",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/hw/qib/qib_mad.c, pma_get_portcounters; OpenSM "
                "opensm/osm_perfmgr.c clears counters before they get there.",
});

inline Rule kPmaAllPorts = Define({
    .id = "pma.all-ports",
    .role = Role::kPma,
    .level = Level::kMust,
    .text = "If a PMA advertises AllPortSelect, port 255 gives the sums over all ports.",
    .section = "16.1.3.5",
    .basis = Basis::kInferred,
    .evidence =
        "rdma-core infiniband-diags/perfquery.c adds the ports up itself where it is missing.",
});

}  // namespace ibconform::req
