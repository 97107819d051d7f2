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
    .sources = {Demands(kOpenSm.At("42558d6dc04d"), "opensm/osm_sm_state_mgr.c", 328,
                        "this commit keeps IsSM set in NotActive, so that other SMs can find it"),
                Demands(kOpenSm, "opensm/osm_sminfo_rcv.c", 585,
                        "discards an SMInfo whose GUID is not the port's"),
                Demands(kOpaFm, "Esm/ib/src/smi/sm/sm_fsm.c", 223,
                        "cites C14-53 for answering in NotActive too")},
});

inline Rule kActCountRises = Define({
    .id = "sm.act-count-rises",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "A master's ActCount rises as it works, which shows standbys that it is alive.",
    .section = "14.2.5.13",
    .sources = {Demands(
                    kIbAccess, "IbAccess/Common/Inc/ib_sm_priv.h", 362,
                    "defines ActCount as rising with the SM's work, as a heartbeat for standbys"),
                Does(kOpenSm, "opensm/osm_sminfo_rcv.c", 98,
                     "gives the number of SMPs that it has sent")},
});

inline Rule kBestSmIsMaster = Define({
    .id = "sm.best-is-master",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "The SM with the highest priority, and among equals the lowest GUID, becomes the one"
            " master. A master hands over to such a standby.",
    .section = "14.2.5.13",
    .sources = {Demands(kOpenSm, "man/opensm.8.in", 137,
                        "promises that the master is chosen by priority and GUID"),
                Demands(kOpaFm, "Esm/ib/src/smi/sm/sm_topology.c", 1528,
                        "counts on a lesser master to send it HANDOVER"),
                Does(kOpenSm, "opensm/osm_sminfo_rcv.c", 67,
                     "ranks SMs by the higher priority, and then the lower GUID"),
                Does(kOpaFm, "Esm/ib/src/smi/sm/sm_topology.c", 1514, "ranks them so too")},
});

inline Rule kStandbyLeavesSubnetAlone = Define({
    .id = "sm.standby-passive",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "An SM that finds a master, or a better SM, goes to Standby and configures nothing.",
    .sources = {Demands(kOpenSm, "man/opensm.8.in", 137,
                        "promises one master, chosen by priority and GUID"),
                Does(kOpenSm, "opensm/osm_sminfo_rcv.c", 306,
                     "stops sweeping when it finds a better SM"),
                Does(kOpaFm, "Esm/ib/src/smi/sm/sm_topology.c", 1479,
                     "stands by when it finds a master"),
                Does(kOpaFm, "Esm/ib/src/smi/sm/sm_topology.c", 1496,
                     "stands by when it finds a better SM")},
});

inline Rule kStandbyTakesOver = Define({
    .id = "sm.standby-takes-over",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "A standby polls the master. It stays in Standby while that answers, and takes over "
            "when it does not.",
    .sources = {Demands(kOpenSm, "opensm/osm_subnet.c", 2757,
                        "promises to take a master for dead after so many lost polls"),
                Demands(kOpaFm, "Esm/ib/src/smi/sm/sm_fsm.c", 801,
                        "mends a standby that went on polling an SM which was no longer master"),
                Does(kOpaFm, "Esm/ib/src/smi/sm/sm_fsm.c", 787,
                     "starts a discovery after so many lost polls")},
});

inline Rule kStandbyForgives = Define({
    .id = "sm.standby-forgives",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "A standby counts only the polls that are lost in a row, and starts no discovery "
            "before it has lost as many as it was configured to bear.",
    .sources = {Does(kOpenSm, "opensm/osm_sm_state_mgr.c", 268,
                     "clears its count of lost polls at each answer"),
                Does(kOpaFm, "Esm/ib/src/smi/sm/sm_fsm.c", 815, "does so too")},
});

inline Rule kSmTransitions = Define({
    .id = "sm.state-transitions",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "From a master, DISCOVER, DISABLE and HANDOVER take a standby to Discovering, "
            "NotActive and Master, and STANDBY takes a not-active SM to Standby. A master accepts "
            "HANDOVER. Other commands change nothing, and are refused unless they ask for the "
            "state that the SM is in.",
    .section = "14.2.5.13",
    .iba_ids = "C14-48 C14-50 C14-54.1.1 C14-61",
    .sources =
        {Demands(kOpenSm, "doc/opensm_release_notes_ibg2-2.0.1.txt", 170,
                 "gives C14-38.1.1: an SM takes these commands, and refuses an invalid transition"),
         Demands(kOpaFm, "Esm/ib/src/smi/sm/sm_fsm.c", 356,
                 "refuses a command from an SM that is not the master"),
         Does(kOpaFm, "Esm/ib/src/smi/sm/sm_fsm.c", 410,
              "cites C14-48 and C14-50 beside a standby's transitions"),
         Does(kOpaFm, "Esm/ib/src/smi/sm/sm_fsm.c", 514,
              "cites C14-54.1.1 beside STANDBY in NotActive"),
         Does(kOpaFm, "Esm/ib/src/smi/sm/sm_fsm.c", 572,
              "cites C14-61 beside HANDOVER to a master"),
         Does(kOpenSm, "opensm/osm_sm_state_mgr.c", 535, "allows a standby the same commands")},
});

inline Rule kBadTransitionStatus = Define({
    .id = "sm.bad-transition-status",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "A Set(SMInfo) that asks for an invalid transition is answered with invalid-field "
            "code 7.",
    .section = "14.2.5.13",
    .iba_ids = "C14-38.1.1",
    .sources = {Quotes(kOpenSm, "doc/opensm_release_notes_ibg2-2.0.1.txt", 170,
                       "gives C14-38.1.1: an invalid transition gets status code 7"),
                Does(kOpaFm, "Esm/ib/src/smi/sm/sm_fsm.c", 357,
                     "gives that code to a command from an SM that is no master")},
    .evidence = "opa-fm gives code 3 to a command that does not suit its state.",
});

