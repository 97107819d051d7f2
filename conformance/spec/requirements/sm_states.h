// How SMs find each other and agree on a master.
#pragma once

#include "conformance/spec/requirement.h"

namespace ibconform::req {

inline Rule kSmInfoIsTrue = Define({
    .id = "sm.sm-info",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "In any state, an SM keeps IsSM set and answers Get(SMInfo) with its port's GUID, "
            "its priority and its state.",
    .section = "14.2.5.13",
    .iba_ids = "C14-53",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM opensm/osm_sminfo_rcv.c and its commit 42558d6dc04d; opa-fm sm_fsm.c.",
});

inline Rule kActCountRises = Define({
    .id = "sm.act-count-rises",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "A master's ActCount rises as it works, which shows standbys that it is alive.",
    .section = "14.2.5.13",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM opensm/osm_sminfo_rcv.c; opa-fm sm_fsm.c.",
});

inline Rule kBestSmIsMaster = Define({
    .id = "sm.best-is-master",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "The SM with the highest priority, and among equals the lowest GUID, becomes the one"
            " master. A master hands over to such a standby.",
    .section = "14.2.5.13",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM opensm/osm_state_mgr.c; opa-fm sm_topology.c.",
});

inline Rule kStandbyLeavesSubnetAlone = Define({
    .id = "sm.standby-passive",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "An SM that finds a master, or a better SM, goes to Standby and configures nothing.",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM opensm/osm_sminfo_rcv.c; opa-fm sm_fsm.c.",
});

inline Rule kStandbyTakesOver = Define({
    .id = "sm.standby-takes-over",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "A standby polls the master. It stays in Standby while that answers, and takes over "
            "when it does not.",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM opensm/osm_sm_state_mgr.c; opa-fm sm_async.c.",
});

inline Rule kStandbyForgives = Define({
    .id = "sm.standby-forgives",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "A standby counts only the polls that are lost in a row, and starts no discovery "
            "before it has lost as many as it was configured to bear.",
    .basis = Basis::kInferred,
    .evidence = "OpenSM opensm/osm_sm_state_mgr.c clears its count of retries at each answer.",
});

inline Rule kSmTransitions = Define({
    .id = "sm.state-transitions",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "From a master, DISCOVER, DISABLE and HANDOVER take a standby to Discovering, "
            "NotActive and Master, and STANDBY takes a not-active SM to Standby. A master "
            "accepts HANDOVER. Other commands are refused and change nothing.",
    .section = "14.2.5.13",
    .iba_ids = "C14-48 C14-50 C14-54.1.1 C14-61",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM opensm/osm_sm_state_mgr.c; opa-fm sm_fsm.c.",
});

inline Rule kBadTransitionStatus = Define({
    .id = "sm.bad-transition-status",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "A Set(SMInfo) that asks for an invalid transition is answered with invalid-field "
            "code 7.",
    .section = "14.2.5.13",
    .iba_ids = "C14-38.1.1",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM doc/opensm_release_notes_ibg2-2.0.1.txt; opa-fm sm_fsm.c answers "
                "MAD_STATUS_BAD_FIELD.",
});

inline Rule kWaitsForLesserMaster = Define({
    .id = "sm.waits-for-lesser-master",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "A master that finds another master that it outranks waits for that one to give up "
            "its part of the subnet.",
    .iba_ids = "C14-60.2.1",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM opensm/osm_state_mgr.c.",
});

inline Rule kTellsLesserMaster = Define({
    .id = "sm.tells-lesser-master",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "An SM that outranks a master sends trap 144 to that master, so that it looks again "
            "and hands over.",
    .basis = Basis::kInferred,
    .evidence = "OpenSM opensm/osm_sminfo_rcv.c and its commit 80e1e59ac329.",
});

inline Rule kSmTrapHidesMKey = Define({
    .id = "sm.trap-hides-m-key",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "A trap that the SM sends has M_Key zero.",
    .section = "14.2.5.1",
    .iba_ids = "o14-1",
    .basis = Basis::kTwoSources,
    .evidence = "Linux drivers/infiniband/hw/qib/qib_mad.c; OpenSM commit 2490de587450.",
});

inline Rule kOnlyMasterServesSa = Define({
    .id = "sm.only-master-serves-sa",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "The SA answers nothing while its SM is not the master.",
    .iba_ids = "C15-0.1.3",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM opensm/osm_sa_mad_ctrl.c.",
});

inline Rule kSmKeyGuardsHandover = Define({
    .id = "sm.sm-key-guards-handover",
    .role = Role::kSm,
    .level = Level::kShould,
    .text = "A master does not hand over to an SM with another SM_Key.",
    .section = "14.2.5.13",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM opensm/osm_sminfo_rcv.c; opa-fm sm_topology.c.",
});

inline Rule kSmAnswersOnReturnPath = Define({
    .id = "sm.directed-answer",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "The SM's answer to a directed-route request is a GetResp with the D bit set, and "
            "the request's TID and route fields.",
    .section = "14.2.2",
    .iba_ids = "C14-10 C14-10.1.1",
    .basis = Basis::kTwoSources,
    .evidence = "opa-fm IbAccess/Common/Ibt/Sma/smacallb.c; OpenSM commit e000a2e0.",
});

inline Rule kPriorityIsStored = Define({
    .id = "sm.priority-stored",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "An SM keeps its priority in non-volatile storage.",
    .iba_ids = "C14-37.1.2",
    .basis = Basis::kQuoted,
    .evidence = "OpenSM doc/opensm_release_notes_ibg2-2.0.1.txt.",
    .untested = "An SM gets its priority from its configuration at each start, and nothing on "
                "the wire can change it.",
});

inline Rule kWatchesStandbys = Define({
    .id = "sm.watches-standbys",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "A master's periodic sweeps notice a standby that has come to outrank it, also "
            "without a trap.",
    .basis = Basis::kInferred,
    .evidence = "OpenSM opensm/osm_state_mgr.c, query_sm_info.",
});

inline Rule kTakesAcknowledgement = Define({
    .id = "sm.takes-acknowledgement",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "An SM that has handed over accepts ACKNOWLEDGE from its heir, and is then in "
            "Standby.",
    .basis = Basis::kTwoSources,
    .evidence = "OpenSM opensm/osm_sminfo_rcv.c and osm_sm_state_mgr.c; opa-fm sm_fsm.c.",
});

}  // namespace ibconform::req
