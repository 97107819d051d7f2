// Rules that hold for SA requests of every attribute.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kSaResponseHeader = Define({
    .id = "sa.response-header",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A request gets one response, with the matching method and the request's versions, "
            "TID and attribute. It goes back to the request's source, on its SL and in its "
            "partition.",
    .section = "15.2.1.1",
    .sources =
        {Demands(kLinux, "drivers/infiniband/core/mad.c", 1741,
                 "takes a response only if TID and class are a request's"),
         Demands(
             kPythonRdma, "rdma/path.py", 178,
             "cites 13.5.4 for a reply's path, which swaps the addresses and keeps SL and P_Key"),
         Does(kOpenSm, "opensm/osm_sa.c", 490, "copies the request's header into the response")},
});

inline Rule kSaKeyChecked = Define({
    .id = "sa.key-checked",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "Responses carry SM_Key 0. A request whose SM_Key is neither 0 nor the SA's key is "
            "dropped.",
    .section = "15.2.1.1",
    .iba_ids = "C15-0.1.5",
    .sources = {Quotes(kOpenSm, "opensm/osm_sa.c", 402,
                       "gives C15-0.1.5: the SM_Key of a response is 0"),
                Quotes(kOpenSm, "opensm/osm_sa_mad_ctrl.c", 340,
                       "gives C15-0.1.5: a request with another key is discarded"),
                Demands(kOpenSm, "osmtest/osmtest.c", 1675,
                        "tests that a wrong key gets no answer")},
});

inline Rule kSaOnlyOnMaster = Define({
    .id = "sa.only-on-master",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "The SA of an SM that is not the master answers nothing.",
    .iba_ids = "C15-0.1.3",
    .sources = {Quotes(kOpenSm, "opensm/osm_sa_mad_ctrl.c", 312,
                       "gives C15-0.1.3, which forbids any response then"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_main.c", 422,
                     "drops requests unless it is the master")},
});

inline Rule kSaMethods = Define({
    .id = "sa.methods",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "Each attribute takes the methods that its table lists. No other method succeeds, and "
            "no unknown version.",
    .section = "15.2.5",
    .sources = {Demands(kOpenSm, "osmtest/osmtest.c", 5917, "tests that a Get of InformInfo fails"),
                Does(kPythonRdma, "codegen/iba_15.xml", 36, "lists the methods of each attribute"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_NodeRecord.c", 98,
                     "refuses a method that the attribute lacks"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_utility.c", 158,
                     "drops a request of an unknown version")},
});

inline Rule kSaUnsupportedAnswered = Define({
    .id = "sa.unsupported-answered",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "A request with an unsupported attribute, method or version is answered with an error, "
            "so that its sender need not time out.",
    .sources = {Does(kOpaFm, "Esm/ib/src/smi/sa/sa_utility.c", 402,
                     "answers an unknown attribute with an error"),
                Does(kLinux, "drivers/infiniband/core/mad.c", 1938,
                     "answers a Get or Set that nobody takes")},
    .evidence = "OpenSM drops it, and no source that we have forbids that.",
});

inline Rule kSaAlwaysAnswers = Define({
    .id = "sa.always-answers",
    .role = Role::kSa,
    .level = Level::kMust,
    .text =
        "A request with a supported method and attribute is answered, whatever its fields hold.",
    .sources = {Demands(kOpenSm.At("e6ec61fdf9b2"), "opensm/osm_sa_guidinfo_record.c", 754,
                        "this commit mends the silence at a request for an unknown LID"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_PathRecord.c", 530,
                     "sends a reply at the end of the handler, whatever went wrong")},
});

inline Rule kSaReservedIgnored = Define({
    .id = "sa.unused-bits-ignored",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "Reserved bits, and the fields of a query that its component mask leaves out, do not "
            "change the answer.",
    .sources = {Demands(kIbAccess, "IbAccess/Common/Inc/ib_mad.h", 253,
                        "says that reserved components are to be ignored on receipt"),
                Demands(
                    kLinux, "drivers/infiniband/core/multicast.c", 351,
                    "leaves a group with its whole record, of which the mask names a few fields"),
                Demands(kOpenSolaris, "usr/src/uts/common/sys/ib/mgt/ibmf/ibmf_saa.h", 93,
                        "promises that the mask says which fields of a query count")},
});

inline Rule kSaComponentMask = Define({
    .id = "sa.component-mask",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A query returns the records that equal it in each field that its component mask "
            "names, but for the contents of a table's block. Mask bits count through the record's "
            "fields, embedded ones included.",
    .section = "15.2.1.1",
    .iba_ids = "C15-0.1.27",
    .sources =
        {Demands(kOpenSm, "doc/opensm_release_notes_ibg2-2.0.1.txt", 404,
                 "says that its own tests query by each single component, and check the records"),
         Demands(kOpenSm, "doc/opensm_release_notes_ibg2-2.0.1.txt", 238,
                 "lists fields of PortInfo that were not compared among the mended bugs"),
         Demands(kOpenSolaris, "usr/src/uts/common/io/ib/mgt/ibcm/ibcm_path.c", 1249,
                 "asks for a path by FlowLabel, and likewise by HopLimit and TClass"),
         Does(kOpenSolaris, "usr/src/uts/common/sys/ib/mgt/sa_recs.h", 229,
              "gives each field of the embedded SwitchInfo a bit"),
         Does(kOpaFm, "Esm/ib/src/smi/sa/sa_m.h", 103,
              "has a bit for each field of a PortInfoRecord, and compares them all"),
         Does(kPythonRdma, "tests/iba_struct.py", 12,
              "cites C15-0.1.27 for the numbering of the bits")},
});

