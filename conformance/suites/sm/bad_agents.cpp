// An SMA says something absurd. The SM may make of that node what it likes, but it lives on.
#include <fmt/format.h>

#include "conformance/spec/requirements/liveness.h"
#include "conformance/spec/requirements/subnet_setup.h"
#include "conformance/suites/sm/audit.h"
#include "conformance/suites/sm/shapes.h"

namespace ibconform::suites {
namespace {

struct FalseValue {
  const char* node;
  const Layout* attribute;
  Field field;
  uint64_t most = ~uint64_t{0};  // Less for a table, which an SM may read to its end.
};

constexpr std::array<FalseValue, 14> kFalseValues{{
    {"host", &node_info::kLayout, node_info::kNumPorts},
    {"host", &node_info::kLayout, node_info::kLocalPortNum},
    {"host", &node_info::kLayout, node_info::kNodeType},
    {"host", &node_info::kLayout, node_info::kPartitionCap, 1000},
    {"host", &port_info::kLayout, port_info::kLocalPortNum},
    {"host", &port_info::kLayout, port_info::kLid},
    {"host", &port_info::kLayout, port_info::kMtuCap},
    {"host", &port_info::kLayout, port_info::kVlCap},
    {"host", &port_info::kLayout, port_info::kLinkWidthActive},
    {"host", &port_info::kLayout, port_info::kGuidCap},
    {"switch", &node_info::kLayout, node_info::kLocalPortNum},
    {"switch", &switch_info::kLayout, switch_info::kLinearFdbTop},
    {"switch", &switch_info::kLayout, switch_info::kMulticastFdbCap},
    {"switch", &switch_info::kLayout, switch_info::kPartitionEnforcementCap, 1000},
}};

void MeetLiar(Scenario& test, const FalseValue& false_value, uint64_t value) {
  Subnet& subnet = test.Start({Redundant(), WithShortTimeouts()});
  Port& liar = std::string_view(false_value.node) == "host" ? subnet.port("newcomer")
                                                            : SwitchPort(subnet, "extra", 4);
  bool lied = false;
  subnet.control().Intercept(
      fabric::Stage::kLeavingSource, [&](const Port& source, Packet& packet) {
        if (&source.node() == &liar.node() && packet.is_smp() &&
            packet.mad().Get(mad::kAttribute) == false_value.attribute->attribute) {
          Write(Slice(packet.EditPayload(), smp::kData), false_value.field, value);
          lied = true;
        }
        return fabric::Disposition{};
      });
  subnet.control().Connect(liar, SwitchPort(subnet, "leaf2", 8));
  Given({req::kPortsAreActive, "the SM asks the new node"}, subnet.WaitFor([&] { return lied; }));
  subnet.AwaitSilence(kQuietTime);

  // A node that the SM has met before takes other code than a new one.
  lied = false;
  subnet.control().Reboot(subnet.port("host3").node());
  subnet.WaitFor([&] { return lied; }, 1s);
  subnet.AwaitSilence(kQuietTime);

  subnet.control().LinkDown(liar);
  subnet.RequireSmsAnswer();
  subnet.control().Reboot(subnet.port("host1").node());
  ExpectInOrder(subnet);
}

DERIVED_TESTS(bad_agents) {
  for (const FalseValue& false_value : kFalseValues) {
    for (const auto& [name, value] :
         {std::pair("zero", uint64_t{0}), std::pair("huge", false_value.most)}) {
      DeriveTest(
          "sm_bad_agent",
          fmt::format("{}_{}_{}_{}", false_value.node, false_value.attribute->name,
                      false_value.field.name, name),
          InOrderAnd({&req::kStaysAlive}), SmOnFabric(),
          [&false_value, told = value](Scenario& test) { MeetLiar(test, false_value, told); });
    }
  }
}

// Whatever is sent to its QP0, an SM goes on.
CONFORMANCE_TEST(sm_bad_agent, stray_smps, InOrderAnd({&req::kStaysAlive}), SmOnFabric()) {
  Subnet& subnet = test.subnet();
  const SmpClient client = subnet.host(0).smp(subnet.sm_port().lid());
  for (const Method method :
       {Method::kTrap, Method::kTrapRepress, Method::kGetResp, Method::kSend, Method::kReport}) {
    for (const Layout* attribute :
         {&notice::kLayout, &sm_info::kLayout, &node_info::kLayout, &port_info::kLayout}) {
      subnet.host(0).Send(client.address(), client.Request(method, Record(*attribute)));
      subnet.host(0).Send(client.address(),
                          client.Request(method, Record(*attribute), ~0U).WithOnes(smp::kData));
    }
  }
  subnet.AwaitSilence(kQuietTime);
  subnet.control().Reboot(subnet.host(1).port().node());
  ExpectInOrder(subnet);
}

}  // namespace
}  // namespace ibconform::suites
