// The SL-to-VL and arbitration tables of links.
#include "conformance/model/qos.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "conformance/spec/requirements/promptness.h"
#include "conformance/spec/requirements/subnet_setup.h"
#include "conformance/suites/sm/audit.h"
#include "conformance/suites/sm/shapes.h"

namespace ibconform::suites {
namespace {

Verifies QosRules() {
  return Verifies(req::kSlToVlIsUsable, req::kOtherSlsAreUsable, req::kHighLimitFits);
}

DERIVED_TESTS(qos_on_uneven_links) {
  for (const auto& [vls, code] : kVlCodes) {
    DeriveTest("sm_qos", fmt::format("vls_{}", vls), QosRules(), SmOnFabric(),
               [cap = code](Scenario& test) {
                 ExpectEventually(StartUneven(test, port_info::kVlCap, port_info::kOperationalVls,
                                              cap, SmSettings().With(setting::kQos, 1)),
                                  model::AuditQos);
               });
  }
}

CONFORMANCE_TEST(sm_qos, tables_return_after_a_reboot, QosRules(), SmOnFabric()) {
  Subnet& subnet = StartUneven(test, port_info::kVlCap, port_info::kOperationalVls, 2,
                               SmSettings().With(setting::kQos, 1));
  for (const char* node : {"leaf2", "host1"}) subnet.control().Reboot(subnet.port(node).node());
  Given({req::kPortsAreActive, "the subnet comes up again"},
        subnet.Poll([&] { return subnet.truth().IsUpAround(subnet.sm_port()); }));
  ExpectEventually(subnet, model::AuditQos);
}

// The switch's port has more VLs than it may use on this link.
CONFORMANCE_TEST(sm_qos, newcomer_with_fewer_vls, QosRules(), SmOnFabric()) {
  Subnet& subnet = test.Start({Redundant(), WithShortTimeouts().With(setting::kQos, 1)});
  Port& newcomer = subnet.port("newcomer");
  Limit(newcomer, port_info::kVlCap, port_info::kOperationalVls, 2);
  subnet.control().Connect(newcomer, SwitchPort(subnet, "leaf2", 8));
  subnet.AwaitUp();
  ExpectEventually(subnet, model::AuditQos);
}

// The map differs from the one that a port comes up with, or the loss would not show.
CONFORMANCE_TEST(sm_qos, set_is_lost, Verifies(req::kMendsLostSets), SmOnFabric()) {
  Subnet& subnet =
      test.Start({Redundant(), WithShortTimeouts()
                                   .With(setting::kQos, 1)
                                   .With(setting::kSlToVl, "1,0,1,0,1,0,1,0,1,0,1,0,1,0,1,0")});
  Port& newcomer = subnet.port("newcomer");
  const LostSet lost(subnet, newcomer.node(), sl_to_vl::kLayout);
  subnet.control().Connect(newcomer, SwitchPort(subnet, "leaf2", 8));
  lost.Await();
  Expect("the table is mended unasked", subnet.Poll([&] { return newcomer.VlOf(0) == 1; }));
}

// A switch has a table for each pair of ports, and one that reboots has forgotten them all.
CONFORMANCE_TEST(sm_qos, map_reaches_every_table, Verifies(req::kSettingsReachPorts),
                 SmOnFabric()) {
  static constexpr std::array<unsigned, 16> kVls{0, 3, 2, 1, 7, 6, 5, 4, 1, 1, 2, 2, 3, 3, 0, 7};
  Subnet& subnet = test.Start(
      {Redundant(), SmSettings()
                        .With(setting::kQos, 1)
                        .With(setting::kSlToVl, fmt::format("{}", fmt::join(kVls, ",")))});
  const Audit has_the_map = [](const ManagedSubnet& managed, Flaws& flaws) {
    for (const Port* exit : managed.linked_ports) {
      for (const Port* input : managed.linked_ports) {
        if (!model::Feeds(*input, *exit)) continue;
        std::array<unsigned, 16> vls{};
        for (uint8_t sl = 0; sl < 16; ++sl) vls[sl] = model::VlFor(sl, *input, *exit);
        if (vls != kVls)
          flaws.push_back({"each SL has its configured VL",
                           fmt::format("{}, from port {}", exit->Name(), input->number())});
      }
    }
  };
  ExpectEventually(subnet, has_the_map);
  for (const char* node : {"leaf2", "host1"}) subnet.control().Reboot(subnet.port(node).node());
  subnet.control().Connect(subnet.port("newcomer"), SwitchPort(subnet, "leaf0", 8));
  ExpectEventually(subnet, has_the_map);
}

}  // namespace
}  // namespace ibconform::suites