inline Rule kSaMaskOfTables = Define({
    .id = "sa.mask-of-table-contents",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "A query that names the contents of a table's block returns just the blocks with "
            "those contents.",
    .sources = {Does(kOpenSolaris, "usr/src/uts/common/sys/ib/mgt/sa_recs.h", 258,
                     "gives the block of a forwarding table a bit")},
    .evidence = "Neither OpenSM nor opa-fm has such a bit.",
});

inline Rule kSaGetIsForOne = Define({
    .id = "sa.get-is-for-one",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A Get returns the one record that matches, ERR_NO_RECORDS if none does, and "
            "ERR_TOO_MANY_RECORDS if several do.",
    .iba_ids = "C15-0.1.30",
    .sources = {Quotes(kOpenSm, "opensm/osm_sa.c", 438,
                       "gives C15-0.1.30: a Get that finds several records is an error"),
                Quotes(kOpaFm, "Esm/ib/src/smi/sa/sa_utility.c", 487,
                       "cites the specification for ERR_NO_RECORDS as the answer to a Get"),
                Demands(kOpenSolaris, "usr/src/uts/common/io/ib/mgt/ibmf/ibmf_saa_impl.c", 2749,
                        "tells its callers the two cases by these statuses")},
});

inline Rule kSaTableFormat = Define({
    .id = "sa.table-format",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "A table is an RMPP transfer of whole records, AttributeOffset times 8 bytes apart. An "
            "empty one has good status and no data.",
    .iba_ids = "C15-0.1.19 C15-0.1.29",
    .sources =
        {Demands(
             kOpaFm, "Esm/ib/src/smi/sa/sa_utility.c", 487,
             "cites C15-0.1.19 and C15-0.1.29 for an empty table as one segment with good status"),
         Demands(kRdmaCore, "infiniband-diags/ibdiag_sa.c", 172,
                 "counts the records by the length and AttributeOffset"),
         Does(kOpenSm, "opensm/osm_sa.c", 498, "sets AttributeOffset from the size of a record")},
});

inline Rule kSaTransferMethod = Define({
    .id = "sa.transfer-keeps-method",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "All RMPP packets that go one way in a transaction have the same method.",
    .iba_ids = "C15-0.1.18",
    .sources = {Quotes(kIbAccess, "IbAccess/Common/Ibt/Gsa/gsasar2.c", 726,
                       "gives C15-0.1.18, which says so")},
});

inline Rule kSaClassPortInfo = Define({
    .id = "sa.class-port-info",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "The SA's ClassPortInfo gives base version 1 and class version 2, and each feature "
            "that its capability masks advertise works.",
    .section = "13.4.8.1",
    .sources = {Demands(kRdmaCore, "srp_daemon/srp_daemon.c", 856,
                        "matches capability masks bitwise if ClassPortInfo advertises that"),
                Demands(kRdmaCore, "infiniband-diags/saquery.c", 545,
                        "reads MulticastFDBTop if CapabilityMask2 advertises it"),
                Does(kOpenSm, "opensm/osm_sa_class_port_info.c", 110, "gives class version 2"),
                Does(kOpenSolaris, "usr/src/uts/common/sys/ib/mgt/sa_recs.h", 77,
                     "lists the SA's capability bits")},
});

inline Rule kSaAdvertises = Define({
    .id = "sa.advertises-features",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "An optional feature that works is advertised in ClassPortInfo, where clients look.",
    .section = "13.4.8.1",
    .sources = {Demands(kOpenSm.At("8a696eb25930"), "include/opensm/osm_base.h", 908,
                        "this commit moves a capability to the bit that clients read")},
});

inline Rule kSaKeepsState = Define({
    .id = "sa.keeps-state",
    .role = Role::kSa,
    .level = Level::kPractice,
    .text = "An SA that is told to keep its state has, after a restart, the groups, members, "
            "services, subscriptions and aliases that it had at its last sweep.",
    .sources = {Does(kOpenSm, "opensm/osm_sa.c", 1106, "loads these from its file at a start")},
});

inline Rule kSaTraceTable = Define({
    .id = "sa.trace-table",
    .role = Role::kSa,
    .level = Level::kMust,
    .text = "An SA that supports GetTraceTable answers it with the TraceRecords of the path.",
    .iba_ids = "C15-0.1.8.6",
    .sources = {Quotes(kOpenSm, "doc/opensm_release_notes-3.3.txt", 573,
                       "gives C15-0.1.8.6, as optional and unsupported")},
    .untested = "It is optional, and no InfiniBand SA that we can run has it, so a test would be "
                "unproven.",
});

inline Rule kSaAnswersWithGrh = Define({
    .id = "sa.response-has-grh",
    .role = Role::kSa,
    .level = Level::kShould,
    .text = "A request that came with a GRH is answered with one that leads back.",
    .sources = {Does(kOpenSm, "libvendor/osm_vendor_ibumad.c", 295,
                     "keeps the request's GRH for the response"),
                Does(kLinux, "drivers/infiniband/core/verbs.c", 864,
                     "builds the way back from the GRH that came, with its class and flow label")},
});

inline Rule kSaNamesItself = Define({
    .id = "sa.no-stray-redirection",
    .role = Role::kSa,
    .level = Level::kPractice,
    .text = "An SA that does not redirect leaves the redirect fields of its ClassPortInfo "
            "zero, or names QP1 and its Q_Key there.",
    .sources = {Does(kOpenSm, "opensm/osm_sa_class_port_info.c", 129,
                     "names QP1 and its Q_Key, and no address")},
});

}  // namespace ibconform::req
