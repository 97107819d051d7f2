// Several instances of the SM under test agree on a master.
#include "conformance/spec/requirements/sm_states.h"
#include "conformance/spec/requirements/subnet_setup.h"
#include "conformance/suites/sm/audit.h"
#include "conformance/suites/sm/other_sm.h"

namespace ibconform::suites {
namespace {

// Each is asked by the others, and may take as long to answer as its port advertises.
SmSettings WithPriority(unsigned priority) {
  return Sociable()
      .With(setting::kPriority, priority)
      .With(setting::kTimeoutMs, 400)
      .With(setting::kPollMs, 500)
      .With(setting::kPollRetries, 3);
}

void ExpectMaster(const Requirement& rule, Subnet& subnet, const Port& master,
                  const std::vector<const Port*>& standbys) {
  Host& asker = subnet.host(subnet.port("host3"));
  const auto settled = [&] {
    return StateOf(asker, master) == SmState::kMaster &&
           std::ranges::all_of(
               standbys, [&](const Port* sm) { return StateOf(asker, *sm) == SmState::kStandby; });
  };
  if (Expect({rule, "the best SM is Master, and the others stand by"},
             subnet.Poll(settled, 3 * kTimeout)))
    ExpectInOrder(subnet, &master);
}

CONFORMANCE_TEST(sm_election, better_one_starts_later, InOrderAnd({&req::kBestSmIsMaster}),
                 SeveralSms()) {
  Subnet& subnet = test.Start({.settings = WithPriority(1)});
  subnet.StartSm(subnet.port("host1"), WithPriority(9));
  ExpectMaster(req::kBestSmIsMaster, subnet, subnet.port("host1"), {&subnet.sm_port()});
}

// The master has seen every port but given out no LID, so the newcomer's traps have nowhere to go.
CONFORMANCE_TEST(sm_election, better_one_starts_during_the_first_sweep,
                 InOrderAnd({&req::kTellsLesserMaster}), SeveralSms()) {
  static constexpr Duration kHeldUp = 2s;
  Subnet& subnet = test.Start({.start_sm = false});
  bool held_up = false;
  subnet.control().Intercept(fabric::Stage::kLeavingSource, [&](const Port& port, Packet& packet) {
    if (held_up || !Frame{{}, &port, packet}.Is(Method::kSet, port_info::kLayout))
      return fabric::Disposition{};
    held_up = true;
    return fabric::Disposition{.delay = kHeldUp};
  });
  subnet.StartSm(subnet.sm_port(), WithPriority(1).With(setting::kTimeoutMs, 2 * kHeldUp / 1ms));
  Given({req::kPortsAreActive, "the SM begins to configure ports"},
        subnet.WaitFor([&] { return held_up; }, 2 * kTimeout));
  subnet.StartSm(subnet.port("host1"), WithPriority(9));
  subnet.Watch(kHeldUp);
  ExpectMaster(req::kTellsLesserMaster, subnet, subnet.port("host1"), {&subnet.sm_port()});
}

// Processes never start at quite the same moment, so the links come up when all three are there.
// Otherwise chance would now and then make this the test above.
CONFORMANCE_TEST(sm_election, three_start_at_once, InOrderAnd({&req::kBestSmIsMaster}),
                 SeveralSms()) {
  Subnet& subnet = test.Start({.start_sm = false});
  const std::array ports{&subnet.sm_port(), &subnet.port("host0"), &subnet.port("host1")};
  for (Port* port : ports) subnet.control().LinkDown(*port);
  subnet.StartSm(subnet.sm_port(), WithPriority(3));
  subnet.StartSm(subnet.port("host0"), WithPriority(14));
  subnet.StartSm(subnet.port("host1"), WithPriority(8));
  const auto has_sm = [](const Port* port) { return port->Can(capability::kIsSm); };
  if (!subnet.Poll([&] { return std::ranges::all_of(ports, has_sm); }))
    NotApplicable("this SM does not set IsSM while its link is down, so chance would decide");
  for (Port* port : ports) subnet.control().LinkUp(*port);
  ExpectMaster(req::kBestSmIsMaster, subnet, subnet.port("host0"),
               {&subnet.sm_port(), &subnet.port("host1")});
}

CONFORMANCE_TEST(sm_election, next_best_follows_a_dead_master,
                 InOrderAnd({&req::kStandbyTakesOver}), SeveralSms()) {
  Subnet& subnet = test.Start({.settings = WithPriority(15)});
  subnet.StartSm(subnet.port("host0"), WithPriority(2));
  subnet.StartSm(subnet.port("host1"), WithPriority(5));
  ExpectMaster(req::kStandbyTakesOver, subnet, subnet.sm_port(),
               {&subnet.port("host0"), &subnet.port("host1")});
  subnet.StopSm(subnet.sm_port());
  ExpectMaster(req::kStandbyTakesOver, subnet, subnet.port("host1"), {&subnet.port("host0")});
}

// Both halves have handed out the same LIDs.
CONFORMANCE_TEST(sm_election, two_subnets_are_joined, InOrderAnd({&req::kBestSmIsMaster}),
                 SeveralSms()) {
  Subnet& subnet = test.Start({.start_sm = false});
  Port& bridge = subnet.port("switch1").node().port(1);
  subnet.control().LinkDown(bridge);
  subnet.StartSm(subnet.sm_port(), WithPriority(3));
  subnet.StartSm(subnet.port("host1"), WithPriority(9));
  Given({req::kPortsAreActive, "both halves come up"},
        subnet.Poll(
            [&] {
              return subnet.truth().IsUpAround(subnet.sm_port()) &&
                     subnet.truth().IsUpAround(subnet.port("host1"));
            },
            2 * kTimeout));
  subnet.AwaitSilence(20ms);
  subnet.control().LinkUp(bridge);
  ExpectMaster(req::kBestSmIsMaster, subnet, subnet.port("host1"), {&subnet.sm_port()});
}

CONFORMANCE_TEST(sm_election, subnet_is_cut_in_two, InOrderAnd({&req::kStandbyTakesOver}),
                 SeveralSms()) {
  Subnet& subnet = test.Start({.settings = WithPriority(9)});
  subnet.StartSm(subnet.port("host1"), WithPriority(3));
  ExpectMaster(req::kStandbyTakesOver, subnet, subnet.sm_port(), {&subnet.port("host1")});
  subnet.control().LinkDown(subnet.port("switch1").node().port(1));
  ExpectMaster(req::kStandbyTakesOver, subnet, subnet.port("host1"), {});
  ExpectInOrder(subnet);
}

}  // namespace
}  // namespace ibconform::suites
