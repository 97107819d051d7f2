// Things that befall the SM itself, or that only its sweeps can show it.
#include "conformance/spec/requirements/sm_states.h"
#include "conformance/spec/requirements/sweeps.h"
#include "conformance/suites/sm/audit.h"
#include "conformance/suites/sm/other_sm.h"
#include "conformance/suites/sm/shapes.h"

namespace ibconform::suites {
namespace {

CONFORMANCE_TEST(sm_discovery, host_on_the_last_port_of_the_sms_switch, InOrderAnd(),
                 SmOnFabric()) {
  const fabric::Topology topology = Star(4, {1, 2, 4});
  const auto hub = static_cast<fabric::NodeIndex>(topology.nodes.size() - 1);
  ExpectInOrder(test.Start({.topology = topology, .sm_node = hub}));
}

// No other switch gives the SM cause to look again.
CONFORMANCE_TEST(sm_change, found_without_a_trap_on_the_only_switch, InOrderAnd(), SmOnFabric()) {
  fabric::Topology topology = Star(4, {1, 2, 3});
  topology.AddHost("newcomer");
  Subnet& subnet = test.Start({topology, SmSettings().With(setting::kSweepSeconds, 1)});
  subnet.AwaitQuiet();
  bool is_lost = false;
  subnet.control().Intercept(fabric::Stage::kLeavingSource, [&](const Port& port, Packet& packet) {
    const bool is_trap = Frame{{}, &port, packet}.Is(Method::kTrap);
    is_lost |= is_trap;
    return fabric::Disposition{.drop = is_trap};
  });
  subnet.control().Connect(subnet.port("newcomer"), SwitchPort(subnet, "switch0", 4));
  Given("the switch's trap is lost", subnet.WaitFor([&] { return is_lost; }));
  ExpectInOrder(subnet);
}

// Ends the test as `not_applicable` unless the SM asks this port's agent something.
void AwaitRequestTo(Subnet& subnet, const Port& port) {
  const std::deque<Frame>& arrived = subnet.wire().arrived();
  const auto earlier = static_cast<ptrdiff_t>(arrived.size());
  const auto asks = [&](const Frame& frame) {
    return frame.port == &port && frame.packet.is_smp() && frame.Is(Method::kGet);
  };
  if (!subnet.Poll([&] { return std::any_of(arrived.begin() + earlier, arrived.end(), asks); }))
    NotApplicable("this SM asks the silent agent nothing");
}

// An adapter's firmware may be busy for a while.
CONFORMANCE_TEST(sm_change, own_agent_is_silent_for_a_while, InOrderAnd(), SmOnFabric()) {
  Subnet& subnet = test.Start({Redundant(), WithShortTimeouts()});
  subnet.control().Silence(subnet.sm_port().node());
  subnet.control().Connect(subnet.port("newcomer"), SwitchPort(subnet, "leaf2", 8));
  subnet.Watch(1s);
  subnet.control().Silence(subnet.sm_port().node(), false);
  // Requests to its own agent never reach the wire, so only their effect shows.
  if (subnet.port("newcomer").state() == PortState::kActive)
    NotApplicable("this SM sweeps without its own agent");
  ExpectInOrder(subnet);
}

// The HANDOVER comes when the master has sent so many SMPs for a switch that has rebooted.
void TakesHandoverWhileSweeping(Scenario& test, Method method, size_t smps) {
  Subnet& subnet = test.Start({Redundant(), Sociable()});
  OtherSm other(subnet.host(subnet.port("host0")), 0, SmState::kStandby);
  Given("the master looks at the other", subnet.WaitFor([&] { return other.polls > 0; }));
  subnet.AwaitQuiet();
  size_t sent = 0;
  subnet.control().Intercept(fabric::Stage::kLeavingSource, [&](const Port& port, Packet& packet) {
    const bool counts =
        &port == &subnet.sm_port() && packet.is_smp() && Frame{{}, &port, packet}.Is(method);
    sent += counts;
    return fabric::Disposition{.delay = counts ? 1ms : 0ms};
  });
  subnet.control().Reboot(subnet.port("leaf2").node());
  Given("the master sweeps", subnet.WaitFor([&] { return sent >= smps; }));
  other.state = SmState::kMaster;
  other.Command(subnet.sm_port(), SmCommand::kHandover);
  other.state = SmState::kStandby;
  ExpectInOrder(subnet);
}

CONFORMANCE_TEST(sm_transition, handover_while_discovering, InOrderAnd(), SeveralSms()) {
  TakesHandoverWhileSweeping(test, Method::kGet, 12);
}

CONFORMANCE_TEST(sm_transition, handover_while_configuring, InOrderAnd(), SeveralSms()) {
  TakesHandoverWhileSweeping(test, Method::kSet, 3);
}

// With no periodic sweeps, there is no interval to take the pause from.
CONFORMANCE_TEST(sm_sweep, pauses_with_interval_zero, Verifies(req::kSweepsPause), SmOnFabric()) {
  Subnet& subnet = test.Start({Redundant(), WithShortTimeouts().With(setting::kSweepSeconds, 0)});
  subnet.control().Silence(subnet.port("newcomer").node());
  subnet.control().Connect(subnet.port("newcomer"), SwitchPort(subnet, "leaf2", 8));
  AwaitRequestTo(subnet, subnet.port("newcomer"));
  subnet.Watch(2s);
  const Instant start = subnet.now();
  subnet.Watch(2s);
  const auto is_of_a_sweep = [&](const Frame& frame) {
    return frame.at >= start && frame.port == &subnet.port("leaf1") &&
           frame.Is(Method::kGet, switch_info::kLayout);
  };
  ExpectThat("there are a few sweeps a second at most",
             std::ranges::count_if(subnet.wire().arrived(), is_of_a_sweep), Le(12));
}

}  // namespace
}  // namespace ibconform::suites
