// Rules that hold for SA requests of every attribute.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kSaResponseHeader = Define({
    .id = "sa.response-header",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A request gets one response, with the matching method and the request's versions, TID "
            "and attribute. It goes back to the request's source.",
    .section = "15.2.1.1",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM osm_sa.c; opa-fm sa_utility.c.",
});

inline Rule kSaKeyChecked = Define({
    .id = "sa.key-checked",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "Responses carry SM_Key 0. A request whose SM_Key is neither 0 nor the SA's key is "
            "dropped.",
    .section = "15.2.1.1",
    .iba_ids = "C15-0.1.5",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM osm_sa_mad_ctrl.c and osm_sa.c cite it; opa-fm sa_main.c drops them too.",
});

inline Rule kSaOnlyOnMaster = Define({
    .id = "sa.only-on-master",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "The SA of an SM that is not the master answers nothing.",
    .iba_ids = "C15-0.1.3",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM osm_sa_mad_ctrl.c cites it.",
});

inline Rule kSaMethods = Define({
    .id = "sa.methods",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "Each attribute takes the methods that its table lists, and no other succeeds.",
    .section = "15.2.5",
    .iba_ids = "C15-0.1.8.7",
    .basis = Basis::kTwoSources,
    .evidence = "python-rdma iba_15.xml lists them; OpenSM and opa-fm check them in each handler.",
});

inline Rule kSaUnsupportedAnswered = Define({
    .id = "sa.unsupported-answered",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "A request with an unsupported attribute, method or version is answered with an error, "
            "so that its sender need not time out.",
    .basis = Basis::kTwoSources,
    .evidence = "opa-fm sa_utility.c and Linux's mad.c answer it. OpenSM drops it, and no source "
                "that we have forbids that.",
});

inline Rule kSaAlwaysAnswers = Define({
    .id = "sa.always-answers",
    .role = Role::kSa,
    .level = Level::kMust,
    .text =
        "A request with a supported method and attribute is answered, whatever its fields hold.",
    .basis = Basis::kTwoSources,
    .evidence =
        "opa-fm answers at the end of each handler; OpenSM commit e6ec61fd fixed a silence.",
});

inline Rule kSaReservedIgnored = Define({
    .id = "sa.unused-bits-ignored",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "Reserved bits, and the fields of a query that its component mask leaves out, do not "
            "change the answer.",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM and opa-fm both compare the named components only.",
});

inline Rule kSaComponentMask = Define({
    .id = "sa.component-mask",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A query returns the records that equal it in each field that its component mask "
            "names. Mask bits count through the record's fields, embedded ones included.",
    .section = "15.2.1.1",
    .iba_ids = "C15-0.1.27",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSolaris sa_recs.h and python-rdma give a bit to each field; opa-fm "
                "sa_utility.c matches all of them by template.",
});

inline Rule kSaGetIsForOne = Define({
    .id = "sa.get-is-for-one",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A Get returns the one record that matches, ERR_NO_RECORDS if none does, and "
            "ERR_TOO_MANY_RECORDS if several do.",
    .iba_ids = "C15-0.1.30",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM osm_sa.c cites it; opa-fm's handlers agree.",
});

inline Rule kSaTableFormat = Define({
    .id = "sa.table-format",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A table is an RMPP transfer of whole records, AttributeOffset times 8 bytes apart. An "
            "empty one has good status and no data.",
    .iba_ids = "C15-0.1.19 C15-0.1.29",
    .basis = Basis::kTwoSources,
    .evidence = "opa-fm sa_utility.c and if3/rmpp.c, which cites them; OpenSM osm_sa.c.",
});

inline Rule kSaTransferMethod = Define({
    .id = "sa.transfer-keeps-method",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "All RMPP packets that go one way in a transaction have the same method.",
    .iba_ids = "C15-0.1.18",
    .basis = Basis::kQuoted,
    .evidence = "opa-fm IbAccess/Common/Ibt/Gsa/gsasar2.c cites it.",
});

inline Rule kSaClassPortInfo = Define({
    .id = "sa.class-port-info",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "The SA's ClassPortInfo gives base version 1 and class version 2, and each feature "
            "that its capability masks advertise works.",
    .section = "13.4.8.1",
    .iba_ids = "C15-0.1.7",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM osm_base.h, rdma-core umad_sa.h and OpenSolaris sa_recs.h give the bits.",
});

inline Rule kSaAdvertises = Define({
    .id = "sa.advertises-features",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "An optional feature that works is advertised in ClassPortInfo, where clients look.",
    .section = "13.4.8.1",
    .basis = Basis::kInferred,
    .evidence = "OpenSM commit 8a696eb2 moved a capability to the bit that clients read.",
});

inline Rule kSaKeepsState = Define({
    .id = "sa.keeps-state",
    .role = Role::kSa,
    .level = Level::kPractice,
    .text = "An SA that is told to keep its state has, after a restart, the groups, members, "
            "services, subscriptions and aliases that it had at its last sweep.",
    .basis = Basis::kInferred,
    .evidence = "OpenSM osm_sa.c.",
});

inline Rule kSaTraceTable = Define({
    .id = "sa.trace-table",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "An SA that supports GetTraceTable answers it with the TraceRecords of the path.",
    .iba_ids = "C15-0.1.8.6",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM doc/opensm_release_notes-3.3.txt lists it as optional and unsupported.",
    .untested = "It is optional, and no InfiniBand SA that we can run has it, so a test would be "
                "unproven.",
});

inline Rule kSaAnswersWithGrh = Define({
    .id = "sa.response-has-grh",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "A request that came with a GRH is answered with one that leads back.",
    .basis = Basis::kInferred,
    .evidence = "OpenSM libvendor/osm_vendor_ibumad.c keeps the request's GRH for the response, "
                "as Linux core/verbs.c does in ib_init_ah_attr_from_wc.",
});

inline Rule kSaNamesItself = Define({
    .id = "sa.no-stray-redirection",
    .role = Role::kSa,
    .level = Level::kPractice,
    .text = "An SA that does not redirect leaves the redirect fields of its ClassPortInfo "
            "zero, or names QP1 and its Q_Key there.",
    .basis = Basis::kInferred,
    .evidence = "OpenSM opensm/osm_sa_class_port_info.c.",
});

}  // namespace ibconform::req
