// Which SM is master: the SM under test meets one that the tester plays.
#include "conformance/spec/requirements/sm_states.h"
#include "conformance/spec/requirements/vl15.h"
#include "conformance/suites/sm/audit.h"
#include "conformance/suites/sm/other_sm.h"

namespace ibconform::suites {
namespace {

// The SM under test is on host1, so host0 has a lower GUID and host2 a higher one. The GUIDs differ
// the other way in their low byte, which shows up a comparison in the wrong byte order.
Subnet& StartInTheMiddle(Scenario& test) {
  fabric::Topology topology = TwoSwitches(4);
  for (unsigned i = 1; i <= 3; ++i) {
    topology.nodes[i].guid = Guid(0x1100'0000'0000'00F0 + (uint64_t{i} << 56) - 0x10 * i);
    topology.nodes[i].end_ports[0].guid = Guid(topology.nodes[i].guid + 1);
  }
  return test.Start({.topology = topology, .settings = Sociable(), .sm_node = 2});
}

void ExpectHandover(OtherSm& other) {
  Subnet& subnet = other.host().subnet();
  if (!Expect("the master hands over", subnet.WaitFor([&] { return !other.handovers.empty(); })))
    return;
  ExpectFields("HANDOVER names the old master", other.handovers[0],
               Record(sm_info::kLayout)
                   .With(sm_info::kGuid, subnet.sm_port().guid())
                   .With(sm_info::kSmKey, kSharedSmKey)
                   .With(sm_info::kState, SmState::kMaster),
               {sm_info::kGuid, sm_info::kSmKey, sm_info::kState});
  GivenHandedOver(other);
}

void ExpectNoHandover(OtherSm& other) {
  Subnet& subnet = other.host().subnet();
  Given("the master looks at the new SM", subnet.WaitFor([&] { return other.polls > 0; }));
  subnet.AwaitQuiet();
  ExpectThat("the master does not hand over", other.handovers, IsEmpty());
  Expect("it stays Master", StateOf(other.host(), subnet.sm_port()) == SmState::kMaster);
}

CONFORMANCE_TEST(sm_handover, to_higher_priority, Verifies(req::kBestSmIsMaster), SeveralSms()) {
  Subnet& subnet = StartInTheMiddle(test);
  OtherSm other(subnet.host(subnet.port("host2")), kTestedPriority + 1, SmState::kStandby);
  ExpectHandover(other);
}

CONFORMANCE_TEST(sm_handover, to_lower_guid, Verifies(req::kBestSmIsMaster), SeveralSms()) {
  Subnet& subnet = StartInTheMiddle(test);
  OtherSm other(subnet.host(subnet.port("host0")), kTestedPriority, SmState::kStandby);
  ExpectHandover(other);
}

CONFORMANCE_TEST(sm_handover, not_to_lower_priority, Verifies(req::kBestSmIsMaster), SeveralSms()) {
  Subnet& subnet = StartInTheMiddle(test);
  OtherSm other(subnet.host(subnet.port("host0")), kTestedPriority - 1, SmState::kStandby);
  ExpectNoHandover(other);
}

CONFORMANCE_TEST(sm_handover, not_to_higher_guid, Verifies(req::kBestSmIsMaster), SeveralSms()) {
  Subnet& subnet = StartInTheMiddle(test);
  OtherSm other(subnet.host(subnet.port("host2")), kTestedPriority, SmState::kStandby);
  ExpectNoHandover(other);
}

CONFORMANCE_TEST(sm_handover, not_to_a_not_active_sm, Verifies(req::kBestSmIsMaster),
                 SeveralSms()) {
  OtherSm other(test.Start({.settings = Sociable()}).host(0), 15, SmState::kNotActive);
  ExpectNoHandover(other);
}

CONFORMANCE_TEST(sm_handover, not_to_another_sm_key, Verifies(req::kSmKeyGuardsHandover),
                 SeveralSms()) {
  OtherSm other(test.Start({.settings = Sociable()}).host(0), 15, SmState::kStandby);
  other.key = kSharedSmKey + 1;
  ExpectNoHandover(other);
}

CONFORMANCE_TEST(sm_handover, to_the_best_of_several, Verifies(req::kBestSmIsMaster),
                 SeveralSms()) {
  Subnet& subnet = test.Start({.settings = Sociable()});
  OtherSm good(subnet.host(0), 0, SmState::kStandby);
  OtherSm best(subnet.host(1), 0, SmState::kStandby);
  OtherSm fair(subnet.host(2), 0, SmState::kStandby);
  Given("the master looks at them",
        subnet.WaitFor([&] { return good.polls && best.polls && fair.polls; }));
  subnet.AwaitQuiet();
  good.priority = 12, best.priority = 13, fair.priority = 11;
  subnet.control().Reboot(subnet.host(3).port().node());
  ExpectHandover(best);
  Expect("the others get no HANDOVER", good.handovers.empty() && fair.handovers.empty());
}

void ExpectStandsBy(Scenario& test, unsigned priority, SmState state) {
  Subnet& subnet = test.Start({.start_sm = false});
  const OtherSm other(subnet.host(1), priority, state);
  subnet.StartSm(subnet.sm_port(), Sociable());
  Expect("the SM goes to Standby", Becomes(other.host(), subnet.sm_port(), SmState::kStandby));
  subnet.AwaitSilence(50ms);
  ExpectEqual("it configures nothing", SetsSentBy(subnet, subnet.sm_port()), 0);
}

CONFORMANCE_TEST(sm_standby, under_a_better_master, Verifies(req::kStandbyLeavesSubnetAlone),
                 SeveralSms()) {
  ExpectStandsBy(test, 15, SmState::kMaster);
}

CONFORMANCE_TEST(sm_standby, under_a_lesser_master, Verifies(req::kStandbyLeavesSubnetAlone),
                 SeveralSms()) {
  ExpectStandsBy(test, 0, SmState::kMaster);
}

CONFORMANCE_TEST(sm_standby, beside_a_better_standby, Verifies(req::kStandbyLeavesSubnetAlone),
                 SeveralSms()) {
  ExpectStandsBy(test, 15, SmState::kStandby);
}

// The subnet changes, and for longer than the standby's patience nothing is its business.
CONFORMANCE_TEST(sm_standby, polls_and_stays,
                 Verifies(req::kStandbyTakesOver, req::kStandbyLeavesSubnetAlone), SeveralSms()) {
  Subnet& subnet = test.Start({.settings = Sociable()});
  OtherSm master(subnet.host(0), 15, SmState::kStandby);
  GivenHandedOver(master);
  const Instant start = subnet.now();
  subnet.control().Reboot(subnet.host(1).port().node());
  const unsigned before = master.polls;
  Expect("the standby polls the master",
         subnet.WaitFor([&] { return master.polls > before + 12; }));
  Expect("it stays in Standby", StateOf(master.host(), subnet.sm_port()) == SmState::kStandby);
  ExpectEqual({req::kStandbyLeavesSubnetAlone, "it configures nothing"},
              SetsSentBy(subnet, subnet.sm_port(), start), 0);
}

CONFORMANCE_TEST(sm_standby, sa_is_silent, Verifies(req::kOnlyMasterServesSa), SeveralSms()) {
  Subnet& subnet = test.Start({.settings = Sociable()});
  const SaClient sa = subnet.host(1).sa();
  OtherSm master(subnet.host(0), 15, SmState::kStandby);
  GivenHandedOver(master);
  const Record request = sa.Request(Method::kGetTable, Record(node_record::kLayout));
  Expect("the SA does not answer",
         !subnet.host(1).Call(sa.address(), request.bytes(), 3 * kQuietTime));
}

void ExpectTakeover(Scenario& test, const std::function<void(OtherSm&)>& end_master) {
  Subnet& subnet = test.Start({.settings = Sociable()});
  OtherSm master(subnet.host(0), 15, SmState::kStandby);
  GivenHandedOver(master);
  subnet.control().Reboot(
      subnet.port("switch1").node());  // The standby's old tables are no longer true.
  end_master(master);
  if (Expect("the standby becomes Master",
             Becomes(subnet.host(2), subnet.sm_port(), SmState::kMaster)))
    ExpectInOrder(subnet);
}

CONFORMANCE_TEST(sm_standby, takes_over_from_a_silent_master, InOrderAnd({&req::kStandbyTakesOver}),
                 SeveralSms()) {
  ExpectTakeover(test, [](OtherSm& master) {
    master.answers = false;
    master.host().subnet().control().SetCapability(master.host().port(), capability::kIsSm, false);
  });
}

CONFORMANCE_TEST(sm_standby, takes_over_from_an_unplugged_master,
                 InOrderAnd({&req::kStandbyTakesOver}), SeveralSms()) {
  ExpectTakeover(test, [](OtherSm& master) {
    master.host().subnet().control().LinkDown(master.host().port());
  });
}

CONFORMANCE_TEST(sm_standby, takes_over_from_a_master_that_steps_down,
                 InOrderAnd({&req::kStandbyTakesOver}), SeveralSms()) {
  ExpectTakeover(test,
                 [](OtherSm& master) { master.priority = 0, master.state = SmState::kStandby; });
}

CONFORMANCE_TEST(sm_standby, takes_over_when_told, InOrderAnd({&req::kSmTransitions}),
                 SeveralSms()) {
  ExpectTakeover(test, [](OtherSm& master) {
    master.priority = 0;
    Given("HANDOVER is accepted",
          master.Command(master.host().subnet().sm_port(), SmCommand::kHandover));
    master.state = SmState::kStandby;
  });
}

CONFORMANCE_TEST(sm_two_masters, lesser_one_yields, Verifies(req::kBestSmIsMaster), SeveralSms()) {
  Subnet& subnet = test.Start({.settings = Sociable()});
  const OtherSm other(subnet.host(0), 15, SmState::kMaster);
  Given("the master looks at the other", subnet.WaitFor([&] { return other.polls > 0; }));
  Expect("it hands over or stands by", subnet.Poll([&] {
    return !other.handovers.empty() ||
           StateOf(subnet.host(1), subnet.sm_port()) == SmState::kStandby;
  }));
}

CONFORMANCE_TEST(sm_two_masters, better_one_waits, InOrderAnd({&req::kWaitsForLesserMaster}),
                 SeveralSms()) {
  Subnet& subnet = test.Start({.settings = Sociable()});
  OtherSm other(subnet.host(0), 0, SmState::kMaster);
  Given("the master looks at the other", subnet.WaitFor([&] { return other.polls > 1; }));
  Port& theirs = subnet.host(2).port();
  theirs.Set(port_info::kMasterSmLid, other.host().lid());
  subnet.control().LinkDown(subnet.host(1).port());
  subnet.Watch(4 * kQuietTime);
  ExpectEqual("the other master's port is left alone", theirs.Get(port_info::kMasterSmLid),
              other.host().lid());
  ExpectThat("the other master gets no HANDOVER", other.handovers, IsEmpty());

  ExpectOk("its HANDOVER is accepted", other.Command(subnet.sm_port(), SmCommand::kHandover));
  other.state = SmState::kStandby;
  ExpectInOrder(subnet);
}

size_t TrapsFromSm(const OtherSm& master) {
  const Lid sm = master.host().subnet().sm_port().lid();
  return std::ranges::count_if(master.traps, [&](const Record& trap) {
    const Record notice = trap.Part(smp::kData, notice::kLayout);
    return notice.Get<Trap>(notice::kTrapNumber) == Trap::kLocalChanges &&
           notice.Get(notice::kIssuerLid) == sm;
  });
}

// The SM has known another master before, whose address it must not use now.
CONFORMANCE_TEST(sm_two_masters, trap_goes_to_the_one_just_found, Verifies(req::kTellsLesserMaster),
                 SeveralSms()) {
  Subnet& subnet = test.Start({.settings = Sociable()});
  OtherSm first(subnet.host(0), 15, SmState::kStandby);
  GivenHandedOver(first);
  subnet.StopSm(subnet.sm_port());
  subnet.Watch(10ms);
  subnet.StartSm(subnet.sm_port(), Sociable());
  Given("a new SM goes to Standby", Becomes(subnet.host(2), subnet.sm_port(), SmState::kStandby));
  first.answers = false;
  subnet.control().SetCapability(first.host().port(), capability::kIsSm, false);
  Given("it takes over", Becomes(subnet.host(2), subnet.sm_port(), SmState::kMaster));
  subnet.AwaitUp();

  const OtherSm second(subnet.host(1), 0, SmState::kMaster);
  Expect("the lesser master gets trap 144", subnet.Poll([&] { return TrapsFromSm(second) > 0; }));
}

// The master's priority falls below the standby's, but it does not hand over.
void ProvokeTraps(OtherSm& master) {
  GivenHandedOver(master);
  master.traps.clear();
  master.priority = 0;
}

CONFORMANCE_TEST(sm_standby, tells_a_lesser_master, Verifies(req::kTellsLesserMaster),
                 SeveralSms()) {
  OtherSm master(test.Start({.settings = Sociable()}).host(0), 15, SmState::kStandby);
  ProvokeTraps(master);
  Expect("the master gets trap 144", test.subnet().Poll([&] { return TrapsFromSm(master) > 0; }));
}

CONFORMANCE_TEST(sm_standby, its_trap_hides_the_m_key, Verifies(req::kSmTrapHidesMKey),
                 SeveralSms()) {
  OtherSm master(test.Start({.settings = Sociable().With(setting::kMKey, 0x5EC2E7)}).host(0), 15,
                 SmState::kStandby);
  ProvokeTraps(master);
  if (!test.subnet().Poll([&] { return TrapsFromSm(master) > 0; }))
    NotApplicable("this SM sends no trap of its own");
  for (const Record& trap : master.traps)
    ExpectField("the trap's M_Key is zero", trap, smp::kMKey, 0);
}

CONFORMANCE_TEST(sm_vl15, represses_free_their_slots, Verifies(req::kWindowSlotsReturn),
                 SeveralSms()) {
  Subnet& subnet = test.Start(
      {.settings = Sociable().With(setting::kSmpWindow, 2).With(setting::kTimeoutMs, 60000)});
  OtherSm master(subnet.host(0), 15, SmState::kStandby);
  ProvokeTraps(master);
  const unsigned before = master.polls;
  Expect("the standby goes on polling", subnet.WaitFor([&] { return master.polls > before + 8; }));
}

}  // namespace
}  // namespace ibconform::suites
