// Which SM is master: the SM under test meets one that the tester plays.
#include "conformance/spec/requirements/sm_states.h"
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

// No trap tells of the change.
CONFORMANCE_TEST(sm_handover, to_a_standby_that_rises, Verifies(req::kWatchesStandbys),
                 SeveralSms()) {
  OtherSm other(test.Start({.settings = Sociable()}).host(0), 0, SmState::kStandby);
  ExpectNoHandover(other);
  other.priority = 15;
  ExpectHandover(other);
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
  ExpectEqual({req::kWaitsForLesserMaster, "the other master's port is left alone"},
              theirs.Get(port_info::kMasterSmLid), other.host().lid());
  ExpectThat({req::kWaitsForLesserMaster, "the other master gets no HANDOVER"}, other.handovers,
             IsEmpty());

  ExpectOk({req::kWaitsForLesserMaster, "its HANDOVER is accepted"},
           other.Command(subnet.sm_port(), SmCommand::kHandover));
  other.state = SmState::kStandby;
  ExpectInOrder(subnet);
}

}  // namespace
}  // namespace ibconform::suites
