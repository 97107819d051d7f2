// SMInfo, and the commands that a master gives with it.
#include <fmt/format.h>

#include "conformance/spec/requirements/sm_states.h"
#include "conformance/spec/requirements/subnet_setup.h"
#include "conformance/suites/sm/audit.h"
#include "conformance/suites/sm/other_sm.h"

namespace ibconform::suites {
namespace {

void ExpectIntroduction(Subnet& subnet, const Reply& reply, SmState state) {
  if (!ExpectOk({req::kSmInfoIsTrue, "Get(SMInfo) is answered"}, reply)) return;
  const Record expected = Record(sm_info::kLayout)
                              .With(sm_info::kGuid, subnet.sm_port().guid())
                              .With(sm_info::kPriority, kTestedPriority)
                              .With(sm_info::kState, state);
  ExpectFields({req::kSmInfoIsTrue, "SMInfo has the SM's GUID, priority and state"}, reply.record(),
               expected, {sm_info::kGuid, sm_info::kPriority, sm_info::kState});
  Expect({req::kSmInfoIsTrue, "IsSM is set"}, subnet.sm_port().Can(capability::kIsSm));
}

CONFORMANCE_TEST(sm_info, by_lid, Verifies(req::kSmInfoIsTrue), SmOnFabric()) {
  Subnet& subnet = test.Start({.settings = Sociable()});
  ExpectIntroduction(subnet, subnet.host(1).smp(subnet.sm_port().lid()).Get(sm_info::kLayout),
                     SmState::kMaster);
}

CONFORMANCE_TEST(sm_info, by_directed_route,
                 Verifies(req::kSmInfoIsTrue, req::kSmAnswersOnReturnPath), SmOnFabric()) {
  Subnet& subnet = test.Start({.settings = Sociable()});
  const SmpClient sm =
      subnet.host(1).smp(DirectedRoute::Between(subnet.host(1).port(), subnet.sm_port()));
  const Record request = sm.Request(Method::kGet, Record(sm_info::kLayout));
  const Reply reply = sm.Call(request, sm_info::kLayout);
  ExpectIntroduction(subnet, reply, SmState::kMaster);
  ExpectFields({req::kSmAnswersOnReturnPath, "the answer has the request's route"}, reply.mad(),
               request.With(mad::kMethod, Method::kGetResp).With(dr_smp::kReturning, 1),
               {mad::kMethod, mad::kAttribute, dr_smp::kReturning, dr_smp::kHopCount,
                dr_smp::kDrSlid, dr_smp::kDrDlid, dr_smp::kInitialPath});
}

// The route starts with a LID-routed part, so DrSLID and DrDLID differ.
CONFORMANCE_TEST(sm_info, by_combined_route, Verifies(req::kSmAnswersOnReturnPath), SmOnFabric()) {
  Subnet& subnet = test.subnet();
  Host& host = subnet.host(1);
  const Record request = host.smp(DirectedRoute({subnet.sm_port().peer()->number()}))
                             .Request(Method::kGet, Record(sm_info::kLayout))
                             .With(dr_smp::kDrSlid, host.lid());
  const std::optional<Arrival> answer =
      host.Call({.lid = subnet.port("switch0").lid()}, request.bytes(), kTimeout);
  if (!Expect("the answer finds its way back", answer.has_value())) return;
  ExpectFields("DrSLID and DrDLID are not swapped", answer->mad, request,
               {dr_smp::kDrSlid, dr_smp::kDrDlid});
}

CONFORMANCE_TEST(sm_info, act_count_rises, Verifies(req::kActCountRises), SmOnFabric()) {
  Subnet& subnet = test.Start({.settings = WithShortTimeouts()});
  const SmpClient sm = subnet.host(0).smp(subnet.sm_port().lid());
  const auto count = [&] { return sm.Get(sm_info::kLayout).record().Get(sm_info::kActCount); };
  const uint64_t first = count();
  subnet.control().Reboot(subnet.host(1).port().node());
  Given({req::kPortsAreActive, "the SM sweeps"},
        subnet.WaitFor([&] { return subnet.host(1).port().state() == PortState::kActive; }));
  ExpectThat("ActCount has risen, by a believable amount", static_cast<int32_t>(count() - first),
             Gt(0));
}

struct Transition {
  SmState from;
  SmCommand command;
  std::optional<SmState> to;  // Nothing if it is invalid.
};

// Whether ACKNOWLEDGE is valid depends on a handover that went before, so it has no row.
const std::vector<std::pair<const char*, Transition>> kTransitions{
    {"standby_handover", {SmState::kStandby, SmCommand::kHandover, SmState::kMaster}},
    {"standby_disable", {SmState::kStandby, SmCommand::kDisable, SmState::kNotActive}},
    {"standby_standby", {SmState::kStandby, SmCommand::kStandby}},
    {"standby_undefined", {SmState::kStandby, SmCommand{6}}},
    {"not_active_standby", {SmState::kNotActive, SmCommand::kStandby, SmState::kStandby}},
    {"not_active_handover", {SmState::kNotActive, SmCommand::kHandover}},
    {"not_active_discover", {SmState::kNotActive, SmCommand::kDiscover}},
    {"not_active_disable", {SmState::kNotActive, SmCommand::kDisable}},
    {"master_handover", {SmState::kMaster, SmCommand::kHandover, SmState::kMaster}},
    {"master_disable", {SmState::kMaster, SmCommand::kDisable}},
    {"master_standby", {SmState::kMaster, SmCommand::kStandby}},
    {"master_discover", {SmState::kMaster, SmCommand::kDiscover}},
    {"master_zero", {SmState::kMaster, SmCommand{0}}},
};

void TryTransition(Scenario& test, const Transition& row) {
  Subnet& subnet = test.Start({.settings = Sociable()});
  const Port& sm = subnet.sm_port();
  OtherSm other(subnet.host(0), row.from == SmState::kMaster ? 0 : 15, SmState::kStandby);
  if (row.from != SmState::kMaster) GivenHandedOver(other);
  if (row.from == SmState::kNotActive) {
    Given({req::kSmTransitions, "DISABLE is accepted"}, other.Command(sm, SmCommand::kDisable));
    Given({req::kSmTransitions, "the SM goes to NotActive"},
          Becomes(other.host(), sm, SmState::kNotActive));
  }
  subnet.AwaitSilence(20ms);

  // The other SM is a master just for its command. If it gives its subnet away, it stays below.
  const Record as_master = other.Info().With(sm_info::kState, SmState::kMaster);
  if (row.to == SmState::kMaster) other.priority = 0, other.state = SmState::kStandby;
  const Reply reply = other.host().smp(sm.lid()).Set(as_master, static_cast<uint32_t>(row.command));
  // To be told to be what it already is, an SM may answer either way.
  const bool changes_nothing =
      row.from == SmState::kNotActive && row.command == SmCommand::kDisable;
  if (row.to) ExpectOk({req::kSmTransitions, "the command is accepted"}, reply);
  if (!row.to && !changes_nothing)
    ExpectRefused({req::kSmTransitions, "the command is refused"}, reply);
  if (!row.to) subnet.AwaitSilence(50ms);
  if (Expect({req::kSmTransitions, "the SM is in the right state"},
             Becomes(other.host(), sm, row.to.value_or(row.from)))) {
    subnet.AwaitSilence(20ms);
    Expect({req::kSmInfoIsTrue, "IsSM stays set"}, sm.Can(capability::kIsSm));
  }
}

DERIVED_TESTS(transitions) {
  for (const auto& [name, transition] : kTransitions) {
    DeriveTest("sm_transition", name, Verifies(req::kSmTransitions, req::kSmInfoIsTrue),
               SeveralSms(), [row = transition](Scenario& test) { TryTransition(test, row); });
  }
}

// It finds the master again and returns to Standby, so only its SMPs show that it has looked.
CONFORMANCE_TEST(sm_transition, standby_discover, Verifies(req::kSmTransitions), SeveralSms()) {
  Subnet& subnet = test.Start({.settings = Sociable()});
  OtherSm master(subnet.host(0), 15, SmState::kStandby);
  GivenHandedOver(master);
  subnet.AwaitSilence(20ms);
  const Instant start = subnet.now();
  ExpectOk("the command is accepted", master.Command(subnet.sm_port(), SmCommand::kDiscover));
  const auto is_discovery = [](const Frame& frame) {
    return frame.Is(Method::kGet, node_info::kLayout);
  };
  Expect("the SM discovers the subnet",
         subnet.Poll([&] { return !subnet.wire().Sent(is_discovery, start).empty(); }));
  Expect("it returns to Standby", Becomes(master.host(), subnet.sm_port(), SmState::kStandby));
}

CONFORMANCE_TEST(sm_transition, handover_is_acknowledged, Verifies(req::kTakesAcknowledgement),
                 SeveralSms()) {
  Subnet& subnet = test.Start({.settings = Sociable()});
  OtherSm heir(subnet.host(0), 15, SmState::kStandby);
  Given({req::kBestSmIsMaster, "the SM hands over to a better one"},
        subnet.WaitFor([&] { return !heir.handovers.empty(); }));
  subnet.AwaitSilence(20ms);
  const Record as_it_was = heir.Info().With(sm_info::kState, SmState::kStandby);
  ExpectOk("the command is accepted",
           heir.host()
               .smp(subnet.sm_port().lid())
               .Set(as_it_was, static_cast<uint32_t>(SmCommand::kAcknowledge)));
  Expect("the SM is in the right state", Becomes(heir.host(), subnet.sm_port(), SmState::kStandby));
}

CONFORMANCE_TEST(sm_transition, only_a_master_commands, Verifies(req::kSmTransitions),
                 SeveralSms()) {
  Subnet& subnet = test.Start({.settings = Sociable()});
  OtherSm master(subnet.host(0), 15, SmState::kStandby);
  GivenHandedOver(master);
  const OtherSm bystander(subnet.host(1), 0, SmState::kStandby);
  for (const SmCommand command :
       {SmCommand::kHandover, SmCommand::kDisable, SmCommand::kDiscover}) {
    ExpectRefused("a standby's command is refused", bystander.Command(subnet.sm_port(), command));
  }
  Expect("the SM stays in Standby", StateOf(master.host(), subnet.sm_port()) == SmState::kStandby);
}

CONFORMANCE_TEST(sm_transition, invalid_one_has_status_7, Verifies(req::kBadTransitionStatus),
                 SeveralSms()) {
  Subnet& subnet = test.Start({.settings = Sociable()});
  const Record master = Record(sm_info::kLayout)
                            .With(sm_info::kGuid, subnet.host(0).guid())
                            .With(sm_info::kSmKey, kSharedSmKey)
                            .With(sm_info::kState, SmState::kMaster);
  ExpectStatus("STANDBY to a master gets the invalid-field status",
               subnet.host(0)
                   .smp(subnet.sm_port().lid())
                   .Set(master, static_cast<uint32_t>(SmCommand::kStandby)),
               Status::kInvalidField);
}

}  // namespace
}  // namespace ibconform::suites
