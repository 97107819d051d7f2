// Each control message reaches the SM in each of its states, also those that it only passes
// through. No timer of its own comes to its help afterwards.
#include <fmt/format.h>

#include "conformance/spec/requirements/convergence.h"
#include "conformance/spec/requirements/sm_states.h"
#include "conformance/suites/convergence/site.h"
#include "conformance/suites/convergence/smp_kinds.h"

namespace ibconform::suites {
namespace {

// The SM under test, and one other on host0.
class TwoSms {
 public:
  explicit TwoSms(Scenario& test) : subnet(test.Start({.start_sm = false})) {}

  void StartFirst() {
    subnet.StartSm(subnet.sm_port(), Patient());
    subnet.AwaitUp();
  }
  void Meet(unsigned priority, SmState state) { other.emplace(subnet.host(0), priority, state); }
  void StandBy() {
    StartFirst();
    Meet(15, SmState::kStandby);
    GivenHandedOver(*other);
  }
  HeldSmp& Hold(const char* node, const SmpKind& kind) {
    return held.emplace(subnet, subnet.port(node).node(), kind);
  }
  // It is a master for this one command, whatever it was.
  Reply Command(SmCommand command) {
    const SmpClient sm =
        other->host().smp(DirectedRoute::Between(other->host().port(), subnet.sm_port()));
    const SmState claimed =
        command == SmCommand::kAcknowledge ? SmState::kStandby : SmState::kMaster;
    return sm.Set(other->Info().With(sm_info::kState, claimed), static_cast<uint32_t>(command));
  }
  void StepDown() {
    other->priority = 0;
    other->state = SmState::kStandby;
  }
  std::optional<SmState> State() { return StateOf(other->host(), subnet.sm_port()); }

