// What an InfiniHost needs of its driver.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kLocalMadSource = Define({
    .id = "mthca.local-mad-source",
    .role = Role::kMthca,
    .level = Level::kMust,
    .text = "MAD_IFC is told where a MAD came from: LID, QP, SL, path bits, P_Key index and GRH. "
            "With no source, it is told to skip the key checks.",
    .sources = {Does(kLinux, "drivers/infiniband/hw/mthca/mthca_cmd.c", 1895,
                     "skips the key checks without a source, and otherwise passes it on")},
    .evidence = "WinOFED's driver is a port of Linux's.",
});

inline Rule kTrapForwarding = Define({
    .id = "mthca.trap-forwarding",
    .role = Role::kMthca,
    .level = Level::kMust,
    .text = "A trap from the firmware goes to the MasterSMLID, on the MasterSMSL, that were last "
            "set with success. Its TrapRepress goes to the firmware, and gets no answer.",
    .sources = {Demands(kIllumos, "usr/src/uts/common/io/ib/adapters/tavor/tavor_agents.c", 289,
                        "says that the driver has to send the firmware's trap to the MasterSMLID"),
                Demands(kIllumos, "usr/src/uts/common/io/ib/adapters/tavor/tavor_agents.c", 328,
                        "says that a TrapRepress gets no answer"),
                Does(kLinux, "drivers/infiniband/hw/mthca/mthca_mad.c", 123,
                     "keeps the LID and SL of each PortInfo that is set"),
                Does(kLinux, "drivers/infiniband/hw/mthca/mthca_mad.c", 210, "forwards the trap")},
});

inline Rule kLocalMadEnds = Define({
    .id = "mthca.local-mad-ends",
    .role = Role::kMthca,
    .level = Level::kMust,
    .text =
        "A MAD to the local agents ends once, and without waiting for its timeout: with its "
        "answer, or with an error if no answer can be made. One that expects no answer gets none.",
    .sources = {Demands(kRdmaCore, "libibumad/man/umad_send.3", 33,
                        "promises the answer or an error, unless none is expected"),
                Does(kLinux, "drivers/infiniband/core/mad.c", 704,
                     "ends a local MAD by what the driver makes of it"),
                Does(kWinOfed, "core/al/kernel/al_smi.c", 1419,
                     "ends it with an error if no answer can be made")},
});

inline Rule kReceiveDoorbells = Define({
    .id = "mthca.receive-doorbells",
    .role = Role::kMthca,
    .level = Level::kMust,
    .text = "A list of any length can be posted, though one doorbell counts at most 256 receives.",
    .sources = {Demands(kRdmaCore, "libibverbs/man/ibv_post_recv.3", 20,
                        "promises to take a list up to its first failure"),
                Does(kLinux, "drivers/infiniband/hw/mthca/mthca_qp.c", 1898,
                     "rings the doorbell whenever it has counted the most"),
                Does(kIllumos, "usr/src/uts/common/io/ib/adapters/tavor/tavor_wr.c", 406,
                     "has the same bound")},
});

inline Rule kFlushChains = Define({
    .id = "mthca.flush-chains",
    .role = Role::kMthca,
    .level = Level::kMust,
    .text = "Each flushed request gets one completion, though the adapter writes one entry for "
            "many, and also on a QP with an SRQ.",
    .sources = {Demands(kIllumos, "usr/src/uts/common/io/ib/adapters/tavor/tavor_cq.c", 1584,
                        "says that one entry stands for many completions"),
                Demands(kRdmaUnitTest, "unit/qp_test.cc", 894,
                        "tests that each of many requests is flushed"),
                Does(kLinux, "drivers/infiniband/hw/mthca/mthca_cq.c", 468,
                     "keeps the entry until its count is used up")},
});

inline Rule kCompletionsFindTheirQp = Define({
    .id = "mthca.completions-find-their-qp",
    .role = Role::kMthca,
    .level = Level::kMust,
    .text = "A completion is matched with its QP, also if that is QP0 or QP1, or has a number that "
            "was used before.",
    .sources = {Does(kLinux, "drivers/infiniband/hw/mthca/mthca_cq.c", 520,
                     "finds the QP by its number"),
                Does(kLinux, "drivers/infiniband/hw/mthca/mthca_qp.c", 1480,
                     "clears the CQ of a QP that is destroyed")},
});

inline Rule kSmRepressesHcaTrap = Define({
    .id = "sm.represses-hca-trap",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "The SM represses an adapter's trap 256, whichever MasterSMSL it has given the port.",
    .sources = {Demands(kQib, "drivers/infiniband/hw/hfi1/mad.c", 202,
                        "repeats a trap until a TrapRepress has its TID"),
                Does(kOpenSm, "opensm/osm_resp.c", 77, "answers a trap with a TrapRepress"),
                Does(kOpaFm, "Esm/ib/src/smi/sm/sm_utility.c", 4567, "does so too")},
});

inline Rule kTablesFitTheMemory = Define({
    .id = "mthca.tables-fit-the-memory",
    .role = Role::kMthca,
    .level = Level::kMust,
    .text = "INIT_HCA places each table in the attached memory, below the firmware, aligned "
            "to its size and apart from the others.",
    .sources = {Does(kLinux, "drivers/infiniband/hw/mthca/mthca_profile.c", 129,
                     "packs the tables, each aligned to its size"),
                Does(kLinux, "drivers/infiniband/hw/mthca/mthca_profile.c", 145,
                     "keeps them within the memory")},
});

inline Rule kMailboxesAreComplete = Define({
    .id = "mthca.mailboxes-are-complete",
    .role = Role::kMthca,
    .level = Level::kMust,
    .text = "INIT_IB gives a port an MTU, widths, VLs and tables within what the adapter "
            "offers. An EQ's context names the interrupt pin, and a CQ's its own number.",
    .sources = {Does(kLinux, "drivers/infiniband/hw/mthca/mthca_cmd.c", 1472,
                     "gives INIT_IB the MTU, beside the widths and VLs"),
                Does(kLinux, "drivers/infiniband/hw/mthca/mthca_eq.c", 542,
                     "gives an EQ its interrupt"),
                Does(kLinux, "drivers/infiniband/hw/mthca/mthca_cq.c", 837,
                     "gives a CQ its number")},
});

inline Rule kEntriesAreTakenBack = Define({
    .id = "mthca.entries-are-taken-back",
    .role = Role::kMthca,
    .level = Level::kMust,
    .text = "A full table refuses further entries. What is destroyed is taken back from the "
            "adapter, and its entry can be used again, as can that of an event that has been "
            "read.",
    .sources = {Does(kLinux, "drivers/infiniband/hw/mthca/mthca_allocator.c", 57,
                     "fails when a table is full"),
                Does(kLinux, "drivers/infiniband/hw/mthca/mthca_cq.c", 912,
                     "takes a CQ back from the adapter"),
                Does(kLinux, "drivers/infiniband/hw/mthca/mthca_eq.c", 379,
                     "hands back the events that it has read")},
});

}  // namespace ibconform::req
