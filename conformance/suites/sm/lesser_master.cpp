// The trap with which an SM tells a master that it outranks it.
#include "conformance/spec/requirements/sm_states.h"
#include "conformance/spec/requirements/standby_traps.h"
#include "conformance/spec/requirements/vl15.h"
#include "conformance/suites/sm/audit.h"
#include "conformance/suites/sm/other_sm.h"

namespace ibconform::suites {
namespace {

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
  Given({req::kStandbyLeavesSubnetAlone, "a new SM goes to Standby"},
        Becomes(subnet.host(2), subnet.sm_port(), SmState::kStandby));
  first.answers = false;
  subnet.control().SetCapability(first.host().port(), capability::kIsSm, false);
  Given({req::kStandbyTakesOver, "it takes over"},
        Becomes(subnet.host(2), subnet.sm_port(), SmState::kMaster));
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

CONFORMANCE_TEST(sm_standby, its_trap_tells_of_its_priority, Verifies(req::kTellsLesserMaster),
                 SeveralSms()) {
  OtherSm master(test.Start({.settings = Sociable()}).host(0), 15, SmState::kStandby);
  ProvokeTraps(master);
  if (!test.subnet().Poll([&] { return TrapsFromSm(master) > 0; }))
    NotApplicable("this SM sends no trap of its own");
  const Record& trap = master.traps.back();
  const Record details =
      trap.Part(smp::kData, notice::kLayout).Part(notice::kDetails, trap144::kLayout);
  ExpectField("the trap is a Notice", trap, mad::kAttribute, notice::kLayout.attribute);
  ExpectFields("it names the SM's port, and a change of priority", details,
               Record(trap144::kLayout)
                   .With(trap144::kLid, test.subnet().sm_port().lid())
                   .With(trap144::kOtherLocalChanges, 1)
                   .With(trap144::kSmPriorityChange, 1),
               {trap144::kLid, trap144::kOtherLocalChanges, trap144::kSmPriorityChange});
}

// The standby polls by directed route, so it does not notice that the master gives out new LIDs.
CONFORMANCE_TEST(sm_standby, its_trap_has_the_latest_lids, Verifies(req::kStandbyLearnsLids),
                 SeveralSms()) {
  constexpr Lid kMastersLid{0x321};
  constexpr Lid kStandbysLid{0x322};
  Subnet& subnet = test.Start({.settings = Sociable()});
  OtherSm master(subnet.host(0), 15, SmState::kStandby);
  GivenHandedOver(master);
  subnet.Watch(kQuietTime);
  master.host().port().Set(port_info::kLid, kMastersLid);
  subnet.sm_port().Set(port_info::kLid, kStandbysLid);
  master.ClaimPorts();
  master.priority = 0;

  const Instant start = subnet.now();
  const auto is_its_trap = [&](const Frame& frame) {
    return frame.port == &subnet.sm_port() && frame.Is(Method::kTrap, notice::kLayout);
  };
  const auto traps = [&] { return subnet.wire().Sent(is_its_trap, start); };
  if (!subnet.Poll([&] { return !traps().empty(); }))
    NotApplicable("this SM sends no trap of its own");
  // It may learn the LIDs only when its first traps have not been repressed.
  subnet.Poll([&] { return traps().back().packet.destination() == kMastersLid; });
  const Packet trap = traps().back().packet;
  ExpectEqual("the trap goes to the master's LID", trap.destination(), kMastersLid);
  ExpectField("it names the standby's LID", trap.mad().Part(smp::kData, notice::kLayout),
              notice::kIssuerLid, kStandbysLid);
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