  Subnet& subnet;
  std::optional<OtherSm> other;
  std::optional<HeldSmp> held;
};

void EnterDiscovering(TwoSms& sms) {
  sms.Meet(0, SmState::kMaster);
  sms.Hold("host3", smp_kind::kGetNodeInfo);
  sms.subnet.StartSm(sms.subnet.sm_port(), Patient());
}

void EnterFirstSweep(TwoSms& sms) {
  sms.Meet(0, SmState::kStandby);
  sms.Hold("host3", smp_kind::kSetPortInfo);
  sms.subnet.StartSm(sms.subnet.sm_port(), Patient());
}

void EnterLaterSweep(TwoSms& sms) {
  sms.Meet(0, SmState::kStandby);
  sms.StartFirst();
  sms.Hold("host3", smp_kind::kSetPortInfo);
  sms.subnet.control().Reboot(sms.subnet.port("host3").node());
}

void EnterAwaitingHandover(TwoSms& sms) {
  sms.StartFirst();
  sms.Meet(0, SmState::kMaster);
  Given({req::kBestSmIsMaster, "the master looks at the new SM"},
        sms.subnet.WaitFor([&] { return sms.other->polls > 0; }));
}

void EnterStandby(TwoSms& sms) { sms.StandBy(); }

void EnterNotActive(TwoSms& sms) {
  sms.StandBy();
  Given({req::kSmTransitions, "DISABLE is accepted"}, sms.Command(SmCommand::kDisable));
}

void EnterRediscovering(TwoSms& sms) {
  sms.StandBy();
  sms.Hold("host3", smp_kind::kGetNodeInfo);
  Given({req::kSmTransitions, "DISCOVER is accepted"}, sms.Command(SmCommand::kDiscover));
}

void EnterTakingOver(TwoSms& sms) {
  sms.StandBy();
  sms.Hold("host3", smp_kind::kGetNodeInfo);
  sms.StepDown();
  Given({req::kSmTransitions, "HANDOVER is accepted"}, sms.Command(SmCommand::kHandover));
}

struct Phase {
  const char* name;
  void (*enter)(TwoSms&);
  bool has_lids = true;
};

constexpr std::array<Phase, 8> kPhases{{{"discovering", EnterDiscovering, false},
                                        {"first_sweep", EnterFirstSweep, false},
                                        {"later_sweep", EnterLaterSweep},
                                        {"awaiting_handover", EnterAwaitingHandover},
                                        {"standby", EnterStandby},
                                        {"not_active", EnterNotActive},
                                        {"rediscovering", EnterRediscovering},
                                        {"taking_over", EnterTakingOver}}};

void Enter(TwoSms& sms, const Phase& phase) {
  phase.enter(sms);
  if (sms.held) sms.held->Await();
  sms.subnet.AwaitSilence(10ms);
}

void LetPhasePass(TwoSms& sms) {
  if (sms.held) sms.held->AwaitRelease();
  sms.subnet.AwaitSilence(kQuietTime);
}

// Whatever has gone before, the SM ends as master of a subnet that is in order.
void ExpectTakesSubnet(TwoSms& sms) {
  if (sms.State() == SmState::kNotActive) {
    ExpectOk({req::kCommandsInAnyPhase, "STANDBY is accepted afterwards"},
             sms.Command(SmCommand::kStandby));
  }
  const bool was_master = sms.other->state == SmState::kMaster;
  sms.StepDown();
  if (was_master) {
    ExpectOk({req::kCommandsInAnyPhase, "HANDOVER is accepted afterwards"},
             sms.Command(SmCommand::kHandover));
  }
  ExpectConverged(req::kCommandsInAnyPhase, sms.subnet.host(1));
}

void SendCommand(Scenario& test, const Phase& phase, SmCommand command) {
  TwoSms sms(test);
  Enter(sms, phase);
  const std::optional<SmState> before = sms.State();
  Expect({req::kCommandsInAnyPhase, "Get(SMInfo) is answered"}, before.has_value());
  // A master that hands over is one no longer, unless it is turned down.
  const std::pair was(sms.other->priority, sms.other->state);
  if (command == SmCommand::kHandover) sms.StepDown();
  const Reply reply = sms.Command(command);
  if (!Expect({req::kCommandsInAnyPhase, "the command is answered"}, reply.answered())) return;
  if (!reply.ok()) std::tie(sms.other->priority, sms.other->state) = was;
  LetPhasePass(sms);

  bool is_disabled = before == SmState::kNotActive;
  if (reply.ok() && command == SmCommand::kDisable) is_disabled = true;
  if (reply.ok() && command == SmCommand::kStandby) is_disabled = false;
  Expect({req::kCommandsInAnyPhase, "the SM is NotActive just if it has agreed to be"},
         (sms.State() == SmState::kNotActive) == is_disabled);
  ExpectTakesSubnet(sms);
}

// An agent that has not yet heard of a new master still sends its traps to the old one.
void SendTrap(Scenario& test, const Phase& phase) {
  TwoSms sms(test);
  Enter(sms, phase);
  Port& issuer = sms.subnet.port("host2");
  issuer.Set(port_info::kMasterSmLid, sms.subnet.sm_port().lid());
  const bool was_master = sms.State() == SmState::kMaster;
  const Instant start = sms.subnet.now();
  sms.subnet.control().SetCapability(issuer, capability::kCommunicationManagement, false);
  LetPhasePass(sms);
  if (was_master) {
    Expect({req::kCommandsInAnyPhase, "the trap is repressed"},
           sms.subnet.WaitFor([&] { return !sms.subnet.control().HasUnrepressedTraps(issuer); }));
  } else {
    ExpectEqual({req::kStandbyLeavesSubnetAlone, "it configures nothing"},
                SetsSentBy(sms.subnet, sms.subnet.sm_port(), start), 0);
  }
  ExpectTakesSubnet(sms);
}

DERIVED_TESTS(passing_states) {
  const Verifies rules(req::kCommandsInAnyPhase, req::kStandbyLeavesSubnetAlone);
  for (const Phase& phase : kPhases) {
    for (const auto& [name, command] :
         {std::pair("handover", SmCommand::kHandover),
          std::pair("acknowledge", SmCommand::kAcknowledge),
          std::pair("disable", SmCommand::kDisable), std::pair("standby", SmCommand::kStandby),
          std::pair("discover", SmCommand::kDiscover)}) {
      DeriveTest("sm_phase", fmt::format("{}_gets_{}", phase.name, name),
                 Verifies(req::kCommandsInAnyPhase), SeveralSms(),
                 [&phase, which = command](Scenario& test) { SendCommand(test, phase, which); });
    }
    if (!phase.has_lids) continue;
    DeriveTest("sm_phase", fmt::format("{}_gets_a_trap", phase.name), rules, SeveralSms(),
               [&phase](Scenario& test) { SendTrap(test, phase); });
  }
}

// The heir has not answered yet, or its answer is lost.
CONFORMANCE_TEST(sm_phase, acknowledge_overtakes_the_answer, Verifies(req::kCommandsInAnyPhase),
                 SeveralSms()) {
  TwoSms sms(test);
  sms.StartFirst();
  sms.Hold("host0", smp_kind::kSetSmInfo);
  sms.Meet(15, SmState::kStandby);
  sms.held->Await();
  sms.other->state = SmState::kMaster;
  Expect({req::kCommandsInAnyPhase, "the command is answered"},
         sms.Command(SmCommand::kAcknowledge).answered());
  LetPhasePass(sms);
  Expect({req::kCommandsInAnyPhase, "the SM goes to Standby"},
         Becomes(sms.other->host(), sms.subnet.sm_port(), SmState::kStandby));
}

}  // namespace
}  // namespace ibconform::suites
