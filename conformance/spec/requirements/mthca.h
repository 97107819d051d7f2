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
    .basis = Basis::kInferred,
    .evidence = "Linux hw/mthca/mthca_cmd.c, mthca_MAD_IFC. WinOFED's driver is a port of it.",
});

inline Rule kTrapForwarding = Define({
    .id = "mthca.trap-forwarding",
    .role = Role::kMthca,
    .level = Level::kMust,
    .text = "A trap from the firmware goes to the MasterSMLID, on the MasterSMSL, that were last "
            "set with success. Its TrapRepress goes to the firmware, and gets no answer.",
    .basis = Basis::kTwoSources,
    .evidence = "Linux hw/mthca/mthca_mad.c. illumos tavor_agents.c agrees on the LID and the "
                "TrapRepress, and Linux hw/qib/qib_mad.c on the SL.",
});

inline Rule kLocalMadEnds = Define({
    .id = "mthca.local-mad-ends",
    .role = Role::kMthca,
    .level = Level::kMust,
    .text = "A MAD to the local agents ends once: with its answer, or with an error if no "
            "answer can be made. One that expects no answer gets none.",
    .basis = Basis::kTwoSources,
    .evidence = "Linux core/mad.c, handle_outgoing_dr_smp; WinOFED core/al/kernel/al_smi.c.",
});

inline Rule kReceiveDoorbells = Define({
    .id = "mthca.receive-doorbells",
    .role = Role::kMthca,
    .level = Level::kMust,
    .text = "A list of any length can be posted, though one doorbell counts at most 256 receives.",
    .basis = Basis::kTwoSources,
    .evidence = "Linux hw/mthca/mthca_qp.c and mthca_srq.c; illumos tavor_wr.c.",
});

inline Rule kFlushChains = Define({
    .id = "mthca.flush-chains",
    .role = Role::kMthca,
    .level = Level::kMust,
    .text = "Each flushed request gets one completion, though the adapter writes one entry for "
            "many, and also on a QP with an SRQ.",
    .basis = Basis::kTwoSources,
    .evidence =
        "Linux hw/mthca/mthca_cq.c, handle_error_cqe; illumos tavor_cq.c, tavor_cq_errcqe_consume.",
});

inline Rule kCompletionsFindTheirQp = Define({
    .id = "mthca.completions-find-their-qp",
    .role = Role::kMthca,
    .level = Level::kMust,
    .text = "A completion is matched with its QP, also if that is QP0 or QP1, or has a number that "
            "was used before.",
    .basis = Basis::kInferred,
    .evidence = "Linux hw/mthca/mthca_cq.c. rdma-core's provider shares its origin.",
});

inline Rule kSmRepressesHcaTrap = Define({
    .id = "sm.represses-hca-trap",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "The SM represses an adapter's trap 256, whichever MasterSMSL it has given the port.",
    .basis = Basis::kTwoSources,
    .evidence =
        "OpenSM opensm/osm_trap_rcv.c and osm_resp.c; opa-fm Esm/ib/src/smi/sm/sm_utility.c.",
});

inline Rule kTablesFitTheMemory = Define({
    .id = "mthca.tables-fit-the-memory",
    .role = Role::kMthca,
    .level = Level::kMust,
    .text = "INIT_HCA places each table in the attached memory, below the firmware, aligned "
            "to its size and apart from the others.",
    .basis = Basis::kInferred,
    .evidence = "Linux hw/mthca/mthca_profile.c, and mthca_cmd.c, mthca_INIT_HCA.",
});

inline Rule kMailboxesAreComplete = Define({
    .id = "mthca.mailboxes-are-complete",
    .role = Role::kMthca,
    .level = Level::kMust,
    .text = "INIT_IB gives a port an MTU, widths, VLs and tables within what the adapter "
            "offers. An EQ's context names the interrupt pin, and a CQ's its own number.",
    .basis = Basis::kInferred,
    .evidence = "Linux hw/mthca/mthca_qp.c, mthca_eq.c and mthca_cq.c; mthca_cmd.c, "
                "mthca_INIT_IB.",
});

inline Rule kEntriesAreTakenBack = Define({
    .id = "mthca.entries-are-taken-back",
    .role = Role::kMthca,
    .level = Level::kMust,
    .text = "A full table refuses further entries. What is destroyed is taken back from the "
            "adapter, and its entry can be used again, as can that of an event that has been "
            "read.",
    .basis = Basis::kInferred,
    .evidence = "Linux hw/mthca/mthca_allocator.c, mthca_mr.c, mthca_cq.c, mthca_srq.c and "
                "mthca_eq.c.",
});

}  // namespace ibconform::req
