// ClientReregister tells a port's clients to subscribe and join again.
#include "conformance/spec/requirements/subnet_setup.h"
#include "conformance/suites/sm/audit.h"

namespace ibconform::suites {
namespace {

bool WasToldToReregister(const Subnet& subnet, const Port& port, Instant since) {
  return std::ranges::any_of(subnet.wire().arrived(), [&](const Frame& frame) {
    return frame.at >= since && frame.port == &port && frame.Is(Method::kSet, port_info::kLayout) &&
           frame.packet.mad()
               .Part(smp::kData, port_info::kLayout)
               .Get(port_info::kClientReregister);
  });
}

void ExpectTold(Subnet& subnet, const Port& port, Instant since) {
  Expect("the SM sets ClientReregister",
         subnet.Poll([&] { return WasToldToReregister(subnet, port, since); }));
}

bool SaKnows(Subnet& subnet, const Port& port) {
  return subnet.host(1)
      .sa()
      .Get(Record(node_record::kLayout).With(node_record::kLid, port.lid()))
      .ok();
}

CONFORMANCE_TEST(sm_reregister, after_a_restart, Verifies(req::kClientsReregister),
                 Needs(Role::kSm, Ability::kFabricControl, Ability::kSmLifeCycle)) {
  Subnet& subnet = test.subnet();
  subnet.StopSm(subnet.sm_port());
  subnet.Watch(10ms);
  const Instant restart = subnet.now();
  subnet.StartSm(subnet.sm_port());
  ExpectTold(subnet, subnet.port("host0"), restart);
}

// Nothing in its PortInfo needs changing, so the Set has no other reason to be sent.
CONFORMANCE_TEST(sm_reregister, after_being_dropped, Verifies(req::kClientsReregister),
                 SmOnFabric()) {
  Subnet& subnet = test.Start({.topology = TwoSwitches(3), .settings = WithShortTimeouts()});
  Port& port = subnet.port("host0");
  subnet.control().Silence(port.node());
  subnet.control().LinkDown(subnet.port("host2"));
  if (!subnet.Poll([&] { return !SaKnows(subnet, port); }))
    NotApplicable("this SM keeps a silent port whose link is up");

  const Instant back = subnet.now();
  subnet.control().Silence(port.node(), false);
  subnet.control().LinkUp(subnet.port("host2"));
  ExpectTold(subnet, port, back);
}

CONFORMANCE_TEST(sm_reregister, after_another_master_was_there, Verifies(req::kClientsReregister),
                 SmOnFabric()) {
  Subnet& subnet = test.subnet();
  const Instant start = subnet.now();
  subnet.port("host0").Set(port_info::kMasterSmLid, 0x777);
  subnet.control().Reboot(subnet.port("host1").node());
  ExpectTold(subnet, subnet.port("host0"), start);
}

// Each one makes all clients of a port ask the SA at once.
CONFORMANCE_TEST(sm_reregister, not_in_an_ordinary_sweep, Verifies(req::kUntouchedPortsStayUp),
                 SmOnFabric()) {
  Subnet& subnet = test.subnet();
  subnet.AwaitQuiet();
  const Instant start = subnet.now();
  Port& rebooted = subnet.port("host1");
  subnet.control().Reboot(rebooted.node());
  Given({req::kPortsAreActive, "the SM sweeps"},
        subnet.WaitFor([&] { return rebooted.state() == PortState::kActive; }));
  subnet.AwaitQuiet();
  Expect("a port that is in order is not told to reregister",
         !WasToldToReregister(subnet, subnet.port("host0"), start));
}

CONFORMANCE_TEST(sm_reregister, only_where_supported, Verifies(req::kSmpsAreValid), SmOnFabric()) {
  Subnet& subnet = test.Start({.prepare = [](Fabric& fabric) {
    Port& old = fabric.FindEndPort("host0");
    old.Set(port_info::kCapabilityMask,
            old.Get(port_info::kCapabilityMask) & ~capability::kClientReregister);
  }});
  Expect("a port without the capability is not told to reregister",
         !WasToldToReregister(subnet, subnet.port("host0"), {}));
}

}  // namespace
}  // namespace ibconform::suites
