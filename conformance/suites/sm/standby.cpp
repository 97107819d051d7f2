// A standby leaves the subnet alone, and takes it over when its master is gone.
#include "conformance/spec/requirements/sm_states.h"
#include "conformance/suites/sm/audit.h"
#include "conformance/suites/sm/other_sm.h"

namespace ibconform::suites {
namespace {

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

// The subnet changes, and for longer than the standby's timeout nothing is its business.
CONFORMANCE_TEST(sm_standby, polls_and_stays,
                 Verifies(req::kStandbyTakesOver, req::kStandbyLeavesSubnetAlone), SeveralSms()) {
  Subnet& subnet = test.Start({.settings = Sociable()});
  OtherSm master(subnet.host(0), 15, SmState::kStandby);
  GivenHandedOver(master);
  const Instant start = subnet.now();
  subnet.control().Reboot(subnet.host(1).port().node());
  const unsigned before = master.polls;
  Expect({req::kStandbyTakesOver, "the standby polls the master"},
         subnet.WaitFor([&] { return master.polls > before + 12; }));
  Expect({req::kStandbyTakesOver, "it stays in Standby"},
         StateOf(master.host(), subnet.sm_port()) == SmState::kStandby);
  ExpectEqual({req::kStandbyLeavesSubnetAlone, "it configures nothing"},
              SetsSentBy(subnet, subnet.sm_port(), start), 0);
}

// It forgives six in a row. More are lost in all, but never more than two together.
CONFORMANCE_TEST(sm_standby, forgives_lost_polls, Verifies(req::kStandbyForgives), SeveralSms()) {
  Subnet& subnet = test.Start({.settings = Sociable()});
  OtherSm master(subnet.host(0), 15, SmState::kStandby);
  GivenHandedOver(master);
  const Instant start = subnet.now();
  for (int i = 0; i < 5; ++i) {
    master.answers = false;
    subnet.Watch(200ms);
    master.answers = true;
    Expect("the standby polls the master",
           subnet.WaitFor([&, before = master.polls] { return master.polls > before; }));
    subnet.Watch(20ms);
  }
  const auto is_discovery = [](const Frame& frame) {
    return frame.Is(Method::kGet, node_info::kLayout);
  };
  Expect("it does not look for another master", subnet.wire().Sent(is_discovery, start).empty());
}

CONFORMANCE_TEST(sm_standby, sa_is_silent, Verifies(req::kOnlyMasterServesSa), SeveralSms()) {
  Subnet& subnet = test.Start({.settings = Sociable()});
  const SaClient sa = subnet.host(1).sa();
  OtherSm master(subnet.host(0), 15, SmState::kStandby);
  GivenHandedOver(master);
  const Record request = sa.Request(Method::kGetTable, Record(node_record::kLayout));
  const std::optional<Arrival> answer =
      subnet.host(1).Call(sa.address(), request.bytes(), 3 * kQuietTime);
  // With no SA there, the port's MAD layer may say that nobody takes the request.
  Expect("the SA does not answer",
         !answer || answer->mad.Get<Status>(mad::kStatus) == Status::kUnsupportedAttribute);
}

void ExpectTakeover(Scenario& test, const Requirement& rule,
                    const std::function<void(OtherSm&)>& end_master) {
  Subnet& subnet = test.Start({.settings = Sociable()});
  OtherSm master(subnet.host(0), 15, SmState::kStandby);
  GivenHandedOver(master);
  // The standby's old tables are no longer true.
  subnet.control().Reboot(subnet.port("switch1").node());
  end_master(master);
  if (Expect({rule, "the standby becomes Master"},
             Becomes(subnet.host(2), subnet.sm_port(), SmState::kMaster)))
    ExpectInOrder(subnet);
}

CONFORMANCE_TEST(sm_standby, takes_over_from_a_silent_master, InOrderAnd({&req::kStandbyTakesOver}),
                 SeveralSms()) {
  ExpectTakeover(test, req::kStandbyTakesOver, [](OtherSm& master) {
    master.answers = false;
    master.host().subnet().control().SetCapability(master.host().port(), capability::kIsSm, false);
  });
}

CONFORMANCE_TEST(sm_standby, takes_over_from_an_unplugged_master,
                 InOrderAnd({&req::kStandbyTakesOver}), SeveralSms()) {
  ExpectTakeover(test, req::kStandbyTakesOver, [](OtherSm& master) {
    master.host().subnet().control().LinkDown(master.host().port());
  });
}

CONFORMANCE_TEST(sm_standby, takes_over_from_a_master_that_steps_down,
                 InOrderAnd({&req::kStandbyTakesOver}), SeveralSms()) {
  ExpectTakeover(test, req::kStandbyTakesOver,
                 [](OtherSm& master) { master.priority = 0, master.state = SmState::kStandby; });
}

CONFORMANCE_TEST(sm_standby, takes_over_when_told, InOrderAnd({&req::kSmTransitions}),
                 SeveralSms()) {
  ExpectTakeover(test, req::kSmTransitions, [](OtherSm& master) {
    master.priority = 0;
    Given({req::kSmTransitions, "HANDOVER is accepted"},
          master.Command(master.host().subnet().sm_port(), SmCommand::kHandover));
    master.state = SmState::kStandby;
  });
}

}  // namespace
}  // namespace ibconform::suites