inline Rule kWaitsForLesserMaster = Define({
    .id = "sm.waits-for-lesser-master",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "A master that finds another master that it outranks waits for that one to give up "
            "its part of the subnet.",
    .iba_ids = "C14-60.2.1",
    .sources = {Quotes(kOpenSm, "opensm/osm_state_mgr.c", 1513, "gives C14-60.2.1, which says so"),
                Does(kOpaFm, "Esm/ib/src/smi/sm/sm_topology.c", 1532,
                     "suspends its discovery until the other hands over")},
});

inline Rule kTellsLesserMaster = Define({
    .id = "sm.tells-lesser-master",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "An SM that outranks a master sends trap 144 to that master, so that it looks again "
            "and hands over.",
    .sources = {Demands(kOpenSm.At("80e1e59ac329"), "opensm/osm_sminfo_rcv.c", 398,
                        "this commit sends the trap to the master that was just found"),
                Does(kOpenSm, "opensm/osm_sminfo_rcv.c", 332,
                     "sends it as a standby whose master ranks lower")},
});

inline Rule kSmTrapHidesMKey = Define({
    .id = "sm.trap-hides-m-key",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "A trap that the SM sends has M_Key zero.",
    .section = "14.2.5.1",
    .iba_ids = "o14-1",
    .sources =
        {Quotes(
             kOpenSm.At("2490de587450"), "opensm/osm_req.c", 260,
             "the message of this commit gives o14-1, and it takes the key out of the SM's trap"),
         Does(kLinux, "drivers/infiniband/hw/qib/qib_mad.c", 100,
              "cites o14-1 for a trap's M_Key of zero")},
});

inline Rule kOnlyMasterServesSa = Define({
    .id = "sm.only-master-serves-sa",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "The SA answers nothing while its SM is not the master.",
    .iba_ids = "C15-0.1.3",
    .sources = {Quotes(kOpenSm, "opensm/osm_sa_mad_ctrl.c", 312,
                       "gives C15-0.1.3, which forbids any response then"),
                Does(kOpaFm, "Esm/ib/src/smi/sa/sa_main.c", 422,
                     "drops requests unless it is the master")},
});

inline Rule kSmKeyGuardsHandover = Define({
    .id = "sm.sm-key-guards-handover",
    .role = Role::kSm,
    .level = Level::kShould,
    .text = "A master does not hand over to an SM with another SM_Key.",
    .section = "14.2.5.13",
    .sources = {Demands(kOpenSm, "opensm/osm_sminfo_rcv.c", 446, "ignores an SM with another key"),
                Demands(kOpaFm, "Esm/ib/src/smi/sm/sm_topology.c", 1443,
                        "passes over SMs with another key when it looks for the best")},
});

inline Rule kSmAnswersOnReturnPath = Define({
    .id = "sm.directed-answer",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "The SM's answer to a directed-route request is a GetResp with the D bit set, and "
            "the request's TID and route fields.",
    .section = "14.2.2",
    .iba_ids = "C14-10 C14-10.1.1",
    .sources = {Quotes(kIbAccess, "IbAccess/Common/Ibt/Sma/smacallb.c", 357,
                       "gives C14-10: a GetResp with the D bit, and the route copied"),
                Quotes(kOpenSm.At("e000a2e06d65"), "opensm/osm_resp.c", 86,
                       "the message of this commit gives C14-10.1.1: DrSLID and DrDLID are copied "
                       "as they are"),
                Demands(kOpenSm, "opensm/osm_sm_mad_ctrl.c", 198,
                        "discards a directed response without the D bit")},
});

inline Rule kPriorityIsStored = Define({
    .id = "sm.priority-stored",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "An SM keeps its priority in non-volatile storage.",
    .iba_ids = "C14-37.1.2",
    .sources = {Quotes(kOpenSm, "doc/opensm_release_notes_ibg2-2.0.1.txt", 167,
                       "gives C14-37.1.2, which says so")},
    .untested = "An SM gets its priority from its configuration at each start, and nothing on "
                "the wire can change it.",
});

inline Rule kWatchesStandbys = Define({
    .id = "sm.watches-standbys",
    .role = Role::kSm,
    .level = Level::kPractice,
    .text = "A master's periodic sweeps notice a standby that has come to outrank it, also "
            "without a trap.",
    .sources = {Does(kOpenSm, "opensm/osm_state_mgr.c", 855,
                     "asks each known SM for its SMInfo in a light sweep")},
});

inline Rule kTakesAcknowledgement = Define({
    .id = "sm.takes-acknowledgement",
    .role = Role::kSm,
    .level = Level::kMust,
    .text = "An SM that has handed over accepts ACKNOWLEDGE from its heir, and is then in "
            "Standby.",
    .sources = {Demands(kOpaFm, "Esm/ib/src/smi/sm/sm_fsm.c", 486,
                        "sends ACKNOWLEDGE after a HANDOVER, and takes a refusal for an error"),
                Does(kOpaFm, "Esm/ib/src/smi/sm/sm_fsm.c", 578,
                     "takes ACKNOWLEDGE, and goes to Standby"),
                Does(kOpenSm, "opensm/osm_sm_state_mgr.c", 541,
                     "accepts it in the Standby that follows its HANDOVER")},
});

}  // namespace ibconform::req
