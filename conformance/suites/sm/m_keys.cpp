// An SM protects its subnet with an M_Key, and can still manage it.
#include <fmt/format.h>

#include "conformance/spec/requirements/subnet_keys.h"
#include "conformance/spec/requirements/subnet_setup.h"
#include "conformance/suites/sm/audit.h"
#include "conformance/suites/sm/shapes.h"

namespace ibconform::suites {
namespace {

constexpr uint64_t kSubnetMKey = 0x0123'4567'89AB'CDEF;
constexpr uint64_t kLeaseSeconds = 0x1234;

SmSettings Protected(unsigned level) {
  return WithShortTimeouts()
      .With(setting::kMKey, kSubnetMKey)
      .With(setting::kMKeyProtection, level)
      .With(setting::kMKeyLease, kLeaseSeconds);
}

void ExpectProtected(Subnet& subnet, unsigned level) {
  ExpectInOrder(subnet);
  for (const Port* port : ManagedSubnet(subnet.sm_port()).end_ports) {
    const Record wanted = port->info()
                              .With(port_info::kMKey, kSubnetMKey)
                              .With(port_info::kMKeyProtectBits, level)
                              .With(port_info::kMKeyLeasePeriod, kLeaseSeconds);
    ExpectRecord({req::kMKeyIsApplied, "each end port has the key, the level and the lease"},
                 port->info(), wanted);
  }
}

DERIVED_TESTS(protection_levels) {
  for (unsigned level = 0; level <= 3; ++level) {
    DeriveTest("sm_m_key", fmt::format("level_{}", level), InOrderAnd({&req::kMKeyIsApplied}),
               SmOnFabric(), [level](Scenario& test) {
                 Subnet& subnet = test.Start({Redundant(), Protected(level)});
                 ExpectProtected(subnet, level);
                 subnet.control().Reboot(subnet.port("leaf2").node());
                 subnet.control().LinkDown(SwitchPort(subnet, "leaf0", 1));
                 subnet.control().Connect(subnet.port("newcomer"), SwitchPort(subnet, "leaf1", 8));
                 ExpectProtected(subnet, level);
               });
  }
}

// A key without its lease could lock a port for good.
CONFORMANCE_TEST(sm_m_key, set_with_level_and_lease, Verifies(req::kMKeyInOneSet), SmOnFabric()) {
  const Subnet& subnet = test.Start({.settings = Protected(2)});
  for (const Frame& frame : subnet.wire().arrived()) {
    if (frame.port->node().is_switch() || !frame.Is(Method::kSet, port_info::kLayout)) continue;
    const Record info = frame.packet.mad().Part(smp::kData, port_info::kLayout);
    if (info.IsZero(port_info::kMKey)) continue;
    ExpectRecord(
        "a Set of the key has the level and the lease", info,
        info.With(port_info::kMKeyProtectBits, 2).With(port_info::kMKeyLeasePeriod, kLeaseSeconds));
  }
}

CONFORMANCE_TEST(sm_m_key, new_sm_with_the_same_key, InOrderAnd({&req::kMKeyIsApplied}),
                 Needs(Role::kSm, Ability::kFabricControl, Ability::kSmLifeCycle)) {
  Subnet& subnet = test.Start({Redundant(), Protected(2)});
  subnet.StopSm(subnet.sm_port());
  subnet.control().Reboot(subnet.port("host2").node());
  subnet.Watch(10ms);
  subnet.StartSm(subnet.sm_port(), Protected(2));
  ExpectProtected(subnet, 2);
}

CONFORMANCE_TEST(sm_m_key, foreign_key_spares_the_rest, Verifies(req::kPortsAreActive),
                 SmOnFabric()) {
  Subnet& subnet = test.Start({.topology = TwoSwitches(3), .start_sm = false});
  subnet.port("host2").Set(port_info::kMKey, ~kSubnetMKey);
  subnet.port("host2").Set(port_info::kMKeyProtectBits, 2);
  subnet.StartSm(subnet.sm_port(), Protected(2));
  Expect("the other hosts become Active",
         subnet.WaitFor(
             [&] {
               return subnet.port("host0").state() == PortState::kActive &&
                      subnet.port("host1").state() == PortState::kActive;
             },
             2 * kTimeout));
}

CONFORMANCE_TEST(sm_m_key, sm_info_needs_the_key, Verifies(req::kSmChecksMKey), SmOnFabric()) {
  Subnet& subnet = test.Start({.settings = Protected(2)});
  const SmpClient sm = subnet.host(0).smp(subnet.sm_port().lid());
  ExpectOk("a Get with the key is answered", sm.WithMKey(kSubnetMKey).Get(sm_info::kLayout));
  for (const Method method : {Method::kGet, Method::kSet}) {
    const Record request = sm.WithMKey(kSubnetMKey ^ 1).Request(method, Record(sm_info::kLayout));
    Expect(fmt::format("a {} with another key is dropped", ToString(method)),
           !sm.Try(request, sm_info::kLayout).answered());
  }
}

CONFORMANCE_TEST(sm_m_key, sm_info_is_open_without_one, Verifies(req::kSmChecksMKey),
                 SmOnFabric()) {
  Subnet& subnet = test.subnet();
  Given("the SM's port has no M_Key", subnet.sm_port().Get(port_info::kMKey) == 0);
  ExpectOk("a Get with any key is answered",
           subnet.host(0).smp(subnet.sm_port().lid()).WithMKey(kSubnetMKey).Get(sm_info::kLayout));
}

}  // namespace
}  // namespace ibconform::suites
